/* For the programs that play a scenario. */
#ifndef TESTS_FIRMWARE_PROGRAMS_COMMON_H
#define TESTS_FIRMWARE_PROGRAMS_COMMON_H

#include "examples/firmware/common/board.h"
#include "examples/firmware/common/scheduler.h"

#define KEPT __attribute__((section(".noinit")))

/* Keeps the call before it from being a tail call. */
#define RETURN_HERE() __asm__ volatile("" ::: "memory")

static volatile uint32_t sink;

static NOT_INLINED void spin(unsigned rounds)
{
    while (rounds--)
        sink++;
}

static NOT_INLINED __attribute__((unused)) void warm_up(uint32_t samples)
{
    for (uint32_t start = samples_taken; samples_taken - start < samples; cpu_yield())
        spin(5000);
}

#if __ARM_ARCH_PROFILE == 'M'
#define NVIC_ENABLE      REGISTER(0xe000e100)
#define NVIC_PEND        REGISTER(0xe000e200)
#define NVIC_PRIORITIES  REGISTER(0xe000e400)
#define WATCHDOG_LOAD    REGISTER(BOARD_WATCHDOG)
#define WATCHDOG_CONTROL REGISTER(BOARD_WATCHDOG + 8)
#define WATCHDOG_LOCK    REGISTER(BOARD_WATCHDOG + 0xc00)

#ifndef BOARD_WATCHDOG
#define BOARD_WATCHDOG BOARD_BAD_ADDRESS
#endif

/* After that many cycles it raises the NMI, and after as many more it resets the board. */
static inline void start_watchdog(uint32_t cycles)
{
    WATCHDOG_LOCK = 0x1acce551;
    WATCHDOG_LOAD = cycles;
    WATCHDOG_CONTROL = 3;
}
#endif

#endif
