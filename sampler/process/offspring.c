/* Notes in the recording which of the target's descendants were ended by a signal. */
#include "sampler/process/offspring.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>

#include "base/alloc.h"
#include "base/cleanup.h"

enum {
    MAX_WATCHED = 256, /* each takes a descriptor */
    MAX_NOTES = 32,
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
        offspring->notes == MAX_NOTES || map_find(&offspring->living, (uint64_t)pid))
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

/* The others are the everyday ends of pipelines and of jobs that were told to stop. */
static bool is_worth_a_note(int status)
{
    return WIFSIGNALED(status) && WTERMSIG(status) != SIGPIPE && WTERMSIG(status) != SIGINT &&
           WTERMSIG(status) != SIGTERM && WTERMSIG(status) != SIGHUP;
}

static struct error *store_note(struct offspring *offspring, const struct descendant *descendant,
                                struct ring_writer *writer)
{
    int status;
    if (offspring->notes == MAX_NOTES || !exit_watch_status(&descendant->watch, &status) ||
        !is_worth_a_note(status))
        return NULL;
    offspring->notes++;
    const char *signal = sigabbrev_np(WTERMSIG(status));
    AUTO_FREE char *text = alloc_format("%s (process %d) was ended by SIG%s", descendant->name,
                                        descendant->watch.pid, signal ? signal : "RT");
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
        TRY(store_note(offspring, descendant, writer));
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
