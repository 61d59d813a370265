/* RISC-V's machine-mode counters. A register's number is that of its CSR. */
#ifndef KERNEL_SHIM_DRIVERS_RISCV_H
#define KERNEL_SHIM_DRIVERS_RISCV_H

/* The counters and event selectors are 64 bits wide here; on RV32 the access joins the halves. */
enum riscv_register {
    RISCV_MIE = 0x304,
    RISCV_MCOUNTINHIBIT = 0x320,
    RISCV_MHPMEVENT = 0x320, /* plus the counter's number, from 3 */
    RISCV_MIP = 0x344,
    RISCV_MHPMCOUNTER = 0xb00, /* likewise */

    /* Added to MIE, MIP or MCOUNTINHIBIT, a write changes only the bits that it gives. */
    RISCV_SET_BITS = 0x1000,
    RISCV_CLEAR_BITS = 0x2000,
};

#endif
