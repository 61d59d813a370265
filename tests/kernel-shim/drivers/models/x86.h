/* The parts of the x86 model: one for each kind of counters, under CPUID, the TSC and the APIC. */
#ifndef TESTS_KERNEL_SHIM_MODEL_X86_H
#define TESTS_KERNEL_SHIM_MODEL_X86_H

#include "tests/kernel-shim/drivers/models/model.h"

struct msr_model {
    void (*power_on)(bool whole_chip);
    uint64_t (*read)(uint32_t msr);
    void (*write)(uint32_t msr, uint64_t value);
    void (*happen)(struct signal signal, uint64_t cycles);
    bool (*is_quiet)(void);
};

extern const struct msr_model pentium_model, event_select_model, netburst_model;

/* A counter's overflow reaches that CPU's local APIC. */
void x86_model_raise(unsigned cpu);

/* Whether an overflow flag holds the current CPU's interrupt line up. */
bool netburst_model_is_asserting(void);

/* What a counter adds in `cycles` cycles in which its condition `holds` or not. */
static inline uint64_t x86_model_filter(bool holds, bool edge, bool *held, uint64_t cycles)
{
    bool begins = holds && !*held;
    *held = holds;
    return edge ? begins : holds ? cycles : 0;
}

static inline unsigned x86_model_events_per_cycle(struct signal signal)
{
    return signal.absent ? 0 : 1u + signal.intensity;
}

#endif
