/* Writes a jitdump, as a runtime does. It needs only libc, so that workloads can use it. */
#ifndef TESTS_SUPPORT_JITDUMP_WRITER_H
#define TESTS_SUPPORT_JITDUMP_WRITER_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

struct dump_writer {
    FILE *file;
    bool big_endian;
    uint64_t time_ns; /* of the next records */
};

struct dump_line {
    uint64_t address;
    uint32_t line;
    const char *file;
};

static inline void dump_number(struct dump_writer *out, uint64_t value, int size)
{
    for (int i = 0; i < size; i++)
        fputc((uint8_t)(value >> 8 * (out->big_endian ? size - 1 - i : i)), out->file);
}

static inline void dump_header(struct dump_writer *out, int pid)
{
    const uint32_t words[] = {0x4a695444, 1, 40, 0, 0, (uint32_t)pid, 0, 0, 0, 0};
    for (int i = 0; i < 10; i++)
        dump_number(out, words[i], 4);
}

static inline void dump_record(struct dump_writer *out, int type, size_t body_bytes)
{
    dump_number(out, (uint64_t)type, 4);
    dump_number(out, 16 + body_bytes, 4);
    dump_number(out, out->time_ns, 8);
}

/* `code` may be NULL. */
static inline void dump_load(struct dump_writer *out, uint64_t address, size_t size,
                             const char *name, const void *code)
{
    const uint64_t words[] = {0, address, address, size, 0};
    dump_record(out, 0, sizeof words + strlen(name) + 1 + (code ? size : 0));
    for (int i = 0; i < 5; i++)
        dump_number(out, words[i], 8);
    fwrite(name, strlen(name) + 1, 1, out->file);
    if (code)
        fwrite(code, size, 1, out->file);
}

static inline void dump_move(struct dump_writer *out, uint64_t from, uint64_t to, size_t size)
{
    const uint64_t words[] = {0, to, from, to, size, 0};
    dump_record(out, 1, sizeof words);
    for (int i = 0; i < 6; i++)
        dump_number(out, words[i], 8);
}

/* This and the next come before the load that they describe. */
static inline void dump_lines(struct dump_writer *out, uint64_t address,
                              const struct dump_line *lines, size_t count)
{
    size_t bytes = 16;
    for (size_t i = 0; i < count; i++)
        bytes += 16 + strlen(lines[i].file) + 1;
    dump_record(out, 2, bytes);
    dump_number(out, address, 8);
    dump_number(out, count, 8);
    for (size_t i = 0; i < count; i++) {
        dump_number(out, lines[i].address, 8);
        dump_number(out, lines[i].line, 4);
        dump_number(out, 0, 4);
        fwrite(lines[i].file, strlen(lines[i].file) + 1, 1, out->file);
    }
}

static inline void dump_eh_frame(struct dump_writer *out, const void *bytes, size_t size)
{
    dump_record(out, 4, 24 + size);
    dump_number(out, size, 8);
    dump_number(out, 0, 8);
    dump_number(out, 0, 8);
    fwrite(bytes, size, 1, out->file);
}

#endif
