/* Prints the lines of formats/dump/freestanding/device.h. */
#ifndef SAMPLER_FIRMWARE_EXPORT_H
#define SAMPLER_FIRMWARE_EXPORT_H

#include <stddef.h>
#include <stdint.h>

/* A dump that is being printed. */
struct mshot_print {
    void (*put)(char character);
    uint32_t id, offset, size;
};

/* Prints the dump's next bytes, which must fit in it. Zeros fill the last line, unless the dump
 * ends there. */
void mshot_print_lines(struct mshot_print *print, const void *bytes, size_t size);

#endif
