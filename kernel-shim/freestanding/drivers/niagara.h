/* The units around the cores of the UltraSPARC T1 to T3. */
#ifndef KERNEL_SHIM_DRIVERS_NIAGARA_H
#define KERNEL_SHIM_DRIVERS_NIAGARA_H

/* An event's `unit`. It is counted on all the unit's instances together, unless `source` picks
 * one: a DRAM bank, 4 * chip + port for an LPU, or the chip for a GPD or an ASU. */
enum niagara_unit {
    NIAGARA_DRAM,
    NIAGARA_JBUS,
    NIAGARA_LPU,
    NIAGARA_GPD,
    NIAGARA_ASU,
    NIAGARA_UNITS,
};

#endif
