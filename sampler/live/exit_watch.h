/* Learns when and how a process that is not our child ends, without disturbing it. */
#ifndef SAMPLER_LIVE_EXIT_WATCH_H
#define SAMPLER_LIVE_EXIT_WATCH_H

#include "sampler/live/procfs.h"

struct exit_watch {
    pid_t pid;
    int pidfd; /* -1 before Linux 5.3 */
};

void exit_watch_init(struct exit_watch *watch, pid_t pid);
void exit_watch_deinit(struct exit_watch *watch);

bool exit_watch_has_ended(const struct exit_watch *watch);

/* The status as waitpid() gives it, of a process that has ended. Before Linux 6.15 it is known
 * only until the parent has collected it. */
bool exit_watch_status(const struct exit_watch *watch, int *wait_status);

#endif
