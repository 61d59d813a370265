/* The real calls of the sun4v hypervisor. The host has negotiated the chip's API group. */
#include "kernel-shim/freestanding/pmu.h"

static int fast_trap(void *context, uint32_t function, uint32_t number, uint64_t *value)
{
    (void)context;
    register uint64_t first __asm__("o0") = number;
    register uint64_t second __asm__("o1") = *value;
    register uint64_t which __asm__("o5") = function;
    __asm__ volatile("ta 0x80"
                     : "+r"(first), "+r"(second), "+r"(which)
                     :
                     : "o2", "o3", "o4", "cc", "memory");
    *value = second;
    return (int)first;
}

const struct mshot_pmu_access mshot_sun4v_access = {
    .call = fast_trap,
};
