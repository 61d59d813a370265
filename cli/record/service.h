/* The processes that are no targets by birth, and that the route adopts: the earlier children of -p
 * under --descendants, and those that --attach-comm and -u find, also after a restart. -G is among
 * them where the kernel does not sample the cgroup for us. */
#ifndef CLI_RECORD_SERVICE_H
#define CLI_RECORD_SERVICE_H

#include "cli/record/options.h"
#include "sampler/assembler/assembler.h"
#include "sampler/live/exit_watch.h"
#include "sampler/live/finder.h"

/* A zeroed one adopts nothing. */
struct service {
    const struct route_request *request;
    struct finder finder;
    bool searches;
    struct route *route;
    struct assembler *assembler;

    struct map at_start;            /* the processes that are older than the sampling */
    VEC(struct exit_watch) leaders; /* found ones whose end may mean a restart */
    uint64_t look_ns;               /* of the next */
    uint64_t alert_ns;              /* since when a start is expected */
    uint64_t adopted, refused;
    struct error *first_refusal;
};

/* Before the route is chosen. It completes the request, which must outlive it. */
struct error *service_init(struct service *service, const struct record_options *options,
                           struct route_request *request) MUST_USE;
void service_deinit(struct service *service);

/* Once the route is enabled. Fails if there are processes, and none of them may be recorded. */
struct error *service_start(struct service *service, struct route *route,
                            struct assembler *assembler) MUST_USE;

/* Adopts the newcomers, if a look is due. Call it whenever the recorder wakes, and no later than
 * after service_patience_ns(). */
struct error *service_follow(struct service *service) MUST_USE;
uint64_t service_patience_ns(const struct service *service);

/* At the end: notes what was left out. */
struct error *service_finish(struct service *service) MUST_USE;

static inline bool service_was_never_found(const struct service *service)
{
    return service->searches && service->route && !service->adopted && !service->refused;
}

#endif
