/* Keeps the events on the cgroup that is at a path, whichever that is now. */
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <sys/epoll.h>
#include <sys/inotify.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "sampler/live/cgroups.h"
#include "sampler/perf/source.h"

static struct error *open_events(struct perf_source *source)
{
    const char *folder = source->plan->request->cgroup;
    AUTO_CLOSE int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0)
        return error_from_errno(errno, "cannot open %s", folder);
    source->cgroup.inode = status.st_ino;
    return perf_streams_add_target(
        &source->streams,
        (struct perf_target){PERF_WHOLE_MACHINE, .is_cgroup = true, .cgroup_fd = fd});
}

/* The watch only makes us prompt: each drain looks at the path, also when its parent is gone. */
static void watch_parent(const struct perf_source *source)
{
    AUTO_FREE char *path = alloc_string(source->plan->request->cgroup);
    inotify_add_watch(source->cgroup.watch_fd, dirname(path), IN_CREATE);
}

struct error *perf_open_cgroup(struct perf_source *source)
{
    struct followed_cgroup *cgroup = &source->cgroup;
    cgroup->watch_fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    cgroup->is_watched = cgroup->watch_fd >= 0;
    if (!cgroup->is_watched ||
        epoll_ctl(source->plan->buffers.epoll_fd, EPOLL_CTL_ADD, cgroup->watch_fd,
                  &(struct epoll_event){.events = EPOLLIN}) != 0)
        return error_from_errno(errno, "cannot watch for a new %s", source->plan->request->cgroup);
    watch_parent(source);
    return open_events(source);
}

struct error *perf_follow_cgroup(struct perf_source *source)
{
    const char *folder = source->plan->request->cgroup;
    for (char news[4096]; read(source->cgroup.watch_fd, news, sizeof news) > 0;)
        continue;
    struct stat status;
    if (stat(folder, &status) != 0 || status.st_ino == source->cgroup.inode)
        return NULL;

    watch_parent(source);
    size_t first = source->streams.streams.count;
    for (size_t i = 0; i < first; i++)
        source->streams.streams.items[i].has_ended = true;
    struct error *error = open_events(source);
    if (error && (stat(folder, &status) != 0 ||
                  status.st_ino != source->cgroup.inode)) { /* it is gone again */
        error_free(error);
        return NULL;
    }
    TRY(error);
    if (source->is_enabled)
        source->losses.late_ns += cgroups_used_ns(folder);
    TRY(perf_start_added_streams(source, first));
    return source->is_enabled ? perf_load_targets(source) : NULL;
}
