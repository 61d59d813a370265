/* The devices of QEMU's Arm virt board, which are the same in 32 and 64 bits. */
#ifndef EXAMPLES_FIRMWARE_ARM_VIRT_H
#define EXAMPLES_FIRMWARE_ARM_VIRT_H

#define PSCI_CPU_OFF      0x84000002u
#define PSCI_SYSTEM_RESET 0x84000009u
#define PSCI_CPU_ON       0xc4000003u

/* Each CPU calls it for itself. */
void route_counter_interrupt(void);

#endif
