/* Events on a hybrid CPU, whose two kinds of core are played by two software events. */
#include "kernel-shim/linux/perf/streams.h"

#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/alloc.h"
#include "tests/support/shell.h"

enum {
    FAULTS = 200
};

static void take_faults_on(int cpu)
{
    cpu_set_t set;
    CPU_ZERO(&set);
    CPU_SET(cpu, &set);
    cr_assert_eq(sched_setaffinity(0, sizeof set, &set), 0);
    for (int i = 0; i < FAULTS; i++) {
        volatile char *page = mmap(NULL, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        *page = 1;
    }
}

Test(perf_streams, each_kind_of_core_gets_its_own_encoding_and_they_count_as_one_event)
{
    cpu_list cpus = {0};
    struct perf_buffer_set buffers = {0};
    cr_assert_null(cpu_list_online(NULL, NULL, &cpus));
    require(HAS_FIRST_TWO_CPUS);
    require(HAS_PERF_EVENTS);
    cr_assert_null(perf_buffer_set_open(&buffers, &cpus, PERF_MIN_BUFFER_BYTES));

    struct event_list list = {0};
    cr_assert_null(event_list_parse(&list, "page-faults:u", NULL));
    struct event *event = &list.events.items[0];
    VEC_PUSH(&event->encodings, event->encodings.items[0]);
    event->encodings.items[1].attr.config = PERF_COUNT_SW_PAGE_FAULTS_MIN;
    for (int kind = 0; kind < 2; kind++) {
        event->encodings.items[kind].pmu = NULL;
        event->encodings.items[kind].cpus = alloc_format("%d", cpus.items[kind]);
    }

    struct perf_streams streams = {
        .events = &list,
        .sampling = &(struct perf_sampling){.period = 1000000, .stack_bytes = 512},
        .buffers = &buffers,
    };
    cr_assert_null(perf_streams_add_target(&streams, (struct perf_target){.id = gettid()}));
    cr_assert_eq(streams.streams.count, cpus.count + 2, "tracking on every CPU, and two events");
    cr_assert_null(perf_streams_enable(&streams, 0));
    take_faults_on(cpus.items[0]);
    take_faults_on(cpus.items[1]);
    cr_assert_float_eq(perf_streams_read(&streams, 0).count, 2.4 * FAULTS, 0.4 * FAULTS);

    perf_streams_deinit(&streams);
    perf_buffer_set_deinit(&buffers);
    event_list_deinit(&list);
    VEC_FREE(&cpus);
}
