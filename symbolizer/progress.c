/* Shows the tasks of many modules as one. */
#include "symbolizer/progress.h"

static void pass_notice(struct notifier *self, const char *text)
{
    notify(CONTAINER_OF(self, struct progress, notifier)->outer, "%s", text);
}

static void pass_progress(struct notifier *self, const char *task, size_t done, size_t total)
{
    const struct progress *progress = CONTAINER_OF(self, struct progress, notifier);
    if (progress->part && total) {
        done = progress->done + (progress->part - 1) * done / total;
        total = progress->total;
    }
    notify_progress(progress->outer, task, done, total);
}

void progress_init(struct progress *progress, struct notifier *outer)
{
    *progress = (struct progress){{pass_notice, pass_progress}, .outer = outer};
}

void progress_begin(struct progress *progress, size_t total)
{
    progress->done = progress->part = 0;
    progress->total = total;
}

void progress_next_part(struct progress *progress, size_t part)
{
    progress->done += progress->part;
    progress->part = part;
    notify_progress(progress->outer, "naming addresses", progress->done, progress->total);
}
