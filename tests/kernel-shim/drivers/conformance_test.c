/* What every driver must do, on its model. */
#include "tests/kernel-shim/drivers/rig.h"
#include "tests/support/random.h"

enum {
    STEPS = 3000,
    SEEDS = 3,
    HOME = 0,
};

/* The first two events are sampled, and a third is only counted. */
static struct trial {
    uint64_t seed, period, longest_step;
    uint64_t happened[MODEL_CPUS][FAMILY_EVENTS]; /* while it was to be counted */
    uint64_t last_total[FAMILY_EVENTS];
} trial;

static uint64_t below(uint64_t bound)
{
    return random_below(&trial.seed, bound);
}

enum audience {
    NOBODY,
    ONLY_SHARED,
    EVERYONE,
};

/* Half the time all events come in equal numbers, so that counters overflow together. */
static void let_events_happen(enum audience counted_by)
{
    uint64_t equal = below(2) ? 1 + below(trial.longest_step) : 0;
    for (unsigned i = 0; i < rig.config.event_count; i++) {
        const struct family_event *event = &rig.family->events[i];
        struct signal signal = event->signal;
        signal.kernel = below(2);
        signal.source = event->sources ? (uint8_t)below(event->sources) : 0;
        uint64_t count = equal ? equal : 1 + below(trial.longest_step);
        rig_happen(signal, count);
        if (counted_by == EVERYONE || (counted_by == ONLY_SHARED && event->sources))
            trial.happened[event->sources ? HOME : world.cpu][i] += count;
    }
}

static void serve_here_and_at_home(void)
{
    unsigned here = world.cpu;
    rig_serve();
    world.cpu = HOME;
    rig_serve();
    world.cpu = here;
}

static void suspend(enum mshot_pmu_absence absence)
{
    mshot_pmu_suspend(&rig.pmu, absence);
    /* An NMI that was on its way still arrives. */
    const struct model *model = rig.family->model;
    while (model->take_interrupt && model->take_interrupt())
        assert_count(mshot_pmu_interrupt(&rig.pmu, &rig.where), true);
}

static void resume(void)
{
    assert_count(mshot_pmu_resume(&rig.pmu), MSHOT_PMU_OK);
}

static void idle(void)
{
    suspend(MSHOT_PMU_IDLE);
    let_events_happen(ONLY_SHARED);
    rig.family->model->power_on(false);
    resume();
}

static void sleep_and_wake(void)
{
    for (world.cpu = 0; world.cpu < MODEL_CPUS; world.cpu++)
        if (!rig.down[world.cpu])
            suspend(MSHOT_PMU_OFF);
    for (world.cpu = 0; world.cpu < MODEL_CPUS; world.cpu++)
        rig.family->model->power_on(true);
    for (world.cpu = 0; world.cpu < MODEL_CPUS; world.cpu++)
        if (!rig.down[world.cpu])
            resume();
}

static void plug_or_unplug(void)
{
    world.cpu = 1;
    rig.down[1] = !rig.down[1];
    if (rig.down[1]) {
        suspend(MSHOT_PMU_OFF);
        rig.family->model->power_on(false);
    } else {
        resume();
    }
}

static void stop_and_start(void)
{
    unsigned here = world.cpu;
    rig_stop();
    world.cpu = here;
    rig_serve();
    let_events_happen(NOBODY);
    assert_count(mshot_pmu_start(&rig.pmu), MSHOT_PMU_OK);
}

static void deliver_nmi(void)
{
    if (rig.family->model->take_interrupt())
        assert_count(mshot_pmu_interrupt(&rig.pmu, &rig.where), true);
}

static void check_totals(void)
{
    for (unsigned i = 0; i < rig.config.event_count; i++) {
        uint64_t total = rig_total(i);
        assert_count(total, trial.happened[0][i] + trial.happened[1][i]);
        assert_count(total >= trial.last_total[i], true);
        trial.last_total[i] = total;
    }
}

/* Each comes while an overflow may be waiting for its handler. */
static void disturb(void)
{
    switch (below(6)) {
    case 0:
        idle();
        break;
    case 1:
        sleep_and_wake();
        break;
    case 2:
        plug_or_unplug();
        break;
    case 3:
        stop_and_start();
        break;
    case 4:
        if (rig.family->model == &x86_chip_model)
            world.during_access = deliver_nmi;
        assert_count(rig_read(0).total, trial.happened[world.cpu][0]);
        world.during_access = NULL;
        break;
    default:
        check_totals();
    }
}

static void run_every_cpu(void)
{
    for (unsigned cpu = 0; cpu < MODEL_CPUS; cpu++) {
        world.cpu = cpu;
        if (rig.down[cpu])
            continue;
        let_events_happen(EVERYONE);
        serve_here_and_at_home();
    }
}

static void check_samples(unsigned event, uint64_t jitter)
{
    const struct tally *tally = &rig.tallies[world.cpu][event];
    uint64_t happened = trial.happened[world.cpu][event];
    struct mshot_pmu_reading reading = rig_read(event);
    assert_count(reading.total, happened);
    assert_count(tally->weight + reading.remainder, happened);
    if (!rig.events[event].period || !happened) {
        assert_count(tally->samples, 0);
        return;
    }
    assert_count(reading.timer_paced, !rig.family->interrupts);
    assert_count(tally->samples > 0, true);
    if (!rig.family->interrupts) {
        assert_count(reading.remainder, 0);
    } else if (jitter) {
        assert_count(tally->lightest >= trial.period - jitter && tally->lightest < trial.period,
                     true);
        assert_count(tally->heaviest <= trial.period + jitter && tally->heaviest > trial.period,
                     true);
    } else {
        assert_count(tally->samples, happened / trial.period);
        assert_count(tally->heaviest, trial.period);
    }
}

static void run_trial(const struct family *family, uint64_t period, uint64_t longest_step,
                      uint32_t jitter)
{
    trial = (struct trial){.seed = trial.seed + 1, .period = period, .longest_step = longest_step};
    rig_build(family);
    for (unsigned i = 0; i < FAMILY_EVENTS && family->events[i].name; i++) {
        bool sampled = i < 2;
        rig_add(family->events[i].name, !sampled             ? 0
                                        : family->interrupts ? period
                                                             : 1)
            ->jitter = sampled ? jitter : 0;
    }
    rig.down[1] = below(2); /* it may first come up after the start */
    rig_start();

    for (unsigned step = 0; step < STEPS; step++) {
        if (below(8) == 0) {
            world.cpu = rig.down[1] ? 0 : (unsigned)below(MODEL_CPUS);
            let_events_happen(EVERYONE);
            disturb();
        }
        run_every_cpu();
    }
    if (rig.down[1])
        plug_or_unplug();
    run_every_cpu();
    rig_stop();
    check_totals();
    for (world.cpu = 0; world.cpu < MODEL_CPUS; world.cpu++)
        for (unsigned i = 0; i < rig.config.event_count; i++)
            check_samples(i, jitter);
}

static void counts_and_samples_exactly(const struct family *family)
{
    /* Three steps may pass before a handler runs, and must fit in half a counter. */
    uint64_t longest_step = BIT(MIN_OF(family->bits - 3, 50));
    for (int i = 0; i < SEEDS; i++) {
        run_trial(family, 1009, 250, 0);
        run_trial(family, 24 * longest_step + 7, longest_step, 0); /* three times round */
    }
    if (family->interrupts)
        run_trial(family, 1000, 150, 300);
}

static void periods_end_on_the_exact_event(const struct family *family)
{
    for (uint64_t period = 1; family->interrupts && period < 300; period += 149) {
        rig_build(family);
        rig_add(family->events[0].name, period);
        rig_start();
        for (uint64_t events = 1; events <= 3 * period; events++) {
            rig_run(family->events[0].signal, 1);
            assert_count(rig.tallies[0][0].samples, events / period);
        }
        /* A handler that is whole periods late has one PC for them all. */
        rig_run(family->events[0].signal, 5 * period);
        assert_count(rig.last_sample.weight, 5 * period);
    }
}

static void zeroing_begins_totals_and_periods_anew(const struct family *family)
{
    rig_build(family);
    rig_add(family->events[0].name, 100);
    rig_start();
    struct signal signal = family->events[0].signal;
    rig_run(signal, 70);
    assert_count(mshot_pmu_zero(&rig.pmu), MSHOT_PMU_OK);
    assert_count(rig_total(0), 0);
    rig_run(signal, 99);
    assert_count(rig.tallies[0][0].samples, 0);
    rig_run(signal, 1);
    assert_count(rig.tallies[0][0].weight, 100);
    assert_count(rig_total(0), 100);
}

static void declines_other_interrupts(const struct family *family)
{
    rig_build(family);
    rig_add(family->events[0].name, 100);
    rig_start();
    rig_run(family->events[0].signal, 150);
    uint64_t writes = world.writes;
    cr_assert_not(mshot_pmu_interrupt(&rig.pmu, &rig.where), "%s", family->label);
    assert_count(world.writes, writes);
    rig_stop();
    cr_assert_not(mshot_pmu_interrupt(&rig.pmu, &rig.where), "%s", family->label);
}

#define CONFORMANCE(label)                                                                         \
    Test(conformance, label##_counts_and_samples_exactly)                                          \
    {                                                                                              \
        periods_end_on_the_exact_event(&label##_family);                                           \
        counts_and_samples_exactly(&label##_family);                                               \
        declines_other_interrupts(&label##_family);                                                \
    }

EACH_FAMILY(CONFORMANCE)

Test(conformance, zeroing_begins_totals_and_periods_anew)
{
#define ZERO(label) zeroing_begins_totals_and_periods_anew(&label##_family);
    EACH_FAMILY(ZERO)
}
