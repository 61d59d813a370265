/* Stands in for walker_libbpf.c in a build without clang or libbpf. */
#include "kernel-shim/linux/bpf/walker.h"

struct error *kernel_walker_check(void)
{
    return error_hint(error_new("this microshot was built without clang or libbpf"),
                      "install clang and libbpf-dev, and build it again");
}

struct error *kernel_walker_load(struct kernel_walker *walker, uint32_t event,
                                 bool with_kernel_stack, size_t record_bytes, int *program)
{
    (void)walker, (void)event, (void)with_kernel_stack, (void)record_bytes;
    *program = -1;
    return kernel_walker_check();
}

void kernel_walker_deinit(struct kernel_walker *walker)
{
    (void)walker;
}
