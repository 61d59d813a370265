/* The BPF route is refused on the kernels that it could freeze. */
#include "kernel-shim/linux/bpf/kernel_version.h"

#include <stdio.h>

#include "tests/support/shell.h"

Test(kernel_version, those_that_can_freeze_are_known_also_under_debians_numbers)
{
    static const struct {
        const char *release, *version;
        bool is_refused;
    } kernels[] = {
        {"5.18.19", "#1 SMP", false},
        {"5.19.0-46-generic", "#47~22.04.1-Ubuntu SMP PREEMPT_DYNAMIC Wed Jun 21 15:35:31", true},
        {"6.0.12-300.fc37.x86_64", "#1 SMP", true},
        {"6.1.35", "#1 SMP", true},
        {"6.1.36", "#1 SMP", false},
        {"6.1.0-9-amd64", "#1 SMP PREEMPT_DYNAMIC Debian 6.1.27-1 (2023-05-08)", true},
        {"6.1.0-10-amd64", "#1 SMP PREEMPT_DYNAMIC Debian 6.1.37-1 (2023-07-03)", false},
        {"6.1.0-0.deb11.7-amd64", "#1 SMP PREEMPT_DYNAMIC Debian 6.1.20-2~bpo11+1", true},
        {"6.1.0-37-cloud-arm64", "#1 SMP Debian 6.1.140-1 (2025-05-22)", false},
        {"6.1.0-rpi7-rpi-v8", "#1 SMP PREEMPT Debian 1:6.1.63-1+rpt1 (2023-11-24)", false},
        {"6.1.0", "#1 SMP Mon Dec 12 06:01:40 UTC 2022", true},
        {"6.2.16-3-pve", "#1 SMP PREEMPT_DYNAMIC PVE 6.2.16-3", true},
        {"6.3.9-arch1-1", "#1 SMP", true},
        {"6.3.0-2-amd64", "#1 SMP PREEMPT_DYNAMIC Debian 6.3.11-1 (2023-07-01)", false},
        {"6.3.10", "#1 SMP", false},
        {"6.4-rc1", "#1 SMP", false},
    };
    for (size_t i = 0; i < COUNT_OF(kernels); i++) {
        struct utsname names;
        snprintf(names.release, sizeof names.release, "%s", kernels[i].release);
        snprintf(names.version, sizeof names.version, "%s", kernels[i].version);
        struct error *error = kernel_version_check(&names);
        cr_expect_eq(error != NULL, kernels[i].is_refused, "%s", names.release);
        error_free(error);
    }
}
