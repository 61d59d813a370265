/* Seeded samples to write, and the check that a profile holds nothing but them. */
#ifndef TESTS_FORMATS_RING_SAMPLE_SOURCE_H
#define TESTS_FORMATS_RING_SAMPLE_SOURCE_H

#include "formats/ring/reader.h"
#include "formats/ring/writer.h"
#include "tests/support/shell.h"

/* Sample N is taken at N ms, so a sample that is read back says which one it claims to be. */
struct ring_options ring_options_for(const char *path, uint64_t capacity);
struct ring_writer *open_ring(const char *path, uint64_t capacity);
struct error *add_numbered_sample(struct ring_writer *writer, uint64_t number);
void add_samples(struct ring_writer *writer, uint64_t first, uint64_t count);

/* A closed recording of that many. */
struct buffer make_recording(uint64_t capacity, uint64_t count);
struct buffer load_file(const char *path);

/* Reads the bytes and asserts that every sample is exactly one that was written, in order. The
 * source's counts are returned; its version is 0 if the bytes were refused. */
struct read_back {
    struct profile_source source;
    uint64_t first, last; /* numbers */
};

struct read_back read_and_verify(const void *bytes, size_t size);

/* The same check of a profile with one source. */
struct read_back verify_profile(const struct profile *profile);

#define assert_ok(call)                                                                            \
    do {                                                                                           \
        struct error *error_ = (call);                                                             \
        cr_assert_null(error_, "%s", error_ ? error_->message : "");                               \
    } while (0)

#endif
