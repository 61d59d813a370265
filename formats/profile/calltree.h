/* A named profile's samples of one event, added up by path of functions. */
#ifndef FORMATS_PROFILE_CALLTREE_H
#define FORMATS_PROFILE_CALLTREE_H

#include "formats/profile/profile.h"

struct calltree_options {
    uint32_t event;
    bool no_inline; /* leave inlined functions out */
    bool threads;   /* the thread's name follows the process's */
};

struct calltree_cost {
    uint64_t samples, weight;
};

/* Node 0 is the root, and has no function. Below it come the process, the thread if wanted,
 * [truncated] if so, then the stack. A parent has a lower number than its children. Siblings
 * differ in name: functions of one name from two modules share a node, which has the program's, or
 * else the first. */
struct calltree_node {
    const char *name;
    uint32_t parent;
    uint32_t function;                  /* in the profile */
    uint32_t first_child, next_sibling; /* in order of name; 0 ends the list */
    uint32_t depth;
    bool inlined;
    struct calltree_cost self, total;
};

struct calltree {
    struct profile *profile; /* which gains the markers, and must outlive the tree */
    struct calltree_options options;
    VEC(struct calltree_node) nodes;
    uint32_t *node_of_sample; /* for each sample of the profile; 0 for another event's */
    uint32_t max_depth;
};

void calltree_init(struct calltree *tree, struct profile *profile,
                   const struct calltree_options *options);
void calltree_deinit(struct calltree *tree);

#define AUTO_CALLTREE CLEANUP(calltree_deinit)

#endif
