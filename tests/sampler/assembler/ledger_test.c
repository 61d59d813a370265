/* How the time that has no sample is shared out among its causes. */
#include "sampler/assembler/ledger.h"

#include <criterion/criterion.h>

#include "base/units.h"

#define MS NS_PER_MS

static struct event_description event;
static struct ledger ledger;

static void begin(uint32_t flags, unsigned samples)
{
    event =
        (struct event_description){"cpu-clock", .period = MS, .flags = MSHOT_EVENT_IS_TIME | flags};
    ledger_init(&ledger, &(struct ring_options){.events = &event, .event_count = 1});
    while (samples--)
        ledger_enter_sample(&ledger, 0, MS);
}

static struct balance settle(struct source_gaps gaps, struct source_usage usage, uint64_t lost)
{
    ledger_enter_gaps(&ledger, &gaps);
    ledger_enter_usage(&ledger, &usage);
    return ledger_balance(&ledger, &(struct source_losses){.samples = lost});
}

Test(ledger, no_cause_gets_more_than_it_can_explain)
{
    begin(0, 500);
    struct balance balance =
        settle((struct source_gaps){.counted = 900 * MS, .unfinished_periods = 100},
               (struct source_usage){1000 * MS, 700 * MS, 300 * MS}, 50);
    cr_assert_eq(balance_unsampled(&balance), 500 * MS);
    cr_assert_eq(balance.causes[MSHOT_UNSAMPLED_SKIPPED], 50 * MS);
    cr_assert_eq(balance.causes[MSHOT_UNSAMPLED_BRIEF_THREADS], 100 * MS);
    cr_assert_eq(balance.causes[MSHOT_UNSAMPLED_UNFOLLOWED], 100 * MS);
    cr_assert_eq(balance.causes[MSHOT_UNSAMPLED_KERNEL], 0);
}

Test(ledger, the_kernel_does_not_hide_a_program_without_samples)
{
    begin(MSHOT_EVENT_NO_KERNEL, 200);
    struct balance balance =
        settle((struct source_gaps){.misses_programs = true, .unfinished_periods = 1000},
               (struct source_usage){1000 * MS, 900 * MS, 100 * MS}, 0);
    cr_assert_eq(balance.causes[MSHOT_UNSAMPLED_KERNEL], 100 * MS);
    cr_assert_eq(balance.causes[MSHOT_UNSAMPLED_NO_LIBRARY], 700 * MS);
}

Test(ledger, a_pause_takes_its_part_of_the_kernels_time_with_it)
{
    begin(MSHOT_EVENT_NO_KERNEL, 200);
    struct balance balance = settle((struct source_gaps){.paused = 600 * MS},
                                    (struct source_usage){1000 * MS, 800 * MS, 200 * MS}, 0);
    cr_assert_eq(balance.used, 250 * MS);
    cr_assert_eq(balance.causes[MSHOT_UNSAMPLED_KERNEL], 50 * MS);
}

Test(ledger, samples_after_a_report_do_not_change_what_was_missing)
{
    begin(0, 100);
    settle((struct source_gaps){0}, (struct source_usage){.cpu_ns = 150 * MS}, 0);
    ledger_enter_sample(&ledger, 0, 80 * MS);
    struct balance balance = ledger_balance(&ledger, &(struct source_losses){0});
    cr_assert_eq(balance_unsampled(&balance), 50 * MS);
}

Test(ledger, attached_processes_tell_of_time_that_the_events_did_not_count)
{
    begin(0, 520);
    ledger_enter_process(&ledger, 1, "one", 440 * MS, 260 * MS);
    ledger_enter_process(&ledger, 2, "other", 430 * MS, 260 * MS);
    struct balance balance =
        settle((struct source_gaps){.counted = 550 * MS}, (struct source_usage){0}, 0);
    cr_assert_eq(balance.used, 870 * MS);
    cr_assert_eq(balance_unsampled(&balance), 350 * MS);
}

Test(ledger, a_clock_of_the_kernel_alone_has_no_balance)
{
    begin(MSHOT_EVENT_NO_USER, 10);
    struct balance balance = settle((struct source_gaps){.counted = 900 * MS},
                                    (struct source_usage){1000 * MS, 990 * MS, 10 * MS}, 0);
    cr_assert_eq(balance.used, 0);
}

Test(ledger, keeps_the_processes_that_lack_the_most)
{
    begin(0, 0);
    for (pid_t pid = 1; pid <= 100; pid++)
        ledger_enter_process(&ledger, pid, "tool", 1000 * MS, (uint64_t)(pid * 37 % 100) * MS);
    for (size_t i = 0; i < LEDGER_PROCESSES; i++)
        cr_assert_lt(ledger.processes[i].entry.balance.sampled, LEDGER_PROCESSES * MS);
}
