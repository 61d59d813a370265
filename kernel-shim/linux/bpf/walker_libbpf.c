/* Loads the embedded BPF program with libbpf. */
#include "kernel-shim/linux/bpf/walker.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "kernel-shim/linux/bpf/kernel_version.h"

#define FEWEST_DESCRIPTORS 24
#define KERNEL_BTF_PATH    "/sys/kernel/btf/vmlinux"

/* Linux gives the machine's first pid namespace this number at every boot. */
#define FIRST_PID_NAMESPACE_INODE 0xeffffffc

static const _Alignas(uint64_t) unsigned char object_file[] = {
#include "walk.bpf.inc"
};

static const char *const shared_maps[] = {"mshot_walks", "mshot_rules", "mshot_records"};

static bool kernel_is_too_old(void)
{
    struct utsname names;
    return uname(&names) == 0 && kernel_version(&names) < KERNEL_VERSION_OF(6, 1, 0);
}

static struct error *explain(int errnum, const char *what)
{
    struct error *error = error_from_errno(errnum, "%s", what);
    /* libbpf takes a probe that found no descriptor for a feature that the kernel lacks. */
    struct rlimit files;
    if (errnum == EMFILE || (errnum == EINVAL && getrlimit(RLIMIT_NOFILE, &files) == 0 &&
                             files.rlim_cur < FEWEST_DESCRIPTORS))
        return error_hint(error, "it needs about %d open files: raise the limit (ulimit -n)",
                          FEWEST_DESCRIPTORS);
    if (errnum == EPERM)
        return error_hint(error, "it takes root, or CAP_BPF and CAP_PERFMON, and neither a "
                                 "container nor a kernel lockdown that forbids it");
    if (errnum == ENOSYS)
        return error_hint(error, "the kernel lacks CONFIG_BPF_SYSCALL, or a container hides it");
    if (errnum == ENOMEM)
        return error_hint(error, "it needs %zu MiB of kernel memory and a buffer",
                          (sizeof(struct walk_rules) >> 20) + 1);
    if (access(KERNEL_BTF_PATH, F_OK) != 0)
        return error_hint(error, "it needs a kernel built with CONFIG_DEBUG_INFO_BTF");
    if (kernel_is_too_old())
        return error_hint(error, "it needs Linux 6.1 or later");
    return error_hint(error, "use --via perf; a security module may forbid it, or else this is a "
                             "fault in microshot");
}

static void restore_memory_limit(const struct rlimit *limit)
{
    setrlimit(RLIMIT_MEMLOCK, limit);
}

struct error *kernel_walker_check(void)
{
    struct utsname names;
    TRY(uname(&names) == 0 ? kernel_version_check(&names) : NULL);

    /* At its first load libbpf may raise this limit, which the command would inherit. */
    CLEANUP(restore_memory_limit) struct rlimit limit;
    getrlimit(RLIMIT_MEMLOCK, &limit);
    libbpf_set_print(NULL);

    static const struct bpf_insn return_zero[] = {
        {.code = BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = BPF_REG_0},
        {.code = BPF_JMP | BPF_EXIT},
    };
    AUTO_CLOSE int fd = bpf_prog_load(BPF_PROG_TYPE_PERF_EVENT, NULL, "MIT", return_zero,
                                      COUNT_OF(return_zero), NULL);
    return fd < 0 ? explain(-fd, "cannot load a BPF program") : NULL;
}

static struct error *find_pid_namespace(struct walk_settings *settings)
{
    struct stat status;
    if (stat("/proc/self/ns/pid", &status) != 0)
        return errno == ENOENT ? NULL : error_from_errno(errno, "cannot read /proc/self/ns/pid");
    if (status.st_ino != FIRST_PID_NAMESPACE_INODE) {
        settings->pid_namespace_device = status.st_dev;
        settings->pid_namespace_inode = status.st_ino;
    }
    return NULL;
}

/* Returns 0 or a negative errno, as libbpf does. `first` is the copy that made the maps. */
static int configure_and_load(struct bpf_object *object, const struct bpf_object *first,
                              const struct walk_settings *settings, size_t record_bytes)
{
    int status = bpf_map__set_initial_value(bpf_object__find_map_by_name(object, ".rodata.walk"),
                                            settings, sizeof(*settings));
    if (!status)
        status = bpf_map__set_max_entries(bpf_object__find_map_by_name(object, "mshot_records"),
                                          record_bytes);
    for (size_t i = 0; i < COUNT_OF(shared_maps) && object != first && !status; i++)
        status = bpf_map__reuse_fd(bpf_object__find_map_by_name(object, shared_maps[i]),
                                   bpf_object__find_map_fd_by_name(first, shared_maps[i]));
    return status ? status : bpf_object__load(object);
}

static struct error *map_shared_memory(struct kernel_walker *walker,
                                       const struct bpf_object *object, size_t record_bytes)
{
    void *rules = mmap(NULL, sizeof(*walker->rules), PROT_READ | PROT_WRITE, MAP_SHARED,
                       bpf_object__find_map_fd_by_name(object, "mshot_rules"), 0);
    if (rules == MAP_FAILED)
        return error_from_errno(errno, "cannot map the BPF program's rules");
    walker->rules = rules;
    return walk_records_open(
        &walker->records, bpf_object__find_map_fd_by_name(object, "mshot_records"), record_bytes);
}

struct error *kernel_walker_load(struct kernel_walker *walker, uint32_t event,
                                 bool with_kernel_stack, size_t record_bytes, int *program)
{
    struct walk_settings settings = {
        .wake_up_bytes = walker->wakes_at_first_record ? 1 : record_bytes / 4,
        .event = event,
        .with_kernel_stack = with_kernel_stack,
    };
    TRY(find_pid_namespace(&settings));
    LIBBPF_OPTS(bpf_object_open_opts, options, .object_name = "mshot");
    struct bpf_object *object = bpf_object__open_mem(object_file, sizeof(object_file), &options);
    if (!object)
        return error_from_errno(errno, "libbpf cannot read our BPF program");
    VEC_PUSH(&walker->objects, object);

    int status = configure_and_load(object, walker->objects.items[0], &settings, record_bytes);
    if (status)
        return explain(-status, "the kernel refused our BPF program");
    *program = bpf_program__fd(bpf_object__find_program_by_name(object, "mshot_walk"));
    return walker->rules ? NULL : map_shared_memory(walker, object, record_bytes);
}

void kernel_walker_deinit(struct kernel_walker *walker)
{
    walk_records_close(&walker->records);
    if (walker->rules)
        munmap(walker->rules, sizeof(*walker->rules));
    VEC_FOREACH(object, &walker->objects)
        bpf_object__close(*object);
    VEC_FREE(&walker->objects);
    walker->rules = NULL;
}
