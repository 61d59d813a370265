/* Cuts a profile into requests that a Pyroscope server takes with its default limits. */
#ifndef CLI_PUSH_UPLOAD_H
#define CLI_PUSH_UPLOAD_H

#include "base/calendar.h"
#include "formats/export/pprof.h"

/* Those defaults. Sizes are of the profile before it is compressed. */
#define SERVER_MOST_SAMPLES     16000
#define SERVER_BURST_BYTES      (2 << 20)
#define SERVER_BYTES_PER_SECOND (4 << 20)
#define SERVER_OLDEST_NS        NS_PER_HOUR
#define SERVER_NEWEST_NS        (10 * NS_PER_MINUTE)

/* A profile that covers longer, up to now, is dated so long ago, lest it be too old on arrival. */
#define SERVER_LONGEST_DATED_NS (SERVER_OLDEST_NS / 4)

/* One request. */
struct upload {
    struct pprof_part part;
    struct time_span unix_span;
    bool is_first_part;
    unsigned times_too_much;      /* that the server answered 429 */
    uint64_t pushed_at_first_429; /* samples, by the sender's count */
};

typedef VEC(struct upload) upload_list;

/* Appends the requests for the samples of the view's event that lie in `span`. */
struct error *uploads_add(upload_list *uploads, const struct profile *profile,
                          const struct profile_view *view, struct time_span span,
                          struct time_span unix_span) MUST_USE;
void uploads_deinit(upload_list *uploads);

#endif
