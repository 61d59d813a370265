/* Firmware for the MPS2 board that spends its time in newlib and libgcc, and has no tasks. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "microshot_firmware.h"

#define REGISTER(address) (*(volatile uint32_t *)(address))

static volatile unsigned ticks;
static char lines[40][24];

MSHOT_FAULT_HANDLER(HardFault_Handler)

MSHOT_INTERRUPT_HANDLER(SysTick_Handler, interrupted)
{
    ticks++;
    mshot_sample(interrupted);
}

static void put_character(char character)
{
    REGISTER(0x40004008) = 1;
    REGISTER(0x40004000) = (uint8_t)character;
}

static int compare(const void *a, const void *b)
{
    return strcmp(a, b);
}

int main(void)
{
    mshot_start(MSHOT_RESET_UNKNOWN);
    if (mshot_has_crash()) {
        mshot_print_ring(put_character);
        for (const char *text = "Halted.\n"; *text; text++)
            put_character(*text);
        for (;;)
            continue;
    }
    REGISTER(0xe000e014) = 25000000 / 997;
    REGISTER(0xe000e010) = 7;
    while (ticks < 1500) {
        for (unsigned i = 0; i < 40; i++)
            snprintf(lines[i], sizeof lines[i], "%f", sin(ticks + i) * 1000);
        qsort(lines, 40, sizeof *lines, compare);
        mshot_idle();
    }
    qsort((void *)0x70000000, 40, sizeof *lines, compare);
    return 0;
}

void Reset_Handler(void);

void Reset_Handler(void)
{
    extern char data_start[], data_end[], data_image[], bss_start[], end[];
    memcpy(data_start, data_image, (uintptr_t)data_end - (uintptr_t)data_start);
    memset(bss_start, 0, (uintptr_t)end - (uintptr_t)bss_start);
    main();
    for (;;)
        continue;
}

static void (*const vectors[])(void) __attribute__((section(".vectors"), used)) = {
    [0] = (void (*)(void))0x20010000,
    [1] = Reset_Handler,
    [3] = HardFault_Handler,
    [15] = SysTick_Handler,
};
