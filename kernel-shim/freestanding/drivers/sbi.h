/* RISC-V's counters from supervisor mode, through the PMU extension of the SBI. */
#ifndef KERNEL_SHIM_DRIVERS_SBI_H
#define KERNEL_SHIM_DRIVERS_SBI_H

#include "kernel-shim/freestanding/drivers/riscv.h"

/* An event's code is the SBI's index for it, or this for a value of the chip's mhpmevent. */
#define SBI_RAW_CODE(selector) (0x80000000u | (selector))

/* Registers have their CSR's number, as in riscv.h, whose additions apply too. */
enum sbi_register {
    SBI_SIE = 0x104,
    SBI_SIP = 0x144,
    SBI_HPMCOUNTER = 0xc00, /* plus the counter's number, from 3 */
};

/* The extension's functions. A call's number is one counter, and it returns the SBI's error. */
enum sbi_function {
    SBI_COUNT_COUNTERS,    /* gives how many there are */
    SBI_DESCRIBE_COUNTER,  /* gives its CSR, and its width less one from bit 12 */
    SBI_CONFIGURE_COUNTER, /* takes flags << 32 | code, and gives the counter that it chose */
    SBI_START_COUNTER,     /* takes its first value */
    SBI_STOP_COUNTER,      /* takes 1 to free it too */
};

#endif
