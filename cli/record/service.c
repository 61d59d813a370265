/* The processes that the route adopts. */
#include "cli/record/service.h"

#include <fcntl.h>
#include <pwd.h>
#include <sched.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/units.h"
#include "kernel-shim/linux/events/open.h"
#include "kernel-shim/linux/perf/attributes.h"
#include "sampler/live/family_time.h"

/* A start is likeliest just after our own, and after the end of a process. So the pause between two
 * looks grows with the time since then, up to the usual one. Among many processes that is longer,
 * so that looking takes only a small part of a CPU. */
#define SHORTEST_PAUSE_NS (20 * NS_PER_MS)
#define USUAL_PAUSE_NS    (500 * NS_PER_MS)
#define LONGEST_PAUSE_NS  (5 * NS_PER_SECOND)

enum {
    PAUSES_IN_WAIT = 3,
    LOOK_ONE_IN = 2000,
    MAX_LEADERS = 64,
};

static struct error *find_user(const char *name, uid_t *user)
{
    const struct passwd *entry = getpwnam(name);
    uint64_t number = entry ? entry->pw_uid : 0;
    if (!entry && (!units_parse_count(name, &number) || number >= UINT32_MAX))
        return error_hint(error_new("there is no user '%s'", name), "-u takes a name or a number");
    *user = (uid_t)number;
    return NULL;
}

/* The child of a user's or a cgroup's process is found by itself, unless it has left them. */
static void add_children(const struct service *service, pid_t pid, pid_list *family)
{
    if (!service->searches || service->finder.name_count)
        procfs_list_all_children(pid, family);
}

static void list_roots(struct service *service, pid_list *roots)
{
    VEC_FOREACH(pid, &service->request->pids)
        VEC_PUSH(roots, *pid);
    if (service->searches)
        finder_look(&service->finder, units_now_ns(), roots);
}

static size_t count_threads(struct service *service)
{
    AUTO_VEC pid_list family = {0};
    AUTO_VEC pid_list tids = {0};
    CLEANUP(map_deinit) struct map counted = {0};
    list_roots(service, &family);
    finder_deinit(&service->finder);
    for (size_t i = 0; i < family.count; i++) {
        if (map_insert(&counted, (uint64_t)family.items[i])->value++)
            continue;
        if (i >= service->request->pids.count)
            error_free(procfs_list_threads(family.items[i], &tids));
        add_children(service, family.items[i], &family);
    }
    return tids.count;
}

/* It takes the permission to record the whole machine, and the cgroup's perf_event controller. */
static bool kernel_can_sample(const char *cgroup)
{
    struct perf_event_attr attr = perf_attr_dummy();
    AUTO_CLOSE int folder = open(cgroup, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    AUTO_CLOSE int event = event_open_on_cgroup(&attr, folder, sched_getcpu(), -1);
    return event >= 0;
}

struct error *service_init(struct service *service, const struct record_options *options,
                           struct route_request *request)
{
    *service = (struct service){
        .request = request,
        .finder = {.names = options->names.items,
                   .name_count = options->names.count,
                   .has_user = options->user != NULL},
        .searches = options->names.count || options->user,
    };
    if (request->cgroup && !kernel_can_sample(request->cgroup)) {
        service->finder.cgroup = request->cgroup;
        service->searches = request->adopts = true;
        request->whole_machine = false;
    }
    if (options->user)
        TRY(find_user(options->user, &service->finder.user));
    if (request->adopts)
        request->threads_to_adopt = count_threads(service);
    return NULL;
}

void service_deinit(struct service *service)
{
    finder_deinit(&service->finder);
    map_deinit(&service->at_start);
    VEC_FOREACH(leader, &service->leaders)
        exit_watch_deinit(leader);
    VEC_FREE(&service->leaders);
    error_free(service->first_refusal);
}

static struct error *adopt(struct service *service, pid_t pid)
{
    struct process_time time;
    if (!process_time_read(pid, &time))
        return NULL;
    /* The route must first hear of the processes that were born with its events. */
    struct route *route = service->route;
    TRY(route->class->drain(route));
    bool is_late = service->searches && !map_remove(&service->at_start, (uint64_t)pid);
    struct error *refusal = route->class->adopt(route, pid, is_late ? time.cpu_ns : 0);
    ++*(refusal ? &service->refused : &service->adopted);
    if (refusal)
        error_keep_first(&service->first_refusal,
                         error_wrap(refusal, "%s (process %d)", time.name, pid));
    return NULL;
}

static void note_leader(struct service *service, pid_t pid)
{
    if (service->leaders.count == MAX_LEADERS)
        return;
    VEC_PUSH(&service->leaders, (struct exit_watch){0});
    exit_watch_init(&VEC_LAST(&service->leaders), pid);
}

/* A parent comes before the listing of its children, so that any child is either listed or born
 * with the events. */
static struct error *adopt_families(struct service *service)
{
    AUTO_VEC pid_list family = {0};
    CLEANUP(map_deinit) struct map done = {0};
    list_roots(service, &family);
    size_t roots = family.count;
    for (size_t i = 0; i < family.count; i++) {
        pid_t pid = family.items[i];
        if (pid == getpid() || map_insert(&done, (uint64_t)pid)->value++)
            continue;
        if (service->searches && i < roots && !assembler_process_name(service->assembler, pid))
            note_leader(service, pid);
        TRY(adopt(service, pid));
        add_children(service, pid, &family);
    }
    return NULL;
}

static struct error *note_refusals(const struct service *service, bool is_last)
{
    const struct error *first = service->first_refusal;
    AUTO_FREE char *text =
        is_last
            ? alloc_format("%s processes could not be recorded", units_count(service->refused).text)
            : alloc_format("left out: %s%s%s", first->message, first->hint ? "\n  " : "",
                           first->hint ? first->hint : "");
    return assembler_take(service->assembler,
                          &(struct source_event){SOURCE_NOTE, units_now_ns(), .text = text});
}

struct error *service_start(struct service *service, struct route *route,
                            struct assembler *assembler)
{
    if (!service->request->adopts)
        return NULL;
    service->route = route;
    service->assembler = assembler;
    AUTO_VEC pid_list pids = {0};
    TRY(procfs_list_processes(&pids));
    VEC_FOREACH(pid, &pids)
        map_insert(&service->at_start, (uint64_t)*pid);
    TRY(adopt_families(service));
    if (service->refused && !service->adopted)
        return TAKE(service->first_refusal);
    if (service->finder.cgroup)
        notify(service->request->notifier,
               "the kernel does not let us sample this cgroup as a whole, so each process is "
               "attached to once it is found\n"
               "  a brief one that is started from outside can be missed");
    if (!service->adopted) {
        notify(service->request->notifier, "no such process runs now: waiting for one");
        service->alert_ns = units_now_ns();
    }
    return service->refused ? note_refusals(service, false) : NULL;
}

static bool forget_ended_leaders(struct service *service)
{
    size_t kept = 0, before = service->leaders.count;
    VEC_FOREACH(leader, &service->leaders) {
        if (exit_watch_has_ended(leader))
            exit_watch_deinit(leader);
        else
            service->leaders.items[kept++] = *leader;
    }
    service->leaders.count = kept;
    return kept < before;
}

struct error *service_follow(struct service *service)
{
    if (!service->searches || !service->route)
        return NULL;
    uint64_t now_ns = units_now_ns();
    if (forget_ended_leaders(service)) {
        service->alert_ns = now_ns;
        service->look_ns = MIN_OF(service->look_ns, now_ns + SHORTEST_PAUSE_NS);
    }
    if (now_ns < service->look_ns)
        return NULL;

    uint64_t adopted = service->adopted, refused = service->refused;
    uint64_t cpu_ns = units_thread_cpu_ns();
    TRY(adopt_families(service));
    uint64_t cost_ns = service->adopted == adopted ? units_thread_cpu_ns() - cpu_ns : 0;
    uint64_t usual_ns = MIN_OF(MAX_OF(USUAL_PAUSE_NS, cost_ns * LOOK_ONE_IN), LONGEST_PAUSE_NS);
    uint64_t pause_ns = MAX_OF(SHORTEST_PAUSE_NS, (now_ns - service->alert_ns) / PAUSES_IN_WAIT);
    service->look_ns = units_now_ns() + MIN_OF(pause_ns, usual_ns);
    return !refused && service->refused ? note_refusals(service, false) : NULL;
}

uint64_t service_patience_ns(const struct service *service)
{
    if (!service->searches || !service->route)
        return UINT64_MAX;
    return service->look_ns - MIN_OF(service->look_ns, units_now_ns());
}

struct error *service_finish(struct service *service)
{
    return service->refused > 1 ? note_refusals(service, true) : NULL;
}
