/* The real MSRs, CPUID and local APIC, at ring 0. The context is where the APIC is mapped, or
 * NULL if it is at its default address. */
#include "kernel-shim/freestanding/drivers/x86.h"

#define DEFAULT_APIC 0xfee00000u

/* An MSR of AMD's begins with 0xc, and Intel's with 0. */
static bool is_in_space(uint32_t number, uint32_t space)
{
    return number >> 28 == space >> 28;
}

static volatile uint32_t *apic_register(void *context, uint32_t number)
{
    uintptr_t base = context ? (uintptr_t)context : DEFAULT_APIC;
    return (volatile uint32_t *)(base + (number - X86_APIC(0)));
}

static uint32_t cpuid(uint32_t number)
{
    uint32_t out[4];
    __asm__ volatile("cpuid"
                     : "=a"(out[X86_EAX]), "=b"(out[X86_EBX]), "=c"(out[X86_ECX]),
                       "=d"(out[X86_EDX])
                     : "a"((number - X86_CPUID(0, 0)) >> 2), "c"(0));
    return out[number & 3];
}

static uint64_t read_register(void *context, uint32_t number)
{
    if (is_in_space(number, X86_CPUID(0, 0)))
        return cpuid(number);
    if (is_in_space(number, X86_APIC(0)))
        return *apic_register(context, number);
    uint32_t low, high;
    __asm__ volatile("rdmsr" : "=a"(low), "=d"(high) : "c"(number));
    return (uint64_t)high << 32 | low;
}

static void write_register(void *context, uint32_t number, uint64_t value)
{
    if (is_in_space(number, X86_APIC(0)))
        *apic_register(context, number) = (uint32_t)value;
    else
        __asm__ volatile("wrmsr"
                         :
                         : "c"(number), "a"((uint32_t)value), "d"((uint32_t)(value >> 32))
                         : "memory");
}

const struct mshot_pmu_access mshot_x86_access = {
    .read = read_register,
    .write = write_register,
};
