/* Keeps the handler from starving the system: while it takes more than a quarter of a CPU's time,
 * every period there is doubled. Weights grow with the periods, so shares stay true. */
#include "kernel-shim/freestanding/core/core.h"

enum {
    WINDOW_INTERRUPTS = 16,
    CROWDED_SHARE = 4, /* more than one part in this many: double */
    ROOMY_SHARE = 8,   /* less: halve, which stays below the share above */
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

    /* When the events have become rare, a window would take long to fill. */
    bool quiet = elapsed / (ROOMY_SHARE * WINDOW_INTERRUPTS) > throttle->busy;
    if (++throttle->interrupts < WINDOW_INTERRUPTS && !quiet)
        return;

    /* A clock that stood still for a whole window is too coarse to tell, or is starved itself. */
    if (elapsed == 0 || throttle->busy > elapsed / CROWDED_SHARE) {
        throttle->count++;
        if (throttle->doublings < MAX_DOUBLINGS)
            throttle->doublings++;
    } else if (throttle->doublings && throttle->busy < elapsed / ROOMY_SHARE) {
        throttle->doublings--;
    }
    mshot_pmu_throttle_restart(throttle, left);
}
