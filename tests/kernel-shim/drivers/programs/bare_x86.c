/* Tells QEMU whether the real CPUID chose the driver EXPECTED. It emulates no counters. */
#include "kernel-shim/freestanding/drivers/x86.h"

#define EXIT_PORT 0x501 /* QEMU exits with twice the value, plus one */

__asm__(".pushsection .init, \"ax\"\n"
        ".long 0x1badb002, 0, -0x1badb002\n" /* Multiboot's header */
        ".globl _start\n_start: mov $stack + 4096, %esp; call run\n"
        ".popsection");

char stack[4096];

void run(void);

void run(void)
{
    static const struct mshot_pmu_board board = {.access = &mshot_x86_access};
    uint8_t result = mshot_x86_choose_driver(&board) == EXPECTED ? 21 : 0;
    __asm__ volatile("outb %0, %1" : : "a"(result), "Nd"((uint16_t)EXIT_PORT));
}
