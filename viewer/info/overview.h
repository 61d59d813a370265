/* What `info` says of one named recording, as text or as JSON. */
#ifndef VIEWER_INFO_OVERVIEW_H
#define VIEWER_INFO_OVERVIEW_H

#include <jansson.h>
#include <stdio.h>

#include "formats/profile/cost.h"
#include "formats/profile/cuts.h"
#include "formats/profile/frames.h"
#include "formats/profile/trust.h"

/* A thread and its samples, or a module or a function and the samples that ended in it. */
struct overview_row {
    uint32_t number; /* in the profile */
    struct tally tally;
};

typedef VEC(struct overview_row) overview_rows;

struct overview {
    const struct profile *profile;
    const struct profile_source *source;
    uint32_t event; /* all that follows is of this one */
    struct trust trust;
    struct cuts cuts;
    uint64_t first_ns, last_ns;
    overview_rows modules, threads; /* heaviest first */

    /* The first crash. The target's own end by a signal such as SIGSEGV counts too, and goes before
     * a descendant's crash of which only the signal is known. */
    const struct profile_moment *crash;
    const struct profile_moment *exit; /* the last */

    /* The samples that came last before the crash or the end, newest first. */
    VEC(const struct profile_sample *) final_samples;
    overview_rows final_functions;
    uint64_t final_weight;
};

void overview_init(struct overview *overview, const struct profile *profile, uint32_t event);
void overview_deinit(struct overview *overview);

uint64_t overview_wall_ns(const struct profile_source *source);

void overview_write_text(const struct overview *overview, FILE *out);
void overview_write_json(const struct overview *overview, FILE *out);

/* Any of the profile's crashes, as the JSON has the first. A new reference. */
json_t *overview_describe_crash(const struct overview *overview,
                                const struct profile_moment *crash);

/* Shared by the two. */
const char *overview_route(const struct profile_source *source);
uint64_t overview_period(const struct event_description *event, const struct trust *trust);
double overview_rate_hz(const struct event_description *event,
                        const struct trust *trust); /* or 0 */
void overview_write_cuts(const struct overview *overview, FILE *out);
void overview_write_crash(const struct overview *overview, FILE *out);

#endif
