/* The processes whose end is the end of a recording: the command, or else those of -p. */
#ifndef CLI_RECORD_TARGETS_H
#define CLI_RECORD_TARGETS_H

#include "cli/record/launcher.h"
#include "sampler/live/exit_watch.h"
#include "sampler/live/family_time.h"

struct attached_process {
    struct exit_watch watch;
    char name[THREAD_NAME_BYTES];
    bool ended;
};

/* A zeroed one has none. */
struct targets {
    struct launcher command;
    bool command_runs;
    int command_status; /* as a shell gives it */
    int command_signal; /* that ended it, or 0 */
    sigset_t sent;      /* to it by us, or to us both by the terminal */
    uint64_t command_queued_ns;
    /* Once it has ended: with the descendants that it collected, and without. */
    struct source_usage command_usage;
    struct process_time command_time;
    VEC(struct attached_process) attached;
    bool has_ends_fd;
    int ends_fd;
};

void targets_attach(struct targets *targets, const pid_list *pids);
void targets_deinit(struct targets *targets);

/* Both note the processes that have ended, and emit how if `assembler` is not NULL. */
struct error *targets_check_command(struct targets *targets, struct assembler *assembler) MUST_USE;
struct error *targets_check_attached(struct targets *targets, struct assembler *assembler) MUST_USE;

/* Readable when targets_check_attached() has something to note; -1 if only calling it tells. */
int targets_fd(const struct targets *targets);

/* Never true if there are none, as for the whole machine. */
bool targets_have_ended(const struct targets *targets);

void targets_signal_command(struct targets *targets, int signal);

/* Brings `command_queued_ns` up to date: how long its first thread wanted a CPU and had none. */
void targets_read_queued_time(struct targets *targets);

#endif
