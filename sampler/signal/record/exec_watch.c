/* Notices programs that were started and never loaded the library. */
#include "sampler/signal/record/exec_watch.h"

#include <signal.h>
#include <string.h>

#include "base/alloc.h"

#define MAX_NAMES 5

struct image {
    uint64_t expected_ns, arrived_ns;
    uint64_t cpu_before_ns;
    char *name;
};

static struct image *image_of(struct exec_watch *watch, struct queue_process process)
{
    struct map_entry *entry =
        map_insert(&watch->processes, (uint64_t)process.pid_namespace << 32 | process.pid);
    if (!entry->pointer)
        entry->pointer = ALLOC(struct image);
    return entry->pointer;
}

static bool is_awaited(const struct image *image)
{
    return image->expected_ns > image->arrived_ns;
}

void exec_watch_expect(struct exec_watch *watch, struct queue_process process, uint64_t time_ns,
                       uint64_t cpu_ns, const char *name)
{
    struct image *image = image_of(watch, process);
    free(image->name);
    image->name = alloc_string(name);
    image->expected_ns = time_ns;
    image->cpu_before_ns = cpu_ns;
}

void exec_watch_arrive(struct exec_watch *watch, struct queue_process process, uint64_t time_ns,
                       uint64_t cpu_ns)
{
    struct image *image = image_of(watch, process);
    image->arrived_ns = MAX_OF(image->arrived_ns, time_ns);
    watch->starting_ns += cpu_ns - MIN_OF(cpu_ns, image->cpu_before_ns);
    image->cpu_before_ns = 0;
}

/* The number of a process in another namespace means nothing here. */
static bool may_be_alive(uint64_t key)
{
    return key >> 32 || kill((pid_t)key, 0) == 0;
}

bool exec_watch_is_waiting(const struct exec_watch *watch)
{
    for (struct map_entry *entry = NULL; (entry = map_next(&watch->processes, entry));)
        if (is_awaited(entry->pointer) && may_be_alive(entry->key))
            return true;
    return false;
}

bool exec_watch_is_overdue(const struct exec_watch *watch, uint64_t time_ns)
{
    for (struct map_entry *entry = NULL; (entry = map_next(&watch->processes, entry));) {
        const struct image *image = entry->pointer;
        if (is_awaited(image) && image->expected_ns < time_ns)
            return true;
    }
    return false;
}

void exec_watch_settle(struct exec_watch *watch, uint64_t time_ns)
{
    AUTO_VEC VEC(uint64_t) settled = {0};
    for (struct map_entry *entry = NULL; (entry = map_next(&watch->processes, entry));) {
        struct image *image = entry->pointer;
        if (MAX_OF(image->expected_ns, image->arrived_ns) >= time_ns)
            continue;
        watch->missed += is_awaited(image);
        if (is_awaited(image) && watch->names.entries.count < MAX_NAMES)
            string_set_add(&watch->names, image->name, strlen(image->name));
        VEC_PUSH(&settled, entry->key);
        free(image->name);
        free(image);
    }
    VEC_FOREACH(key, &settled)
        map_remove(&watch->processes, *key);
}

void exec_watch_deinit(struct exec_watch *watch)
{
    exec_watch_settle(watch, UINT64_MAX);
    map_deinit(&watch->processes);
    string_set_deinit(&watch->names);
}
