/* Where a ring's file stands among others: its lock, and the earlier recordings that it moves. */
#ifndef FORMATS_RING_PLACEMENT_H
#define FORMATS_RING_PLACEMENT_H

#include "base/error.h"

/* A zeroed one may be given to placement_deinit(). */
struct placement {
    char *name; /* as it was given, for messages */
    char *path; /* absolute, since a program that records itself may change its folder */

    char *earlier;      /* where the file that had the path is now, or NULL */
    bool drops_earlier; /* it has no samples, so PATH.old stayed, and it goes once we have begun */
    char *oldest;       /* where the earlier PATH.old is now, or NULL */
    bool oldest_has_value; /* so it goes only once we have a sample */

    /* When appending, until placement_keep(): the new file's name, and the lock on the earlier. */
    char *successor;
    bool holds_earlier;
    int earlier_fd;
};

/* Creates a file that begins with `head`, locks it, and only then gives it the path. So a failure
 * leaves an earlier recording as it was. One that is still being written is an error with errnum
 * EWOULDBLOCK. The lock lasts as long as `fd`. */
struct error *placement_create(struct placement *placement, const char *name, const void *head,
                               size_t size, int *fd) MUST_USE;

/* For appending: opens and locks the file at `name` as `earlier_fd`, if there is one. */
struct error *placement_hold_earlier(struct placement *placement, const char *name) MUST_USE;

/* Creates and locks the file that will replace it, with its owner and permissions. */
struct error *placement_create_successor(struct placement *placement, int *fd) MUST_USE;

/* Deletes the earlier files that a recording which has come this far may displace. */
void placement_keep(struct placement *placement, bool has_samples);

/* Removes the new file and puts the earlier ones back. */
void placement_undo(struct placement *placement);

void placement_deinit(struct placement *placement);

/* With the way out for that cause. */
struct error *placement_write_error(int errnum, const char *name) MUST_USE;

#endif
