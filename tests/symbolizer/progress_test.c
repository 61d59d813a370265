/* The progress of many modules as one task. */
#include "symbolizer/progress.h"
#include "tests/support/shell.h"

static size_t last_done, endings;

static void note_progress(struct notifier *self, const char *task, size_t done, size_t total)
{
    (void)self, (void)task;
    cr_assert(done >= last_done && total == 300);
    last_done = done;
    endings += done == total;
}

Test(progress, parts_advance_one_task_that_ends_once)
{
    struct notifier outer = {.progress = note_progress};
    struct progress progress;
    progress_init(&progress, &outer);
    progress_begin(&progress, 300);
    for (size_t part = 100; part <= 200; part += 100) {
        progress_next_part(&progress, part);
        for (size_t done = 0; done <= 7; done++)
            notify_progress(&progress.notifier, "module", done, 7);
    }
    cr_assert_eq(endings, 0);
    progress_next_part(&progress, 0);
    cr_assert_eq(endings, 1);
}
