/* All that the host needs to know of a processor to unwind its firmware. A new port adds a row to
 * architecture.c and a decoder to instructions/. */
#ifndef UNWIND_FIRMWARE_ARCHITECTURE_H
#define UNWIND_FIRMWARE_ARCHITECTURE_H

#include "unwind/firmware/instructions/instruction.h"

#define FIRMWARE_THUMB_FRAME_POINTER 7

struct firmware_architecture {
    uint16_t machine;   /* as in the ELF header */
    uint8_t word_bytes; /* or 0 if the row serves both classes of ELF file */

    /* DWARF's numbers. Firmware that uses another frame pointer says so in its table of rules. */
    uint8_t stack_pointer, frame_pointer, link;

    instruction_decoder *decode;
    instruction_decoder *decode_thumb; /* for a second instruction set, or NULL */
    bool code_is_big_endian;           /* which need not be the order of the data */

    /* If not 0, a call puts its own address in the link register, and returns this far past it. */
    uint8_t return_offset_bytes;
    bool has_delay_slots;
    bool has_register_windows;
    /* A return address may be an EXC_RETURN; see formats/firmware/freestanding/frames.h. */
    bool has_exception_frames;
    /* Its compilers may describe a register as saved before the instruction that saves it. */
    bool cfi_may_be_early;
};

/* NULL if there is no port for it. */
const struct firmware_architecture *firmware_architecture_find(uint16_t machine,
                                                               unsigned word_bytes);

/* A caller's frame is the last byte of its call. This gives it for a value of the link register. */
uint64_t firmware_frame_of_link(const struct firmware_architecture *architecture, uint64_t link);

/* Where the call that ends at `frame` returns to. */
uint64_t firmware_return_address(const struct firmware_architecture *architecture, uint64_t frame);

#endif
