/* The UART and the interrupt controller (GICv2) of QEMU's Arm virt board. */
#include "examples/firmware/common/arm_virt.h"

#include "examples/firmware/common/counter.h"

#define UART_DATA          REGISTER(0x09000000)
#define UART_FLAGS         REGISTER(0x09000018)
#define GICD_CONTROL       REGISTER(0x08000000)
#define GICD_ENABLE        REGISTER(0x08000100)
#define GICC_CONTROL       REGISTER(0x08010000)
#define GICC_PRIORITY_MASK REGISTER(0x08010004)
#define GICC_ACKNOWLEDGE   REGISTER(0x0801000c)
#define GICC_END           REGISTER(0x08010010)

enum {
    UART_FULL = 1 << 5,
    PMU_INTERRUPT = 23
};

void board_init(void)
{
    GICD_CONTROL = 1;
}

void board_put_character(char character)
{
    while (UART_FLAGS & UART_FULL)
        continue;
    UART_DATA = (uint8_t)character;
}

void route_counter_interrupt(void)
{
    GICD_ENABLE = 1 << PMU_INTERRUPT;
    GICC_PRIORITY_MASK = 0xff;
    GICC_CONTROL = 1;
}

void board_interrupt(const struct mshot_context *interrupted)
{
    uint32_t interrupt = GICC_ACKNOWLEDGE;
    if (interrupt == PMU_INTERRUPT)
        counter_interrupt(interrupted);
    GICC_END = interrupt;
    /* While it counts instructions, QEMU runs a second CPU only if the first offers. */
    if (MSHOT_CPUS > 1 && !MSHOT_CURRENT_CPU())
        __asm__ volatile("yield");
}
