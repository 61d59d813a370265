/* Named ranges of generated code, of which a new one replaces all that it overlaps. tsearch() would
 * do, but it allocates from the program's heap, which the library must not touch at a crash. */
#ifndef SAMPLER_ASSEMBLER_FUNCTION_TREE_H
#define SAMPLER_ASSEMBLER_FUNCTION_TREE_H

#include "formats/ring/writer.h"

/* A zeroed one is empty. */
struct function_tree {
    struct function_node *root;
};

/* The range is not empty, and does not wrap. The name is copied. */
void function_tree_put(struct function_tree *tree, uint64_t start, uint64_t size, const char *name,
                       size_t length);

/* NULL if none holds the address. Valid until the next change. */
struct ring_symbol *function_tree_find(const struct function_tree *tree, uint64_t address);

void function_tree_deinit(struct function_tree *tree);

#endif
