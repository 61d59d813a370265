/* What kernel.c can be told to do. */
#ifndef TESTS_FIRMWARE_KERNEL_H
#define TESTS_FIRMWARE_KERNEL_H

enum kernel_scenario {
    KERNEL_OVERFLOW = 1,
    KERNEL_RUINED_LIST,
    KERNEL_OLDER_LAYOUT, /* of RISC-V's frame */
};

#endif
