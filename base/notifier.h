/* How code that may not print tells the user something that is not a failure. */
#ifndef BASE_NOTIFIER_H
#define BASE_NOTIFIER_H

#include <stddef.h>

#include "base/macros.h"

/* Embed it to keep state. Both members may be called from any thread. */
struct notifier {
    void (*notice)(struct notifier *self, const char *text);
    /* Optional. Called often; `done == total` ends the task. */
    void (*progress)(struct notifier *self, const char *task, size_t done, size_t total);
};

/* `notifier` may be NULL. A line of the text that begins with two spaces is the way out. */
void notify(struct notifier *notifier, const char *format, ...) PRINTF_LIKE(2, 3);
void notify_progress(struct notifier *notifier, const char *task, size_t done, size_t total);

#endif
