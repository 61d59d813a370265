/* Compiles all of a module's rules at once, into the form of unwind/freestanding/rules/table.h. */
#ifndef UNWIND_HOSTED_TABLE_H
#define UNWIND_HOSTED_TABLE_H

#include "unwind/freestanding/module.h"
#include "unwind/freestanding/rules/table.h"

struct unwind_table {
    struct unwind_table_place place; /* its first word is 0 */
    uint32_t *words;                 /* the caller frees them */
    size_t word_count;
};

/* False, with nothing to free, if it would take more than `max_words`. Only reads the module, so
 * it may run beside walks. */
bool unwind_table_build(struct unwind_table *table, const struct unwind_module *module,
                        size_t max_words);

/* Copies all that a build reads, so that another thread can do it whatever becomes of the file. */
void unwind_table_copy_source(struct unwind_module *copy, const struct unwind_module *module);
void unwind_table_free_source(struct unwind_module *copy);

#endif
