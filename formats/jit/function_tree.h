/* Named ranges of generated code, of which a new one replaces all that it overlaps. tsearch() would
 * do, but it allocates from the program's heap, which the library must not touch at a crash. */
#ifndef FORMATS_JIT_FUNCTION_TREE_H
#define FORMATS_JIT_FUNCTION_TREE_H

#include "formats/ring/writer.h"

struct jit_function {
    struct ring_symbol symbol;
    void *details; /* NULL, or the caller's one allocation, which is freed with the function */
};

/* A zeroed one is empty. */
struct function_tree {
    struct function_node *root;
};

/* For both, the range is not empty, and does not wrap. The name is copied. */
struct jit_function *function_tree_put(struct function_tree *tree, uint64_t start, uint64_t size,
                                       const char *name, size_t length);
void function_tree_remove(struct function_tree *tree, uint64_t start, uint64_t size);

/* The one that holds the address, and the first that starts there or above; or NULL. A function is
 * valid until it is replaced. */
struct jit_function *function_tree_find(const struct function_tree *tree, uint64_t address);
struct jit_function *function_tree_next(const struct function_tree *tree, uint64_t address);

void function_tree_deinit(struct function_tree *tree);

#endif
