/* Firmware with a known profile and a known crash. Three tasks share the processor 60:30:10 until
 * a corrupt packet arrives. After the reset, it prints what microshot kept. Built with
 * SETTINGS=-DDEMO_STREAMS=1, it runs for a minute and sends its samples meanwhile. */
#include "examples/firmware/common/board.h"
#include "examples/firmware/common/scheduler.h"

#ifndef DEMO_STREAMS
#define DEMO_STREAMS 0
#endif

enum {
    /* A small ring holds few samples, so there the turns are short. */
    ROUNDS_PER_UNIT = MSHOT_RING_IS_SMALL ? 1700 : 4000,
    SAMPLES_BEFORE_THE_CRASH = DEMO_STREAMS ? 60 * MSHOT_SAMPLE_HZ : 4000,
};

const char mshot_firmware_version[] = "1.4.2";
char mshot_device_id[] = "demo-0001"; /* a product fills it in from its serial number */

static volatile uint32_t sensor_value, packet_sum, pixels;

static NOT_INLINED uint32_t mix(uint32_t value)
{
    return (value ^ value >> 7) * 31;
}

/* Small functions, so that many samples land in prologues and epilogues. */
static NOT_INLINED uint32_t step(uint32_t value)
{
    volatile uint32_t history[2];
    history[0] = value;
    history[1] = mix(value);
    return history[0] + history[1];
}

static NOT_INLINED uint32_t work(unsigned units)
{
    uint32_t value = units;
    for (unsigned i = 0; i < units * ROUNDS_PER_UNIT; i++)
        value = step(value);
    return value;
}

static NOT_INLINED uint32_t filter(void)
{
    return work(6) / 4;
}

static NOT_INLINED void read_sensor(void)
{
    sensor_value = filter();
#ifdef __ARM_FP
    /* From here on, this task's exception frames hold the FPU's registers too. */
    sensor_value = (uint32_t)((float)sensor_value * 0.5f);
#endif
}

static NOT_INLINED uint32_t read_field(const volatile uint32_t *packet, unsigned index)
{
    return packet[index] + 1;
}

static NOT_INLINED uint32_t parse_header(const volatile uint32_t *packet)
{
    return read_field(packet, 0) + 1;
}

static NOT_INLINED uint32_t checksum(void)
{
    return ~work(3);
}

static NOT_INLINED void receive_packet(void)
{
    bool corrupt = samples_taken >= SAMPLES_BEFORE_THE_CRASH;
    packet_sum = checksum();
#if MSHOT_MARKS
    mshot_mark_number("packet", packet_sum);
#endif
    packet_sum = parse_header(corrupt ? (const uint32_t *)BOARD_BAD_ADDRESS : &packet_sum);
}

static NOT_INLINED void draw(void)
{
    pixels = work(1);
}

static void sensor_task(void)
{
    for (;; cpu_yield())
        read_sensor();
}

static void radio_task(void)
{
    for (;; cpu_yield())
        receive_packet();
}

static void display_task(void)
{
    for (;; cpu_yield())
        draw();
}

static void idle_task(void)
{
    for (;; cpu_yield()) {
        if (DEMO_STREAMS)
            mshot_print_new(board_put_character);
        else
            mshot_idle();
    }
}

/* On a board that has one. */
void second_cpu_main(void)
{
    for (;;) {
        read_sensor();
        packet_sum = checksum();
        draw();
    }
}

int main(void)
{
    board_init();
    mshot_start(board_reset_reason());
    if (mshot_has_crash()) {
        board_print("The last run crashed.\r\n");
        (DEMO_STREAMS ? mshot_print_new : mshot_print_ring)(board_put_character);
        board_halt();
    }

    scheduler_add("sensor", sensor_task);
    scheduler_add("radio", radio_task);
    scheduler_add("display", display_task);
    scheduler_add("idle", idle_task);
    board_start_sampling();
    scheduler_start();
}
