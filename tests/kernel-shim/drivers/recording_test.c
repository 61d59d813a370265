/* From each family's counters to a recording that the command reads. */
#include "tests/kernel-shim/drivers/rig.h"
#include "tests/support/device_ring.h"
#include "tests/support/shell.h"

static struct device_firmware firmware;
static struct device_ring ring;

static void record_sample(const struct mshot_pmu_sample *sample)
{
    ring.throttled = sample->throttled;
    device_ring_add(&ring, sample->where->pc, sample->weight, sample->where->kernel_mode);
}

/* Three functions take turns of equal length, and cause 60, 30 and 10% of the events. */
static void ends_in_a_recording(const struct family *family)
{
    enum {
        PERIOD = 10007,
        TURNS = 3600
    };
    static const unsigned shares[DEVICE_FUNCTIONS] = {60, 30, 10};
    static const char *const stacks[] = {"app;reset;first ", "app;reset;second ",
                                         "app;reset;third "};
    firmware = device_firmware_link("board.elf", 0x5111);
    rig_build(family);
    rig.on_sample = record_sample;
    rig_add(family->events[0].name, family->interrupts ? PERIOD : 1);
    rig_start();
    device_ring_init(
        &ring, &firmware,
        (struct event_description){.name = family->events[0].name,
                                   .period = PERIOD,
                                   .flags = rig_read(0).timer_paced ? MSHOT_EVENT_TIMER_PACED : 0});
    for (unsigned turn = 0; turn < (family->interrupts ? TURNS : TURNS / 4); turn++) {
        unsigned share = shares[turn % DEVICE_FUNCTIONS];
        rig.where.pc = firmware.functions[turn % DEVICE_FUNCTIONS];
        rig_run(family->events[0].signal, share * (100 + model_noise() % 60));
    }
    rig_stop();

    write_file("ram.bin", ring.memory, sizeof ring.memory);
    const char *folded =
        shell_ok("microshot recover ram.bin --elf board.elf && microshot fold --weight events");
    assert_count((uint64_t)folded_count(folded, ""), rig_total(0) - rig_read(0).remainder);
    for (unsigned i = 0; i < DEVICE_FUNCTIONS; i++)
        cr_assert_float_eq(100 * folded_count(folded, stacks[i]) / folded_count(folded, ""),
                           shares[i], 3, "%s", folded);
    assert_contains(shell_ok("microshot info --json | jq -c '.events[0].timer_paced'"),
                    family->interrupts ? "false" : "true");
}

#define RECORDING(label)                                                                           \
    Test(conformance, label##_ends_in_a_recording_with_the_right_shares)                           \
    {                                                                                              \
        ends_in_a_recording(&label##_family);                                                      \
    }

EACH_FAMILY(RECORDING)

/* A loop of a million cycles, through which the period would starve a handler of 500 cycles. */
Test(throttle, keeps_the_system_running_and_the_recording_says_so)
{
    enum {
        HANDLER_CYCLES = 500,
        CYCLES = 1000000,
        STEP = 10
    };
    firmware = device_firmware_link("board.elf", 0x5111);
    rig_build(&armv8_family);
    rig.on_sample = record_sample;
    rig.step_ticks = STEP;
    rig.sample_ticks = HANDLER_CYCLES;
    rig.where.pc = firmware.functions[0];
    rig_add("cycles", STEP);
    rig_start();
    device_ring_init(&ring, &firmware,
                     (struct event_description){.name = "cycles", .period = STEP});
    for (unsigned done = 0; done < CYCLES; done += STEP)
        rig_run(armv8_family.events[0].signal, STEP);

    const struct tally *tally = &rig.tallies[0][0];
    cr_assert_lt(tally->samples * HANDLER_CYCLES, CYCLES / 2);
    assert_count(tally->weight + rig_read(0).remainder, CYCLES);
    write_file("ram.bin", ring.memory, sizeof ring.memory);
    assert_contains(shell_ok("microshot recover ram.bin --elf board.elf && microshot info"),
                    "throttled");

    /* When the events become rare, the period goes back to what was asked. */
    rig.on_sample = NULL;
    rig.step_ticks = 100 * HANDLER_CYCLES;
    for (int i = 0; i < 2000; i++)
        rig_run(armv8_family.events[0].signal, STEP);
    assert_count(rig.last_sample.weight, STEP);
}
