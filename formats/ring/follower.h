/* Follows a ring that a host is writing, and gives each of its samples once. */
#ifndef FORMATS_RING_FOLLOWER_H
#define FORMATS_RING_FOLLOWER_H

#include "base/error.h"
#include "formats/profile/profile.h"

struct ring_follower;

/* The path may be removed once this has returned. */
struct error *ring_follower_open(const char *path, struct ring_follower **result) MUST_USE;

/* For a ring that was appended to, before its writer stores a sample: the earlier runs are neither
 * given nor missed. */
struct error *ring_follower_skip_earlier_runs(struct ring_follower *follower) MUST_USE;

/* Adds one source with the samples that were stored since the last call. `missed` gets the number
 * of those that were overwritten or damaged before they could be read. The source's totals are the
 * ring's running ones, and a moment may be given again.
 *
 * Only new bytes of the file are read: the blocks sealed since, and the rows added to the lane.
 * While the ring is being closed it gives nothing, and afterwards the rest. */
struct error *ring_follower_read(struct ring_follower *follower, struct profile *profile,
                                 uint64_t *missed) MUST_USE;

/* Safe on NULL. */
void ring_follower_free(struct ring_follower *follower);

#endif
