/* Finds a cgroup by the name that people know it by, and reads its files. */
#ifndef SAMPLER_LIVE_CGROUPS_H
#define SAMPLER_LIVE_CGROUPS_H

#include "sampler/assembler/target.h"

/* The folder where the hierarchy that perf events follow is mounted, for the caller to free. */
struct error *cgroups_find_mount(char **mount) MUST_USE;

/* `name` is a folder below `mount`, with or without that part; or the last part of one, where
 * ".service" may be left out; or 12 or more digits of a container's ID. The caller frees `folder`.
 */
struct error *cgroups_find(const char *mount, const char *name, char **folder) MUST_USE;

/* Appends the processes of a cgroup and of those below it. */
void cgroups_list_processes(const char *folder, pid_list *pids);

/* Its CPU time since it was made; 0 under cgroup v1. */
uint64_t cgroups_used_ns(const char *folder);

#endif
