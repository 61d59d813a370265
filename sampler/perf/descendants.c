/* Notes in the recording which of the target's descendants were ended by a signal. */
#include "sampler/perf/descendants.h"

#include <sys/wait.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/signals.h"

enum {
    MAX_WATCHED = 256, /* each takes a descriptor */
    MAX_STORED = 32,
};

struct descendant {
    struct exit_watch watch;
    char name[THREAD_NAME_BYTES];
    uint64_t exit_ns;
};

static void descendant_free(struct descendant *descendant)
{
    exit_watch_deinit(&descendant->watch);
    free(descendant);
}

void offspring_watch(struct offspring *offspring, pid_t pid)
{
    if (offspring->living.count + offspring->leaving.count >= MAX_WATCHED ||
        offspring->stored == MAX_STORED || map_find(&offspring->living, (uint64_t)pid))
        return;
    struct descendant *descendant = ALLOC(struct descendant);
    exit_watch_init(&descendant->watch, pid);
    if (descendant->watch.pidfd < 0)
        descendant_free(descendant);
    else
        map_insert(&offspring->living, (uint64_t)pid)->pointer = descendant;
}

void offspring_leave(struct offspring *offspring, pid_t pid, const char *name, uint64_t time_ns)
{
    struct descendant *descendant = map_pointer(&offspring->living, (uint64_t)pid);
    if (!descendant)
        return;
    map_remove(&offspring->living, (uint64_t)pid);
    snprintf(descendant->name, sizeof descendant->name, "%s", name);
    descendant->exit_ns = time_ns;
    VEC_PUSH(&offspring->leaving, descendant);
}

void offspring_outlive(struct offspring *offspring, pid_t pid, uint64_t time_ns)
{
    VEC_FOREACH(descendant, &offspring->leaving) {
        if ((*descendant)->watch.pid == pid)
            (*descendant)->exit_ns = time_ns;
    }
}

static struct error *store_end(struct offspring *offspring, const struct descendant *descendant,
                               struct ring_writer *writer)
{
    int status;
    if (offspring->stored == MAX_STORED || !exit_watch_status(&descendant->watch, &status) ||
        !WIFSIGNALED(status) || signal_is_routine(WTERMSIG(status)))
        return NULL;
    offspring->stored++;
    int signal = WTERMSIG(status);
    uint32_t pid = (uint32_t)descendant->watch.pid;
    if (signal_is_crash(signal)) {
        struct ring_thread thread = {pid, pid, descendant->name, descendant->name, {0}};
        return ring_writer_add_moment(writer, &(struct ring_moment){.type = MSHOT_RECORD_CRASH,
                                                                    .time_ns = descendant->exit_ns,
                                                                    .thread = &thread,
                                                                    .signal = signal});
    }
    AUTO_FREE char *text = alloc_format("%s (process %u) was ended by %s", descendant->name, pid,
                                        signal_name(signal).text);
    return ring_writer_add_moment(writer, &(struct ring_moment){.type = MSHOT_RECORD_NOTE,
                                                                .time_ns = descendant->exit_ns,
                                                                .text = text});
}

struct error *offspring_check(struct offspring *offspring, struct ring_writer *writer)
{
    for (size_t i = offspring->leaving.count; i-- > 0;) {
        struct descendant *descendant = offspring->leaving.items[i];
        if (!exit_watch_has_ended(&descendant->watch))
            continue;
        TRY(store_end(offspring, descendant, writer));
        descendant_free(descendant);
        offspring->leaving.items[i] = offspring->leaving.items[--offspring->leaving.count];
    }
    return NULL;
}

void offspring_deinit(struct offspring *offspring)
{
    for (struct map_entry *entry = NULL; (entry = map_next(&offspring->living, entry));)
        descendant_free(entry->pointer);
    VEC_FOREACH(descendant, &offspring->leaving)
        descendant_free(*descendant);
    map_deinit(&offspring->living);
    VEC_FREE(&offspring->leaving);
}
