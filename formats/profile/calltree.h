/* A named profile's samples of one event, added up by path of functions. */
#ifndef FORMATS_PROFILE_CALLTREE_H
#define FORMATS_PROFILE_CALLTREE_H

#include "formats/profile/cost.h"
#include "formats/profile/frames.h"

/* What else tells functions of one name apart, if the view asks for that. Either may be NULL. */
struct calltree_variant {
    const char *other_name, *module;
};

/* Node 0 is the root, and has no function. Every other node is a frame. A parent has a lower number
 * than its children. Siblings differ in name or variant, so functions of one name from two modules
 * usually share a node. Its function is then the program's, or else the first that was met. */
struct calltree_node {
    const char *name;
    uint32_t parent;
    uint32_t variant;
    uint32_t function;                  /* in the profile */
    uint32_t first_child, next_sibling; /* in order of name; 0 ends the list */
    uint32_t depth;
    bool inlined;
    struct cost cost;
};

struct calltree {
    struct profile *profile; /* which gains the markers, and must outlive the tree */
    struct profile_view view;
    VEC(struct calltree_node) nodes;
    VEC(struct calltree_variant) variants; /* the first is empty */
    uint32_t *node_of_sample; /* for each sample of the profile; 0 for another event's */
    uint32_t max_depth;
};

void calltree_init(struct calltree *tree, struct profile *profile, const struct profile_view *view);
void calltree_deinit(struct calltree *tree);

#define AUTO_CALLTREE CLEANUP(calltree_deinit)

/* The order of siblings, which also holds between two trees. */
int calltree_compare(const struct calltree *tree_a, const struct calltree_node *a,
                     const struct calltree *tree_b, const struct calltree_node *b);

#endif
