/* How code that may not print tells the user something that is not a failure. */
#include "base/notifier.h"

#include "base/alloc.h"
#include "base/cleanup.h"

void notify(struct notifier *notifier, const char *format, ...)
{
    if (!notifier)
        return;
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = alloc_vformat(format, arguments);
    va_end(arguments);
    notifier->notice(notifier, text);
}

void notify_progress(struct notifier *notifier, const char *task, size_t done, size_t total)
{
    if (notifier && notifier->progress)
        notifier->progress(notifier, task, done, total);
}
