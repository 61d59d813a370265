/* Lists of addresses as text: hexadecimal, between white space or commas. */
#ifndef SYMBOLIZER_ADDRESSES_H
#define SYMBOLIZER_ADDRESSES_H

#include <stdint.h>

#include "base/buffer.h"
#include "base/error.h"
#include "base/vec.h"

typedef VEC(uint64_t) address_list;

/* With or without 0x. */
bool address_parse(const char *text, size_t length, uint64_t *address);

/* Set `fd` and `name`, and zero the rest. */
struct address_reader {
    int fd;
    const char *name;
    bool ended;
    size_t lines;
    struct buffer word; /* the one that the last read cut */
};

/* Waits for input, and appends the addresses of all that has come, up to a limit. On failure, it
 * has appended those before the fault. */
struct error *address_reader_next(struct address_reader *reader, address_list *addresses) MUST_USE;
void address_reader_deinit(struct address_reader *reader);

#endif
