/* What /proc says about running processes. */
#ifndef SAMPLER_LIVE_PROCFS_H
#define SAMPLER_LIVE_PROCFS_H

#include "sampler/assembler/target.h"

bool pid_list_has(const pid_list *pids, pid_t pid);

/* Both append only what is not in the list yet. The text is as "12,34". */
void pid_list_add(pid_list *pids, pid_t pid);
struct error *pid_list_parse(const char *text, pid_list *pids) MUST_USE;

/* Both append. A process that is gone is an error that says so, with errnum ESRCH. */
struct error *procfs_list_threads(pid_t pid, pid_list *tids) MUST_USE;
struct error *procfs_list_processes(pid_list *pids) MUST_USE;

/* Appends the processes that a thread has started and not yet collected. */
void procfs_list_children(pid_t tid, pid_list *children);
void procfs_list_all_children(pid_t pid, pid_list *children); /* of each of its threads */

/* The descriptors that a process has open. */
struct error *procfs_list_descriptors(pid_t pid, pid_list *numbers) MUST_USE;

/* The text of /proc/PID/NAME, for the caller to free; NULL if it cannot be read. */
char *procfs_read(pid_t pid, const char *name);

/* False if the thread is gone. */
bool procfs_thread_name(pid_t pid, pid_t tid, char name[THREAD_NAME_BYTES]);

/* Both are for the caller to free, or NULL if there is none. The words are joined by spaces. The
 * path is that of cgroup v2, or where processes are only in v1 hierarchies, the longest of those.
 */
char *procfs_command_line(pid_t pid);
char *procfs_cgroup(pid_t pid);

/* The last number of a line of /proc/PID/status, such as "Tgid" or "NSpid"; -1 if there is none. */
long procfs_status_number(pid_t pid, const char *field);

/* A number of /proc/PID/stat, by its place in proc(5), from 4 up; or several in a row. */
bool procfs_stat_field(pid_t pid, int field, uint64_t *value);
bool procfs_stat_fields(pid_t pid, int field, uint64_t *values, size_t count);

/* Whether its /tmp is another folder than ours. False if it is gone. */
bool procfs_has_own_tmp(pid_t pid);

struct error *procfs_read_maps(pid_t pid, struct mapping_list *maps) MUST_USE;

/* Raises the limit on open files as far as is permitted, and returns it. A program that is
 * started afterwards would inherit it, so start that first. */
uint64_t raise_open_file_limit(void);

#endif
