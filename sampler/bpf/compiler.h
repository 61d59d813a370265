/* A thread that compiles whole modules into tables, so that the recorder never stops draining. */
#ifndef SAMPLER_BPF_COMPILER_H
#define SAMPLER_BPF_COMPILER_H

#include "base/error.h"
#include "unwind/hosted/table.h"

struct compiled_module {
    uint64_t key;              /* the module's cache_key */
    struct unwind_table table; /* its words are the taker's; NULL if it is too large */
};

struct table_compiler;

struct error *table_compiler_new(size_t max_words, struct table_compiler **result) MUST_USE;

/* Readable while a result is waiting. */
int table_compiler_fd(const struct table_compiler *compiler);

/* The module is not needed after the call. The smallest of those that wait goes first. */
void table_compiler_submit(struct table_compiler *compiler, const struct unwind_module *module);

/* False if no result is waiting. */
bool table_compiler_take(struct table_compiler *compiler, struct compiled_module *result);

/* Waits for the module in hand, and drops the rest. NULL is allowed. */
void table_compiler_free(struct table_compiler *compiler);

#endif
