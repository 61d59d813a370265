/* Event names. They are only parsed, never opened. */
#include "base/alloc.h"
#include "kernel-shim/linux/events/event.h"
#include "tests/fuzz/target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *text = alloc_copy(data, size);
    AUTO_EVENT_LIST struct event_list list = {0};
    succeeded(event_list_parse(&list, text, NULL));
    return 0;
}
