/* Keeps the handler from starving the system: while it takes more than a quarter of a CPU's time,
 * every period there is doubled. Weights grow with the periods, so shares stay true. */
#include "kernel-shim/freestanding/core/core.h"

enum {
    WINDOW_INTERRUPTS = 16,
    /* The handler's share of the time at which periods are doubled, and halved again. Halving
     * doubles the share, which must then still be below the first limit. */
    DOUBLE_ABOVE_ONE_IN = 4,
    HALVE_BELOW_ONE_IN = 8,
    MAX_DOUBLINGS = 32,
};

void mshot_pmu_throttle_restart(struct mshot_pmu_throttle *throttle, uint32_t now)
{
    throttle->window_start = now;
    throttle->busy = 0;
    throttle->interrupts = 0;
}

void mshot_pmu_throttle_account(struct mshot_pmu_throttle *throttle, uint32_t entered,
                                uint32_t left)
{
    uint32_t elapsed = left - throttle->window_start;
    throttle->busy += left - entered;

    /* When events have become rare a window takes long to fill, so it is ended early. */
    bool quiet = elapsed / (HALVE_BELOW_ONE_IN * WINDOW_INTERRUPTS) > throttle->busy;
    if (++throttle->interrupts < WINDOW_INTERRUPTS && !quiet)
        return;

    /* If the clock stood still for a whole window, it is too coarse to measure the handler, or the
     * handler keeps it from ticking. Both count as overload. */
    if (elapsed == 0 || throttle->busy > elapsed / DOUBLE_ABOVE_ONE_IN) {
        throttle->count++;
        if (throttle->doublings < MAX_DOUBLINGS)
            throttle->doublings++;
    } else if (throttle->doublings && throttle->busy < elapsed / HALVE_BELOW_ONE_IN) {
        throttle->doublings--;
    }
    mshot_pmu_throttle_restart(throttle, left);
}
