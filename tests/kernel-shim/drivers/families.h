/* Every driver with the model of a chip that it serves. A new driver adds a line to each list. */
#ifndef TESTS_KERNEL_SHIM_FAMILIES_H
#define TESTS_KERNEL_SHIM_FAMILIES_H

#include "kernel-shim/freestanding/events/names.h"
#include "kernel-shim/freestanding/pmu.h"
#include "tests/kernel-shim/drivers/models/model.h"

#define FAMILY_EVENTS 3

struct family_event {
    const char *name;
    struct signal signal; /* what the hardware's description says that the name means */
    unsigned sources;     /* not 0: it happens outside the CPUs, in that many places */
};

struct family {
    const char *label;
    const struct mshot_pmu_driver *driver;
    const struct mshot_pmu_names *names;
    const struct model *model;
    unsigned variant, quirks;
    unsigned bits; /* of its narrowest counter */
    bool interrupts;
    struct family_event events[FAMILY_EVENTS]; /* that can be counted together; at least two */
    struct mshot_pmu_board board;
};

/* clang-format off */
#define EACH_FAMILY(X)                                                                             \
    X(m1) X(m2) X(armv7) X(armv7_pmuv2) X(pj4b) X(armv8) X(armv8_5_at_el2) X(riscv) X(riscv_40)    \
    X(k7) X(p6) X(p6_without_apic) X(p4) X(p4_threaded) X(p5) X(p5_mmx) X(l4stat) X(l3stat)        \
    X(niagara) X(niagara2) X(vfalls) X(kt) X(m3) X(m4) X(a9) X(cortex_a9) X(armv7_in_hyp)         \
    X(armv8_at_el3) X(riscv_by_timer) X(sbi) X(sbi_by_timer) X(k8) X(pentium_m)
/* clang-format on */

#define DECLARE_FAMILY(label) extern const struct family label##_family;
EACH_FAMILY(DECLARE_FAMILY)

#endif
