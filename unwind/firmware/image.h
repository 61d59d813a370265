/* A firmware's ELF file, seen as functions, instructions and call frame information. */
#ifndef UNWIND_FIRMWARE_IMAGE_H
#define UNWIND_FIRMWARE_IMAGE_H

#include "formats/elf/file.h"
#include "unwind/firmware/architecture.h"
#include "unwind/freestanding/cfi/cfi.h"
#include "unwind/hosted/file.h"

struct firmware_function {
    uint64_t start, end;
    const char *name; /* or NULL */
    bool is_root;     /* the processor or the start-up code begins here */
    /* RISC-V's __riscv_save_N, which its caller enters before it has saved the link register */
    bool saves_for_caller;
    bool has_cfi;
    struct cfi_function cfi;
};

/* From here to the next mark, Arm has one kind of instructions, or data. */
struct firmware_mark {
    uint64_t start;
    char kind; /* the letter of its mapping symbol */
};

struct firmware_image {
    struct elf_file *elf; /* the caller's */
    struct unwind_file unwind;
    const struct firmware_architecture *architecture;
    unsigned frame_pointer; /* DWARF's number for the one that this firmware uses */
    bool has_freertos;
    VEC(struct firmware_function) functions; /* ascending, and apart */
    VEC(struct firmware_mark) marks;
    /* A board's images may be linked in a circle, and each then answers for all. Otherwise NULL. */
    const struct firmware_image *next;
    uint32_t module; /* for whoever links them: its number in a profile, or 0 */
};

/* Fails if there is no port for the file's machine. Call deinit either way. */
struct error *firmware_image_init(struct firmware_image *image, struct elf_file *elf) MUST_USE;
void firmware_image_deinit(struct firmware_image *image);

#define AUTO_FIRMWARE_IMAGE CLEANUP(firmware_image_deinit)

/* The linked image whose code holds `address`, or else this one. */
const struct firmware_image *firmware_image_of(const struct firmware_image *image,
                                               uint64_t address);

bool firmware_is_code(const struct firmware_image *image, uint64_t address);

/* The function that holds `address`, or NULL. */
const struct firmware_function *firmware_function_at(const struct firmware_image *image,
                                                     uint64_t address);

/* False where there is data or nothing, and then `length` is how far to step. */
bool firmware_decode(const struct firmware_image *image, uint64_t address,
                     struct instruction *instruction);

/* Whether `frame` is the last byte of a call, which goes to `call`. */
bool firmware_call_at(const struct firmware_image *image, uint64_t frame, struct instruction *call);

/* The bytes that the firmware reserves for its rules; empty if it has none of this version. */
struct elf_bytes firmware_reserved_table(const struct firmware_image *image);

#endif
