/* Turns a list of AArch64 system registers into the cases of a switch on their numbers. */
#ifndef KERNEL_SHIM_ACCESS_AARCH64_H
#define KERNEL_SHIM_ACCESS_AARCH64_H

#define READ(number, name)                                                                         \
    case number:                                                                                   \
        __asm__ volatile("mrs %0, " name : "=r"(value));                                           \
        break;

#define WRITE(number, name)                                                                        \
    case number:                                                                                   \
        __asm__ volatile("msr " name ", %0" : : "r"(value) : "memory");                            \
        break;

static inline void synchronize(void *context)
{
    (void)context;
    __asm__ volatile("isb" : : : "memory");
}

#endif
