/* Event names. They are only parsed, never opened. */
#include "base/alloc.h"
#include "kernel-shim/linux/events/event.h"
#include "tests/fuzz/target.h"

/* run.sh makes this tracefs. Each unknown name would read the machine's thousands of tracepoints.
 */
static const struct event_source source = {.tracefs = "../tracefs"};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *text = alloc_copy(data, size);
    AUTO_EVENT_LIST struct event_list list = {0};
    succeeded(event_list_parse(&list, text, &source));
    return 0;
}
