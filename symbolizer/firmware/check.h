/* Tells whether a firmware's ELF file is ready to give whole stacks, for `doctor --elf`. */
#ifndef SYMBOLIZER_FIRMWARE_CHECK_H
#define SYMBOLIZER_FIRMWARE_CHECK_H

#include "base/arena.h"
#include "base/error.h"
#include "base/vec.h"

enum firmware_verdict {
    FIRMWARE_GOOD,
    FIRMWARE_LIMITED,
    FIRMWARE_BROKEN
};

struct firmware_finding {
    const char *topic;
    enum firmware_verdict verdict;
    const char *text;
    const char *fix; /* or NULL */
};

/* The texts are printable, and live until it is released. */
struct firmware_check {
    VEC(struct firmware_finding) findings;
    VEC(const char *) functions_without_rules;
    struct arena texts;
};

/* `check` is zeroed. Fails only if the file is no firmware at all. */
struct error *firmware_check_elf(const char *path, struct firmware_check *check) MUST_USE;
void firmware_check_deinit(struct firmware_check *check);

#endif
