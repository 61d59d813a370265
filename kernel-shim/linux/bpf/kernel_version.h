/* Which kernels can take the BPF program. */
#ifndef KERNEL_SHIM_LINUX_BPF_KERNEL_VERSION_H
#define KERNEL_SHIM_LINUX_BPF_KERNEL_VERSION_H

#include <sys/utsname.h>

#include "base/error.h"

#define KERNEL_VERSION_OF(major, minor, patch) ((major)*1000000 + (minor)*1000 + (patch))

/* The version of Linux that the kernel was made from, or 0 if it cannot be told. */
int kernel_version(const struct utsname *names);

/* Refuses a kernel that the program could freeze. */
struct error *kernel_version_check(const struct utsname *names) MUST_USE;

#endif
