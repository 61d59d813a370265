/* What exactly the routes ask of the kernel on real PMUs, and what they tell the user there. */
#include "base/buffer.h"
#include "kernel-shim/linux/perf/registers.h"
#include "sampler/perf/source.h"
#include "sampler/signal/plan.h"
#include "tests/sampler/machines/model.h"
#include "tests/support/shell.h"

#define BOTH(line) "CPU 0: " line "\nCPU 1: " line "\n"

static struct buffer said;

static void note(struct notifier *self, const char *text)
{
    (void)self;
    buffer_format(&said, "%s\n", text);
}

/* Frees the error. The text lives until the next call. */
static const char *message_of(struct error *error)
{
    static char message[1024];
    snprintf(message, sizeof message, "%s", error->message);
    error_free(error);
    return message;
}

/* Returns what was opened, or the message of the error. */
static const char *opened_for(enum model model, const char *events, bool data_addresses)
{
    struct route_request request = {.events = events,
                                    .event_source = become(model),
                                    .frequency_hz = 999,
                                    .data_addresses = data_addresses,
                                    .stack_bytes = 8192,
                                    .buffer_bytes = 64 << 10,
                                    .program = "/bin/true",
                                    .notifier = &(struct notifier){.notice = note}};
    struct perf_plan plan;
    struct perf_source source = {0};
    said.size = 0;
    forget_opened_events();
    struct error *error = perf_plan_init(&plan, &request);
    if (!error)
        error = perf_source_start(&source, &plan, &(struct route_start){0});
    perf_source_deinit(&source);
    perf_plan_deinit(&plan);
    return error ? message_of(error) : opened_events();
}

Test(real_pmus, the_default_is_plain_cycles_in_every_bit)
{
    const enum model models[] = {SKYLAKE, SAPPHIRE_RAPIDS, ZEN, GRAVITON};
    for (size_t i = 0; i < COUNT_OF(models); i++) {
        opened_for(models[i], NULL, false);
        struct perf_event_attr expected = {
            .size = sizeof expected,
            .type = PERF_TYPE_HARDWARE,
            .config = PERF_COUNT_HW_CPU_CYCLES,
            .freq = 1,
            .sample_freq = 999,
            .sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
                           PERF_SAMPLE_TIME | PERF_SAMPLE_PERIOD | PERF_SAMPLE_CALLCHAIN |
                           PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
            .read_format = perf_attr_dummy().read_format,
            .disabled = 1,
            .inherit = 1,
            .enable_on_exec = 1,
            .exclude_guest = 1,
            .exclude_callchain_user = 1,
            .sample_id_all = 1,
            .use_clockid = 1,
            .clockid = CLOCK_MONOTONIC,
            .sample_regs_user = perf_registers.mask,
            .sample_stack_user = 8192,
        };
        cr_assert_arr_eq(first_opened(), &expected, sizeof expected, "model %zu: %s", i,
                         opened_events());
    }
}

static const struct {
    enum model model;
    const char *events;
    bool data_addresses;
    const char *opened;
} cases[] = {
    {SKYLAKE, "cache-misses", false, BOTH("type 0 config 0x3/0 precise 0 host registers")},
    {SKYLAKE, "cache-misses", true, BOTH("type 0 config 0x3/0 precise 0 host registers")},
    {SKYLAKE, "cycles:pp", false, BOTH("type 0 config 0/0 precise 2 host registers chain")},
    {SKYLAKE, "cycles:P", false, BOTH("type 0 config 0/0 precise 3 host registers chain")},
    {SKYLAKE, "mem-loads", true,
     BOTH("type 4 config 0x1cd/3 precise 2 host address registers chain")},
    {SKYLAKE, "r20d1", false, BOTH("type 4 config 0x20d1/0 precise 0 host registers")},
    {SKYLAKE, "r20d1", true, BOTH("type 4 config 0x20d1/0 precise 2 host address registers chain")},
    {SKYLAKE, "L1-dcache-stores", true,
     BOTH("type 3 config 0x100/0 precise 2 host address registers chain")},

    {SAPPHIRE_RAPIDS, "{cycles,cache-misses}", false,
     "CPU 0: type 0 config 0/0 precise 0 host registers\n"
     "CPU 0: type 0 config 0x3/0 precise 0 host registers\n"
     "CPU 1: type 0 config 0/0 precise 0 host registers\n"
     "CPU 1: type 0 config 0x3/0 precise 0 host registers\n"},
    {SAPPHIRE_RAPIDS, "{cycles,branches}:P", false,
     "CPU 0: type 0 config 0/0 precise 2 host chain\n"
     "CPU 0: type 0 config 0x4/0 precise 2 host chain\n"
     "CPU 1: type 0 config 0/0 precise 2 host chain\n"
     "CPU 1: type 0 config 0x4/0 precise 2 host chain\n"},
    {SAPPHIRE_RAPIDS, "cycles:uP", false, BOTH("type 0 config 0/0 precise 3 user host chain")},
    {SAPPHIRE_RAPIDS, "mem-loads", true,
     BOTH("type 4 config 0x1cd/3 precise 2 host address chain")},

    {ALDER_LAKE, NULL, false,
     "CPU 0: type 0 config 0x400000000/0 precise 0 host registers\n"
     "CPU 1: type 0 config 0xa00000000/0 precise 0 host registers\n"},
    {ALDER_LAKE, "mem-loads", true,
     "CPU 0: type 4 config 0x1cd/3 precise 2 host address chain\n"
     "CPU 1: type 10 config 0x5d0/3 precise 2 host address chain\n"},

    {ZEN, "cache-misses", true, BOTH("type 0 config 0x3/0 precise 0 host registers")},
    {ZEN, "cache-misses:P", false, BOTH("type 0 config 0x3/0 precise 0 host registers")},
    {ZEN, "cycles:P", false, BOTH("type 0 config 0/0 precise 2 registers chain")},
    {ZEN, "cycles:p", true, BOTH("type 0 config 0/0 precise 1 address registers chain")},

    {GRAVITON, "cache-misses", true, BOTH("type 0 config 0x3/0 precise 0 host registers")},
    {GRAVITON, "cycles:P", false, BOTH("type 0 config 0/0 precise 0 host registers")},
    {GRAVITON, "cycles:p", false,
     "cannot sample cycles:p: the PMU cannot sample it that precisely"},

    {BIG_LITTLE, "cache-misses", false,
     "CPU 0: type 0 config 0x900000003/0 precise 0 host registers\n"
     "CPU 1: type 0 config 0x800000003/0 precise 0 host registers\n"},
    {BIG_LITTLE_6_1, "cache-misses", false, BOTH("type 0 config 0x3/0 precise 0 host registers")},
};

Test(real_pmus, precision_is_used_only_when_asked_for_or_for_an_address)
{
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *opened = opened_for(cases[i].model, cases[i].events, cases[i].data_addresses);
        cr_expect_str_eq(opened, cases[i].opened, "case %zu gave:\n%s", i, opened);
    }
}

static const char *said_for(enum model model, const char *events, bool data_addresses)
{
    opened_for(model, events, data_addresses);
    return buffer_text(&said);
}

Test(real_pmus, the_user_is_told_what_cache_misses_means_and_what_will_not_work)
{
    assert_contains(said_for(SKYLAKE, "cache-misses", false), "last-level cache");
    assert_contains(said_for(ZEN, "cache-misses:u", false), "misses in the L2");
    assert_contains(said_for(BIG_LITTLE, "cache-misses", false), "misses in the L1");
    assert_contains(said_for(SKYLAKE, "cache-misses:pp", false), "very likely never samples");
    assert_lacks(said_for(SAPPHIRE_RAPIDS, "cache-misses:pp", false), "never samples");
    assert_contains(said_for(SKYLAKE, "cache-misses", true), "-e mem-loads");
    assert_contains(said_for(ZEN, "cache-misses", true), "-e cycles:p");
    assert_contains(said_for(GRAVITON, "cycles", true), "-d will record nothing");
    cr_assert_str_empty(said_for(SKYLAKE, "cycles,mem-loads", true));
    cr_assert_str_empty(said_for(GRAVITON, "page-faults", true));
}

static const char *signal_counters(enum model model, const char *events)
{
    struct signal_plan plan;
    struct error *error = signal_plan_init(
        &plan, &(struct signal_request){events, .frequency_hz = 999, .source = become(model)});
    said.size = 0;
    for (uint32_t i = 0; !error && i < plan.triggers.counter_count; i++)
        buffer_append_text(&said, describe_attr(&plan.triggers.counters[i].attr));
    signal_plan_deinit(&plan);
    return error ? message_of(error) : buffer_text(&said);
}

/* A thread's counter is opened for all CPUs at once, so its attribute alone must name the cluster.
 */
Test(real_pmus, the_signal_route_counts_each_cluster_once)
{
    cr_assert_str_eq(signal_counters(BIG_LITTLE, "cycles"),
                     "type 0 config 0x800000000/0 precise 0 user host\n"
                     "type 0 config 0x900000000/0 precise 0 user host\n");
    cr_assert_str_eq(signal_counters(BIG_LITTLE_6_1, "cycles"),
                     "type 8 config 0x11/0 precise 0 user host\n"
                     "type 9 config 0x11/0 precise 0 user host\n");
    assert_contains(signal_counters(BIG_LITTLE_6_1, "dTLB-load-misses"), "both kinds of core");
    cr_assert_str_eq(signal_counters(SKYLAKE, "cycles:P"),
                     "type 0 config 0/0 precise 0 user host\n");
}

Test(real_pmus, the_default_rate_follows_the_kernels_limit_down)
{
    const struct event_source *source = become(SKYLAKE);
    shell_ok("mkdir -p proc/sys/kernel; echo 750 >proc/sys/kernel/perf_event_max_sample_rate");
    cr_assert_eq(event_default_frequency(source), 750);
    shell_ok("echo 100000 >proc/sys/kernel/perf_event_max_sample_rate");
    cr_assert_eq(event_default_frequency(source), 999);
}

static void assert_explained(const struct event_description *event, struct perf_reading reading,
                             const char *part)
{
    char *cause = perf_explain_silence(event, EVENT_HARDWARE, reading, 1);
    assert_contains(cause, part);
    free(cause);
}

Test(real_pmus, a_counter_that_gave_no_samples_is_named_as_the_cause)
{
    struct event_description event = {.name = "cycles", .frequency_hz = 999, .precision = 2};
    struct perf_reading never_ran = {.enabled_ns = 9}, ran = {.enabled_ns = 9, .running_ns = 9};
    assert_explained(&event, never_ran, "never got a counter");
    assert_explained(&event, ran, "it never counted");
    ran.count = 1000000;
    assert_explained(&event, ran, "leave out :p");
    event.period = ran.count + 1;
    cr_assert_null(perf_explain_silence(&event, EVENT_HARDWARE, ran, 1));

    require(HAS_PERF_EVENTS);
    const char *closing = shell("microshot record --via perf -e emulation-faults -- true").err;
    assert_contains(closing, "emulation-faults never occurred");
    assert_lacks(closing, "record for longer");
}
