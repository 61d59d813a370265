/* Finds out which of the target's descendants were ended by a signal. */
#include "sampler/perf/descendants.h"

#include <sys/wait.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/signals.h"
#include "base/units.h"

struct descendant {
    struct exit_watch watch;
    char name[THREAD_NAME_BYTES];
    uint64_t exit_ns;
};

/* NULL if the process is already gone, or there is no descriptor to spare. */
static struct descendant *watch(struct descendants *descendants, pid_t pid)
{
    struct descendant watched = {.watch.pidfd = -1};
    if (descendants->watched < descendants->max_watched)
        exit_watch_init(&watched.watch, pid);
    if (watched.watch.pidfd < 0)
        return NULL;
    descendants->watched++;
    return alloc_copy(&watched, sizeof watched);
}

static void unwatch(struct descendants *descendants, struct descendant *descendant)
{
    if (!descendant)
        return;
    descendants->watched--;
    exit_watch_deinit(&descendant->watch);
    free(descendant);
}

void descendants_add(struct descendants *descendants, pid_t pid)
{
    struct map_entry *entry = map_insert(&descendants->living, (uint64_t)pid);
    unwatch(descendants, entry->pointer); /* the report of its exit was lost */
    entry->pointer = watch(descendants, pid);
}

bool descendants_has(const struct descendants *descendants, pid_t pid)
{
    return map_find(&descendants->living, (uint64_t)pid);
}

void descendants_note_exit(struct descendants *descendants, pid_t pid, pid_t tid, const char *name,
                           uint64_t time_ns)
{
    /* The process ends with its last thread, which may be long after its first. */
    if (tid != pid) {
        VEC_FOREACH(descendant, &descendants->leaving) {
            if ((*descendant)->watch.pid == pid)
                (*descendant)->exit_ns = time_ns;
        }
        return;
    }
    struct descendant *descendant = map_pointer(&descendants->living, (uint64_t)pid);
    if (!map_remove(&descendants->living, (uint64_t)pid))
        return;
    /* Its parent may not have collected it yet. */
    if (!descendant && !(descendant = watch(descendants, pid))) {
        descendants->unknown_ends++;
        return;
    }
    snprintf(descendant->name, sizeof descendant->name, "%s", name ? name : "[unknown]");
    descendant->exit_ns = time_ns;
    VEC_PUSH(&descendants->leaving, descendant);
}

static struct error *emit_end(struct descendants *descendants, const struct descendant *descendant,
                              struct assembler *assembler)
{
    int status;
    if (!exit_watch_status(&descendant->watch, &status))
        descendants->unknown_ends++;
    else if (WIFSIGNALED(status) && !signal_is_routine(WTERMSIG(status)))
        return assembler_take(assembler,
                              &(struct source_event){
                                  SOURCE_KILLED, descendant->exit_ns,
                                  .task = {descendant->watch.pid, .process_name = descendant->name},
                                  .signal = WTERMSIG(status)});
    return NULL;
}

struct error *descendants_check(struct descendants *descendants, struct assembler *assembler)
{
    struct error *error = NULL;
    size_t kept = 0;
    VEC_FOREACH(descendant, &descendants->leaving) {
        if (exit_watch_has_ended(&(*descendant)->watch)) {
            error_keep_first(&error, emit_end(descendants, *descendant, assembler));
            unwatch(descendants, *descendant);
        } else {
            descendants->leaving.items[kept++] = *descendant;
        }
    }
    descendants->leaving.count = kept;
    return error;
}

bool descendants_are_ending(const struct descendants *descendants, uint64_t now_ns)
{
    VEC_FOREACH(descendant, &descendants->leaving) {
        if ((*descendant)->exit_ns + NS_PER_SECOND > now_ns)
            return true;
    }
    return false;
}

void descendants_deinit(struct descendants *descendants)
{
    for (struct map_entry *entry = NULL; (entry = map_next(&descendants->living, entry));)
        unwatch(descendants, entry->pointer);
    VEC_FOREACH(descendant, &descendants->leaving)
        unwatch(descendants, *descendant);
    map_deinit(&descendants->living);
    VEC_FREE(&descendants->leaving);
}
