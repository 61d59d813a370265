/* The codes of the Pentium 4's events. */
#ifndef KERNEL_SHIM_DRIVERS_P4_H
#define KERNEL_SHIM_DRIVERS_P4_H

#include "kernel-shim/freestanding/drivers/x86.h"

/* An event needs one of a pair of ESCRs, named by the low byte of the first one's MSR. */
enum p4_escr_pair {
    P4_BSU = 0xa0,
    P4_FSB = 0xa2,
    P4_FIRM = 0xa4,
    P4_DAC = 0xa8,
    P4_MOB = 0xaa,
    P4_PMH = 0xac,
    P4_SAAT = 0xae,
    P4_BPU = 0xb2,
    P4_ITLB = 0xb6,
    P4_CRU0 = 0xb8,
    P4_RAT = 0xbc,
    P4_MS = 0xc0,
    P4_TBPU = 0xc2,
    P4_TC = 0xc4,
    P4_ALF = 0xca,
    P4_CRU2 = 0xcc,

    /* Intel documents no event for these 13 of the 45, so they take any select and mask. */
    P4_FLAME = 0xa6,
    P4_U2L = 0xb0,
    P4_IS = 0xb4,
    P4_IQ = 0xba,  /* only up to model 2 */
    P4_SSU = 0xbe, /* it has no second */
    P4_IX = 0xc8,
    P4_CRU4 = 0xe0,
};

#define P4_CODE(pair, select, mask) ((uint32_t)(pair) << 24 | (mask) << 8 | (select))

/* replay_event counts what the core has tagged, so its mask also says what to tag: at least one
 * kind of operation and one cause. Only the first two bits are the ESCR's. */
enum p4_replay_mask {
    P4_REPLAY_RETIRED = 1 << 0,
    P4_REPLAY_BOGUS = 1 << 1,
    P4_REPLAY_LOADS = 1 << 2,
    P4_REPLAY_STORES = 1 << 3,
    P4_REPLAY_L1_MISS = 1 << 4,
    P4_REPLAY_L2_MISS = 1 << 5,
    P4_REPLAY_DTLB_MISS = 1 << 6,
};

#define P4_REPLAY_CODE(tags) P4_CODE(P4_CRU2, 0x09, P4_REPLAY_RETIRED | (tags))

#endif
