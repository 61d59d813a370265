/* What the encoder and the decoder of columns both learn as they go: which frames have followed
 * each frame, commonest first. A call site mostly calls one function, so the next frame is nearly
 * always among the first few, and its rank costs a bit or two where its address costs bytes. */
#ifndef FORMATS_RING_CALLEES_H
#define FORMATS_RING_CALLEES_H

#include "base/arena.h"
#include "base/intern.h"

enum {
    CALLEES_MAX_RANKS = 248
}; /* so that a rank and the escapes fit in a byte */

struct callee {
    uint32_t site, uses;
    uint32_t parent, node; /* the decoder's: the node that this step last led to, and from which */
};

struct callee_list {
    struct callee *items;
    uint32_t count;
};

/* A distinct frame. Site 0 stands for the outside of every stack. */
struct site {
    uint64_t frame;
    struct callee_list calls;  /* the frames that it called, and that called another in turn */
    struct callee_list leaves; /* those that it called, and that were innermost */
    uint32_t latest;           /* the callee of either kind that came last, or 0 */
};

struct callees {
    VEC(struct site) sites;
    struct intern_index index;
    struct arena arena;
};

void callees_init(struct callees *callees);
void callees_deinit(struct callees *callees);

/* The site of a frame, which is added if new. */
uint32_t callees_site(struct callees *callees, uint64_t frame);

static inline struct callee_list *callees_of(struct callees *callees, uint32_t caller, bool leaf)
{
    return leaf ? &callees->sites.items[caller].leaves : &callees->sites.items[caller].calls;
}

/* Adds an entry at the end, and returns its rank. If the list is full, its last is replaced. */
uint32_t callees_extend(struct callees *callees, struct callee_list *list);

/* Notes that `site` followed `caller`, at `rank` of its list, or at the list's length if new.
 * Returns its entry. Inlined, since it runs for every frame of every sample. */
static inline struct callee *callees_learn(struct callees *callees, uint32_t caller, bool leaf,
                                           uint32_t rank, uint32_t site)
{
    struct callee_list *list = callees_of(callees, caller, leaf);
    struct callee callee = {.site = site};
    if (rank < list->count)
        callee = list->items[rank];
    else
        rank = callees_extend(callees, list);
    callee.uses++;
    struct callee *place = &list->items[rank];
    for (; place > list->items && place[-1].uses <= callee.uses; place--)
        *place = place[-1];
    *place = callee;
    callees->sites.items[caller].latest = site;
    return place;
}

#endif
