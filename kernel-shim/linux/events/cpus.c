/* Lists of CPUs as the kernel and users write them. */
#include "kernel-shim/linux/events/cpus.h"

#include <ctype.h>

#include "base/cleanup.h"
#include "kernel-shim/linux/events/machine.h"

static bool take_cpu(const char **text, int *cpu)
{
    if (!isdigit((unsigned char)**text))
        return false;
    char *end;
    unsigned long value = strtoul(*text, &end, 10);
    *text = end;
    *cpu = (int)value;
    return value < CPU_LIST_LIMIT;
}

/* Takes "3" or "0-7", and the comma after it. */
static bool take_range(const char **text, int *first, int *last)
{
    if (!take_cpu(text, first))
        return false;
    *last = *first;
    if (**text == '-' && (++*text, !take_cpu(text, last)))
        return false;
    if (**text == ',')
        return *++*text && *first <= *last;
    return !**text && *first <= *last;
}

struct error *cpu_list_parse(const char *text, cpu_list *cpus)
{
    /* For each CPU, one past the end of the longest range that begins there. */
    AUTO_VEC VEC(int) ends = {0};
    const char *at = text;
    do {
        int first, last;
        if (!take_range(&at, &first, &last))
            return error_hint(error_usage("'%s' is not a list of CPUs", text),
                              "write it as 0,2 or 0-3");
        while (ends.count <= (size_t)last)
            VEC_PUSH(&ends, 0);
        ends.items[first] = MAX_OF(ends.items[first], last + 1);
    } while (*at);
    for (int cpu = 0, end = 0; (size_t)cpu < ends.count; cpu++) {
        end = MAX_OF(end, ends.items[cpu]);
        if (cpu < end)
            VEC_PUSH(cpus, cpu);
    }
    return NULL;
}

bool cpu_list_text_contains(const char *text, int cpu)
{
    for (int first, last; take_range(&text, &first, &last);)
        if (first <= cpu && cpu <= last)
            return true;
    return false;
}

struct error *cpu_list_online(const char *wanted, const struct event_source *source, cpu_list *cpus)
{
    AUTO_FREE char *online = machine_read("%s/devices/system/cpu/online", machine_sysfs(source));
    if (!online)
        online = alloc_format("0-%ld", sysconf(_SC_NPROCESSORS_CONF) - 1);
    TRY(cpu_list_parse(wanted ? wanted : online, cpus));
    VEC_FOREACH(cpu, cpus)
        if (!cpu_list_text_contains(online, *cpu))
            return error_hint(error_new("CPU %d is not online", *cpu), "these are: %s", online);
    return NULL;
}
