/* A process's command line and cgroup. */
#include "sampler/assembler/identity.h"

#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/units.h"
#include "sampler/assembler/process.h"

/* Each change makes a reader list the threads once more, and some servers write every request into
 * their command line. So we ask at the first sample and once more, and keep that answer. */
#define REVIEWS            2
#define REVIEW_INTERVAL_NS NS_PER_SECOND

/* Takes `answer` over, unless there is none. Returns whether it is news. */
static bool replace(char **text, char **answer)
{
    if (!*answer || (*text && strcmp(*text, *answer) == 0))
        return false;
    free(*text);
    *text = TAKE(*answer);
    return true;
}

static void ask(struct process *process)
{
    const struct target *target = process->space.modules->target;
    if (!target->cgroup)
        return;
    AUTO_FREE char *command = target->command_line ? target->command_line(process->pid) : NULL;
    AUTO_FREE char *cgroup = target->cgroup(process->pid);
    /* The answers are of now, and the events may not have told of a later exec yet. */
    char name[THREAD_NAME_BYTES];
    if (!target->thread_name(process->pid, process->pid, name) || strcmp(name, process->name) != 0)
        return;

    struct identity *identity = &process->identity;
    identity->was_answered = command || !target->command_line;
    bool changed = replace(&identity->ring.command, &command);
    changed |= replace(&identity->ring.cgroup, &cgroup);
    if (!changed)
        return;
    identity->ring.slot = (struct ring_slot){0};
    process_define_threads_again(process);
}

void identity_learn(struct process *process)
{
    if (!process->identity.was_answered)
        ask(process);
}

void identity_review(struct process *process, uint64_t time_ns)
{
    struct identity *identity = &process->identity;
    if (time_ns < identity->review_ns)
        return;
    identity->review_ns = ++identity->reviews < REVIEWS ? time_ns + REVIEW_INTERVAL_NS : UINT64_MAX;
    ask(process);
}

void identity_doubt(struct identity *identity)
{
    identity->reviews = 0;
    identity->review_ns = 0;
}

void identity_inherit(struct identity *child, const struct identity *parent)
{
    child->was_answered = parent->was_answered;
    child->ring.command = parent->ring.command ? alloc_string(parent->ring.command) : NULL;
    child->ring.cgroup = parent->ring.cgroup ? alloc_string(parent->ring.cgroup) : NULL;
}

void identity_deinit(struct identity *identity)
{
    free(identity->ring.command);
    free(identity->ring.cgroup);
}
