/* The hot functions' instructions and source, as the page gets them.
 *
 * The page adds up their costs itself, for whatever is selected. So each sampled address in them is
 * a numbered site, and each sample has a chain: the sites on its stack, from the innermost. */
#ifndef VIEWER_HTML_LISTINGS_H
#define VIEWER_HTML_LISTINGS_H

#include <jansson.h>

#include "viewer/graph/hot_code.h"
#include "viewer/html/places.h"

/* Number 0 ends a chain. Site 0 begins the chain of a sample that was taken in other code. */
struct chain_link {
    uint32_t outer, site;
};

/* A zeroed one has no code, and gives every sample chain 0. */
struct listings {
    const struct profile *profile;
    uint32_t *site_of_location, *chain_of_stack;
    VEC(struct chain_link) links;
    struct intern_index link_index;
};

/* Returns a new reference; viewer/html/app/model/payload.js gives the type. */
json_t *listings_init(struct listings *listings, const struct graph *graph,
                      const struct hot_code *code, struct places *places);
void listings_deinit(struct listings *listings);

uint32_t listings_chain(struct listings *listings, const struct profile_sample *sample);

#endif
