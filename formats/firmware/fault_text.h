/* Puts a processor's fault registers into words. */
#ifndef FORMATS_FIRMWARE_FAULT_TEXT_H
#define FORMATS_FIRMWARE_FAULT_TEXT_H

#include <stdbool.h>

#include "base/buffer.h"

struct firmware_fault {
    struct buffer text; /* the caller's to release */
    bool has_address;
    uint64_t address;
};

/* `status` is as in formats/firmware/freestanding/fault.h, and `fault` is zeroed. */
void firmware_fault_decode(const uint64_t *status, size_t count, struct firmware_fault *fault);

#endif
