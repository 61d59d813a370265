/* Chooses among the x86 drivers by CPUID. */
#include "kernel-shim/freestanding/drivers/x86.h"

const struct mshot_pmu_driver *mshot_x86_choose_driver(const struct mshot_pmu_board *board)
{
    static const struct mshot_pmu_driver *const drivers[] = {
        [X86_P5] = &mshot_p5_driver,
        [X86_P6] = &mshot_p6_driver,
        [X86_P4] = &mshot_p4_driver,
        [X86_K7] = &mshot_k7_driver,
    };
    return drivers[x86_identify(board)];
}
