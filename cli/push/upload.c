/* Cuts a profile into requests. */
#include "cli/push/upload.h"

struct error *uploads_add(upload_list *uploads, const struct profile *profile,
                          const struct profile_view *view, struct time_span span,
                          struct time_span unix_span)
{
    struct pprof_options options = {
        .view = *view,
        .span = span,
        .for_server = true,
        .start_unix_ns = unix_span.from_ns,
        .duration_ns = time_span_is_empty(unix_span) ? 1 : unix_span.to_ns - unix_span.from_ns,
    };
    /* Half of the burst is left to the tenant's other senders. */
    struct pprof_limits limits = {SERVER_MOST_SAMPLES, SERVER_BURST_BYTES / 2};
    AUTO_VEC pprof_parts parts = {0};
    struct error *error = pprof_encode_parts(profile, &options, limits, &parts);
    VEC_FOREACH(part, &parts)
        VEC_PUSH(uploads, (struct upload){*part, unix_span, .is_first_part = part == parts.items});
    return error;
}

void uploads_deinit(upload_list *uploads)
{
    VEC_FOREACH(upload, uploads)
        buffer_deinit(&upload->part.file);
    VEC_FREE(uploads);
}
