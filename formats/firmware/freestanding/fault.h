/* The numbers in a crash's MSHOT_MOMENT_FAULT_STATUS. The first is the family, which says what the
 * others are. */
#ifndef FORMATS_FIRMWARE_FAULT_H
#define FORMATS_FIRMWARE_FAULT_H

enum mshot_fault_family {
    MSHOT_FAULT_NONE = 0,     /* the crash has a text instead */
    MSHOT_FAULT_CORTEX_M = 1, /* exception, stacked xPSR, CFSR, HFSR, MMFAR, BFAR, SFSR, SFAR */
    MSHOT_FAULT_ARMV7_A = 2,  /* vector number, SPSR, DFSR or IFSR, DFAR or IFAR */
    MSHOT_FAULT_AARCH64 = 3,  /* ESR, SPSR, FAR */
    MSHOT_FAULT_RISCV = 4,    /* cause, status, tval, and 1 in supervisor mode */
    MSHOT_FAULT_SPARC = 5,    /* trap type, PSR */
};

#define MSHOT_FAULT_MAX_VALUES 9

#endif
