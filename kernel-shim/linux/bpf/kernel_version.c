/* Which kernels can take the BPF program. */
#include "kernel-shim/linux/bpf/kernel_version.h"

#include <stdio.h>
#include <string.h>

static int parse_version(const char *text)
{
    int major, minor, patch = 0;
    if (sscanf(text, "%2d.%3d.%3d", &major, &minor, &patch) < 2)
        return 0;
    return KERNEL_VERSION_OF(major, minor, patch);
}

/* Debian's release is "6.1.0-9-amd64" throughout a series. Its true version stands in the other
 * field, as "Debian 6.1.27-1", and on a Raspberry Pi as "Debian 1:6.1.63-1+rpt1". */
int kernel_version(const struct utsname *names)
{
    int version = parse_version(names->release);
    for (const char *at = names->version; (at = strpbrk(at, " :")); at++) {
        int packaged = parse_version(at + 1);
        if (packaged / 1000 == version / 1000 && version % 1000 == 0)
            return packaged;
    }
    return version;
}

/* With CONFIG_HARDENED_USERCOPY, bpf_probe_read_user() takes vmap_area_lock there. If the overflow
 * interrupted the lock's holder, that CPU spins for ever, and soon so do the others. */
static bool may_freeze(int version)
{
    return (version >= KERNEL_VERSION_OF(5, 19, 0) && version < KERNEL_VERSION_OF(6, 1, 36)) ||
           (version >= KERNEL_VERSION_OF(6, 2, 0) && version < KERNEL_VERSION_OF(6, 3, 10));
}

struct error *kernel_version_check(const struct utsname *names)
{
    int version = kernel_version(names);
    if (!may_freeze(version))
        return NULL;
    return error_hint(error_new("Linux %d.%d.%d can freeze when a BPF program reads a stack in an "
                                "interrupt",
                                version / 1000000, version / 1000 % 1000, version % 1000),
                      "use --via perf, or update the kernel: 6.1.36, 6.3.10 and 6.4 have the fix");
}
