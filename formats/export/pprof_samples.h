/* A profile's samples as pprof has them: those that it cannot tell apart are added up. */
#ifndef FORMATS_EXPORT_PPROF_SAMPLES_H
#define FORMATS_EXPORT_PPROF_SAMPLES_H

#include "formats/export/pprof.h"
#include "formats/profile/cost.h"

/* A stack of pprof's locations. Number 0 is the empty one. */
struct pprof_path {
    uint32_t parent, location;
};

struct pprof_sample {
    uint32_t path, thread; /* the key */
    struct tally tally;
};

/* The ID of a location is its number in the profile. Markers such as [truncated] have no location
 * there, so they get the IDs after the last, by kind. */
struct pprof_samples {
    VEC(struct pprof_path) paths;
    VEC(struct pprof_sample) list;
    const char *marker_names[FRAME_KINDS]; /* of those that are used */
    uint64_t first_ns, last_ns;
};

void pprof_samples_init(struct pprof_samples *samples, const struct profile *profile,
                        const struct pprof_options *options);
void pprof_samples_deinit(struct pprof_samples *samples);

#endif
