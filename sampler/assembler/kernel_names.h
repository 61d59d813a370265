/* The names of the running kernel's functions, which go into the recording since they change with
 * every boot. Reading them takes a tenth of a second, so a thread does it while sampling begins. */
#ifndef SAMPLER_ASSEMBLER_KERNEL_NAMES_H
#define SAMPLER_ASSEMBLER_KERNEL_NAMES_H

#include "formats/ring/writer.h"

struct kernel_names;

/* The file is read when the first frame is asked for, and again when the list `modules` beside it
 * has changed. `path` must outlive the result, and may be NULL. */
struct kernel_names *kernel_names_new(const char *path);

/* Has no symbol while the file is being read, or if it names nothing there. */
struct ring_frame kernel_names_frame(struct kernel_names *names, uint64_t address);

/* Stores the names of the frames that were too early for one, once the file has been read; with
 * `wait`, waits for that. */
struct error *kernel_names_catch_up(struct kernel_names *names, struct ring_writer *writer,
                                    bool wait) MUST_USE;

/* Whether the file was read and showed no addresses, as under kptr_restrict. */
bool kernel_names_are_hidden(const struct kernel_names *names);

void kernel_names_free(struct kernel_names *names); /* NULL is allowed */

#endif
