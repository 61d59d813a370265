/* The registers of Apple's core counters. A number holds op1, CRm and op2 of S3_op1_C15_CRm_op2. */
#ifndef KERNEL_SHIM_DRIVERS_APPLE_H
#define KERNEL_SHIM_DRIVERS_APPLE_H

#define APPLE_REGISTER(op1, crm, op2) ((op1) << 8 | (crm) << 4 | (op2))

/* An event's code is the M1's, and the driver translates it for later chips. This is for a code in
 * the running chip's own numbering. */
#define APPLE_OWN_CODE(selector) (0x10000u | (selector))

/* CRm 8 is skipped. */
#define APPLE_PMC(n) APPLE_REGISTER(2, (n) + ((n) >= 8), 0)

enum apple_register {
    APPLE_MIDR = 0, /* Arm's own MIDR_EL1 */
    APPLE_PMCR0 = APPLE_REGISTER(1, 0, 0),
    APPLE_PMCR1 = APPLE_REGISTER(1, 1, 0),
    APPLE_PMESR0 = APPLE_REGISTER(1, 5, 0),
    APPLE_PMESR1 = APPLE_REGISTER(1, 6, 0),
    APPLE_PMSR = APPLE_REGISTER(1, 13, 0),
};

#endif
