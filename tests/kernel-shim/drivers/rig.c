/* A host for the shim, on a modelled chip. */
#include "tests/kernel-shim/drivers/rig.h"

#define MOST_INTERRUPTS_IN_A_ROW 4

struct rig rig;

static void audit(void)
{
    if (rig.family->model->audit)
        rig.family->model->audit();
}

static unsigned current_cpu(void)
{
    return world.cpu;
}

static uint32_t read_clock(void)
{
    return rig.clock;
}

static void broadcast(void (*function)(void *), void *argument)
{
    unsigned caller = world.cpu;
    for (world.cpu = 0; world.cpu < rig.config.cpu_count; world.cpu++) {
        if (rig.down[world.cpu])
            continue;
        function(argument);
        audit();
    }
    world.cpu = caller;
}

static void on_sample(const struct mshot_pmu_sample *sample)
{
    assert_count(sample->cpu, world.cpu);
    assert_count(sample->where == &rig.where, true);
    struct tally *tally = &rig.tallies[sample->cpu][sample->event];
    tally->lightest = tally->samples++ ? MIN_OF(tally->lightest, sample->weight) : sample->weight;
    tally->heaviest = MAX_OF(tally->heaviest, sample->weight);
    tally->weight += sample->weight;
    rig.last_sample = *sample;
    rig.clock += rig.sample_ticks;
    if (rig.on_sample)
        rig.on_sample(sample);
}

void rig_build(const struct family *family)
{
    world = (struct model_world){family->variant, family->quirks, .seed = world.seed + 1};
    rig = (struct rig){
        .family = family,
        .clock = UINT32_MAX - 5000,
        .step_ticks = 1000,
        .sample_ticks = 1,
        .config = {.driver = family->driver,
                   .board = family->board,
                   .events = rig.events,
                   .cpus = rig.cpus,
                   .cpu_count = MODEL_CPUS,
                   .on_sample = on_sample,
                   .clock = read_clock,
                   .current_cpu = current_cpu,
                   .broadcast = broadcast},
    };
    rig.config.board.access = &family->model->access;
    for (world.cpu = MODEL_CPUS; world.cpu--;)
        family->model->power_on(true);
    world.cpu = 0;
}

struct mshot_pmu_event *rig_add(const char *text, uint64_t period)
{
    struct mshot_pmu_event *event = &rig.events[rig.config.event_count++];
    if (mshot_pmu_parse_event(rig.family->names, text, event))
        cr_assert_fail("%s has no event %s", rig.family->label, text);
    event->period = period;
    return event;
}

enum mshot_pmu_status rig_try_start(void)
{
    enum mshot_pmu_status status = mshot_pmu_init(&rig.pmu, &rig.config);
    assert_count(world.writes, 0);
    return status ? status : mshot_pmu_start(&rig.pmu);
}

void rig_start(void)
{
    enum mshot_pmu_status status = rig_try_start();
    if (status)
        cr_assert_fail("%s, code %#x: %s", rig.family->label, rig.events[0].code,
                       mshot_pmu_status_text(status));
}

void rig_start_counting(const struct family *family, const char *first, const char *second)
{
    rig_build(family);
    rig_add(first, 0);
    if (second)
        rig_add(second, 0);
    rig_start();
}

void rig_assert_refused(enum mshot_pmu_status expected, const char *what)
{
    enum mshot_pmu_status status = rig_try_start();
    cr_assert_eq(status, expected, "%s, %s: %s", rig.family->label, what,
                 mshot_pmu_status_text(status));
    assert_count(world.writes, 0);
}

void rig_happen(struct signal signal, uint64_t cycles)
{
    rig.where.kernel_mode = signal.kernel;
    rig.clock += rig.step_ticks;
    rig.family->model->happen(signal, cycles);
}

void rig_serve(void)
{
    const struct model *model = rig.family->model;
    for (unsigned count = 0; model->take_interrupt && model->take_interrupt(); count++) {
        assert_count(count < MOST_INTERRUPTS_IN_A_ROW, true);
        assert_count(mshot_pmu_interrupt(&rig.pmu, &rig.where), true);
        audit();
    }
    mshot_pmu_tick(&rig.pmu, &rig.where);
}

void rig_run(struct signal signal, uint64_t cycles)
{
    rig_happen(signal, cycles);
    rig_serve();
}

struct mshot_pmu_reading rig_read(unsigned event)
{
    struct mshot_pmu_reading reading;
    assert_count(mshot_pmu_read(&rig.pmu, event, &reading), MSHOT_PMU_OK);
    audit();
    return reading;
}

uint64_t rig_total(unsigned event)
{
    return mshot_pmu_total(&rig.pmu, event);
}

void rig_stop(void)
{
    mshot_pmu_stop(&rig.pmu);
    for (world.cpu = rig.config.cpu_count; world.cpu--;)
        assert_count(rig.down[world.cpu] || rig.family->model->is_quiet(), true);
    world.cpu = 0;
}
