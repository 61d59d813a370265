/* The processors whose firmware can be unwound. */
#include "unwind/firmware/architecture.h"

#include <elf.h>
#include <stddef.h>

#include "base/macros.h"

enum {
    LAST_BYTE_OF_CALL = 3 /* where the link register holds the call, which is four bytes long */
};

static const struct firmware_architecture architectures[] = {
    {
        .machine = EM_ARM,
        .word_bytes = 4,
        .stack_pointer = 13,
        .frame_pointer = FIRMWARE_THUMB_FRAME_POINTER,
        .link = 14,
        .decode = decode_arm,
        .decode_thumb = decode_thumb,
        .has_exception_frames = true,
        .cfi_may_be_early = true,
    },
    {
        .machine = EM_AARCH64,
        .stack_pointer = 31,
        .frame_pointer = 29,
        .link = 30,
        .decode = decode_aarch64,
    },
    {
        .machine = EM_RISCV,
        .word_bytes = 4,
        .stack_pointer = 2,
        .frame_pointer = 8,
        .link = 1,
        .decode = decode_riscv32,
    },
    {
        .machine = EM_RISCV,
        .word_bytes = 8,
        .stack_pointer = 2,
        .frame_pointer = 8,
        .link = 1,
        .decode = decode_riscv64,
    },
    {
        .machine = EM_SPARC,
        .word_bytes = 4,
        .stack_pointer = 14,
        .frame_pointer = 30,
        .link = 15,
        .decode = decode_sparc,
        .code_is_big_endian = true,
        .return_offset_bytes = 8, /* the call and its delay slot */
        .has_delay_slots = true,
        .has_register_windows = true,
    },
};

const struct firmware_architecture *firmware_architecture_find(uint16_t machine,
                                                               unsigned word_bytes)
{
    for (size_t i = 0; i < COUNT_OF(architectures); i++) {
        const struct firmware_architecture *row = &architectures[i];
        if (row->machine == machine && (!row->word_bytes || row->word_bytes == word_bytes))
            return row;
    }
    return NULL;
}

uint64_t firmware_frame_of_link(const struct firmware_architecture *architecture, uint64_t link)
{
    /* The lowest bit of a return address may be set to say that the caller is Thumb code. */
    return architecture->return_offset_bytes ? link | LAST_BYTE_OF_CALL : (link & ~UINT64_C(1)) - 1;
}

uint64_t firmware_return_address(const struct firmware_architecture *architecture, uint64_t frame)
{
    unsigned offset = architecture->return_offset_bytes;
    return offset ? frame - LAST_BYTE_OF_CALL + offset : frame + 1;
}
