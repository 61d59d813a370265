/* Firmware for the host's commands. The compiler is free to inline its calls or make jumps of them,
 * so that its builds differ as a product's do. `variation` changes when and how deep it fails. */
#include "tests/firmware/programs/fleet.h"

#include "tests/firmware/programs/common.h"

#ifndef RELEASE
#define RELEASE 1
#endif

#define TEXT(number)    #number
#define TEXT_OF(number) TEXT(number)

const char mshot_firmware_version[] = "2." TEXT_OF(RELEASE);

volatile uint8_t scenario __attribute__((section(".noinit")));
volatile uint8_t variation __attribute__((section(".noinit")));
static uint32_t boots __attribute__((section(".noinit")));
static volatile uint32_t reset_at;

static NOT_INLINED void heavy(void)
{
    spin(3000);
    sink++;
}

static NOT_INLINED void light(void)
{
    spin(1000);
    sink++;
}

static NOT_INLINED void work(uint32_t samples)
{
    for (uint32_t start = samples_taken; samples_taken - start < samples; mshot_idle()) {
        heavy();
        light();
    }
}

static NOT_INLINED uint32_t read_word(const volatile uint32_t *words, unsigned index)
{
    volatile uint32_t chosen = index + 40;
    return words[chosen] + chosen;
}

static NOT_INLINED uint32_t read_header(void)
{
    return read_word((const uint32_t *)BOARD_BAD_ADDRESS, variation); /* a jump, if optimised */
}

static uint32_t read_setting(void)
{
    return read_word((const uint32_t *)BOARD_BAD_ADDRESS, variation) + 1;
}

static NOT_INLINED void push(void)
{
    mshot_crash("/home/build" TEXT_OF(RELEASE) "/queue.c:4" TEXT_OF(RELEASE) ": count < capacity");
}

static NOT_INLINED uint32_t parse_value(unsigned depth);

// NOLINTNEXTLINE(misc-no-recursion)
static NOT_INLINED uint32_t parse_list(unsigned depth)
{
    spin(1000);
    return parse_value(depth + 1) ^ sink;
}

// NOLINTNEXTLINE(misc-no-recursion)
static NOT_INLINED uint32_t parse_value(unsigned depth)
{
    return depth > 100000 ? 0 : parse_list(depth + 1) ^ sink;
}

#if __ARM_ARCH_PROFILE == 'M'
void software_handler(void)
{
    while (reset_at)
        continue;
}
#endif

static NOT_INLINED void wait_for_ready(void)
{
    reset_at = samples_taken + 100 + variation;
    while (reset_at) {
        heavy();
        light();
    }
}

void after_sample(void)
{
    if (reset_at && samples_taken >= reset_at)
        board_reset(MSHOT_RESET_WATCHDOG);
#if __ARM_ARCH_PROFILE == 'M'
    if (scenario == FLEET_HANG_ENDS_IN_HANDLER && reset_at && samples_taken + 2 >= reset_at) {
        NVIC_PRIORITIES = 0x80;
        NVIC_ENABLE = NVIC_PEND = 1;
    }
#endif
}

static void print_often(uint32_t samples)
{
    for (unsigned i = 0; i < FLEET_PRINT_COUNT; i++) {
        work(samples);
        mshot_print_ring(board_put_character);
    }
    mshot_pause();
    board_halt();
}

static NOT_INLINED void called_by_rom(void)
{
    sink = read_setting();
}

static NOT_INLINED void fail(void)
{
    volatile char *shift = __builtin_alloca(8u * variation + 8);
    shift[0] = 0;
    if (scenario == FLEET_BAD_PACKET)
        sink = read_header();
    if (scenario == FLEET_BAD_SETTING)
        sink = read_setting();
    if (scenario == FLEET_ASSERT || scenario == FLEET_REPORTS_EACH_CRASH)
        push();
    if (scenario == FLEET_RECURSION)
        sink = parse_value(0);
    if (scenario == FLEET_HANG || scenario == FLEET_HANG_ENDS_IN_HANDLER)
        wait_for_ready();
    if (scenario == FLEET_THROUGH_ROM)
        ((void (*)(void (*)(void)))(FLEET_ROM_ADDRESS | 1))(called_by_rom);
}

static void worker(void)
{
    if (scenario == FLEET_PRINTS || scenario == FLEET_RARE_PRINTS)
        print_often(scenario == FLEET_PRINTS ? 400 : 2500);
    do
        work(100 + variation);
    while (scenario == FLEET_FOREVER);
    fail();
    board_halt();
}

int main(void)
{
    board_init();
    enum mshot_reset reason = board_reset_reason();
    boots = reason == MSHOT_RESET_POWER_ON ? 1 : boots + 1;
    mshot_start(reason);
    if (mshot_has_crash() && scenario == FLEET_REPORTS_EACH_CRASH && boots <= 4) {
        mshot_print_ring(board_put_character);
        mshot_clear_crash();
    }
    if (mshot_has_crash())
        board_halt();
    scheduler_add("worker", worker);
    board_start_sampling();
    scheduler_start();
}
