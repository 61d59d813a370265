/* Named ranges of generated code, as a treap: a search tree by address that is also a heap by the
 * hash of the address, and so stays shallow in whatever order the ranges come. */
#include "formats/jit/function_tree.h"

#include <stdlib.h>
#include <string.h>

#include "base/alloc.h"
#include "base/hash.h"

struct function_node {
    struct jit_function function;
    struct function_node *below, *above;
    char name[];
};

static void free_nodes(struct function_node *node)
{
    if (!node)
        return;
    free_nodes(node->below);
    free_nodes(node->above);
    free(node->function.details);
    free(node);
}

/* Those that start before `address` go to `*below`, and the others to `*above`. */
static void split(struct function_node *node, uint64_t address, struct function_node **below,
                  struct function_node **above)
{
    while (node) {
        if (node->function.symbol.start < address) {
            *below = node;
            below = &node->above;
            node = node->above;
        } else {
            *above = node;
            above = &node->below;
            node = node->below;
        }
    }
    *below = *above = NULL;
}

static struct function_node *join(struct function_node *below, struct function_node *above)
{
    if (!below || !above)
        return below ? below : above;
    if (hash_u64(below->function.symbol.start) > hash_u64(above->function.symbol.start)) {
        below->above = join(below->above, above);
        return below;
    }
    above->below = join(below, above->below);
    return above;
}

static void replace(struct function_tree *tree, uint64_t start, uint64_t size,
                    struct function_node *node)
{
    const struct jit_function *at_start = function_tree_find(tree, start);
    struct function_node *below, *replaced, *above;
    split(tree->root, at_start ? at_start->symbol.start : start, &below, &above);
    split(above, start + size, &replaced, &above);
    free_nodes(replaced);
    tree->root = join(join(below, node), above);
}

struct jit_function *function_tree_put(struct function_tree *tree, uint64_t start, uint64_t size,
                                       const char *name, size_t length)
{
    struct function_node *node = alloc_zeroed(1, sizeof *node + length + 1);
    node->function.symbol = (struct ring_symbol){
        .name = memcpy(node->name, name, length), .start = start, .size = size};
    replace(tree, start, size, node);
    return &node->function;
}

void function_tree_remove(struct function_tree *tree, uint64_t start, uint64_t size)
{
    replace(tree, start, size, NULL);
}

struct jit_function *function_tree_find(const struct function_tree *tree, uint64_t address)
{
    struct function_node *node = tree->root;
    while (node && address - node->function.symbol.start >= node->function.symbol.size)
        node = address < node->function.symbol.start ? node->below : node->above;
    return node ? &node->function : NULL;
}

struct jit_function *function_tree_next(const struct function_tree *tree, uint64_t address)
{
    struct jit_function *next = NULL;
    for (struct function_node *node = tree->root; node;) {
        bool qualifies = node->function.symbol.start >= address;
        next = qualifies ? &node->function : next;
        node = qualifies ? node->below : node->above;
    }
    return next;
}

void function_tree_deinit(struct function_tree *tree)
{
    free_nodes(tree->root);
    tree->root = NULL;
}
