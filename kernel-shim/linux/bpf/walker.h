/* The BPF program as the recorder holds it: loaded, attached to events, and read. Nothing is
 * pinned, so the kernel frees it all with our descriptors, however we end. */
#ifndef KERNEL_SHIM_LINUX_BPF_WALKER_H
#define KERNEL_SHIM_LINUX_BPF_WALKER_H

#include "base/error.h"
#include "base/vec.h"
#include "kernel-shim/linux/bpf/records.h"

/* A zeroed one holds nothing. */
struct kernel_walker {
    struct walk_rules *rules; /* the kernel's own memory */
    struct walk_records records;
    VEC(struct bpf_object *) objects;
    /* Else it wakes when a quarter of the room is taken. Set it before loading. */
    bool wakes_at_first_record;
};

/* Fails at once, and says why, where BPF is not permitted, not safe, or was not built in. */
struct error *kernel_walker_check(void) MUST_USE;

/* Loads a copy of the program for one event. All copies share the rules and the records, which the
 * first call makes, with room for `record_bytes`, a power of two. `program` stays the walker's. */
struct error *kernel_walker_load(struct kernel_walker *walker, uint32_t event,
                                 bool with_kernel_stack, size_t record_bytes,
                                 int *program) MUST_USE;

void kernel_walker_deinit(struct kernel_walker *walker);

#endif
