/* Lists of CPUs as the kernel and users write them: "0-3,8". */
#ifndef KERNEL_SHIM_LINUX_EVENTS_CPUS_H
#define KERNEL_SHIM_LINUX_EVENTS_CPUS_H

#include "kernel-shim/linux/events/event.h"

#define CPU_LIST_LIMIT 65536

/* In rising order, each once. Released with VEC_FREE or AUTO_VEC. */
typedef VEC(int) cpu_list;

struct error *cpu_list_parse(const char *text, cpu_list *cpus) MUST_USE;

/* The CPUs that are online; with `wanted`, those that it lists, which must all be online. */
struct error *cpu_list_online(const char *wanted, const struct event_source *source,
                              cpu_list *cpus) MUST_USE;

bool cpu_list_text_contains(const char *text, int cpu);

#endif
