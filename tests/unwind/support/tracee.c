/* Drives a child with ptrace, and finds its modules through /proc. */
#include "tests/unwind/support/tracee.h"

#include <elf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>

#include "base/alloc.h"
#include "base/cleanup.h"

static void load_module(struct tracee_mapping *entry, uint64_t offset)
{
    const void *bytes = (const void *)getauxval(AT_SYSINFO_EHDR);
    size_t size = entry->mapping.end - entry->mapping.start;
    if (strcmp(entry->path, "[vdso]") != 0) {
        AUTO_CLOSE int fd = open(entry->path, O_RDONLY);
        struct stat status;
        if (fd < 0 || fstat(fd, &status) != 0)
            return;
        size = status.st_size;
        bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    }
    struct elf_image elf;
    if (bytes == MAP_FAILED || !elf_image_init(&elf, bytes, size))
        return;
    unwind_file_init(&entry->file, bytes, size);
    entry->mapping.module = &entry->file.module;
    struct elf_segment segment;
    for (uint64_t i = 0; elf_image_segment(&elf, i, &segment); i++) {
        if (segment.type == PT_LOAD && (segment.flags & PF_X))
            entry->mapping.bias = entry->mapping.start - offset + segment.offset - segment.address;
    }
}

static void hide_cfi(struct unwind_module *module)
{
    module->eh_frame = module->eh_frame_hdr = module->debug_frame = (struct elf_bytes){0};
    module->index_count = 0;
}

static const struct unwind_mapping *read_mapping(struct tracee *tracee, uint64_t address)
{
    AUTO_FREE char *path = alloc_format("/proc/%d/maps", tracee->pid);
    AUTO_FCLOSE FILE *maps = tracee->pid ? fopen(path, "r") : NULL;
    for (char line[512], mode[5]; maps && fgets(line, sizeof(line), maps);) {
        struct tracee_mapping entry = {0};
        uint64_t offset;
        sscanf(line, "%" SCNx64 "-%" SCNx64 " %4s %" SCNx64 " %*s %*s %255s", &entry.mapping.start,
               &entry.mapping.end, mode, &offset, entry.path);
        if (mode[2] == 'x' && entry.mapping.start <= address && address < entry.mapping.end) {
            VEC_PUSH(&tracee->mappings, alloc_copy(&entry, sizeof(entry)));
            load_module(VEC_LAST(&tracee->mappings), offset);
            if (tracee->hides_cfi)
                hide_cfi(&VEC_LAST(&tracee->mappings)->file.module);
            return &VEC_LAST(&tracee->mappings)->mapping;
        }
    }
    return NULL;
}

static const struct unwind_mapping *find_mapping(struct unwind_space *space, uint64_t address)
{
    struct tracee *tracee = CONTAINER_OF(space, struct tracee, space);
    VEC_FOREACH(entry, &tracee->mappings) {
        if ((*entry)->mapping.start <= address && address < (*entry)->mapping.end)
            return &(*entry)->mapping;
    }
    return read_mapping(tracee, address);
}

/* Returns the signal that stopped it, or 0 if it ended. */
static int wait_for_stop(struct tracee *tracee)
{
    int status;
    if (waitpid(tracee->pid, &status, 0) != tracee->pid || !WIFSTOPPED(status)) {
        tracee->pid = 0;
        return 0;
    }
    int signal = WSTOPSIG(status);
    tracee->pending_signal = signal == SIGTRAP || signal == SIGSTOP ? 0 : signal;
    return signal;
}

static void resume(const struct tracee *tracee, int request)
{
    ptrace(request, tracee->pid, NULL, (void *)(intptr_t)tracee->pending_signal);
}

bool tracee_start(struct tracee *tracee, const char *const *arguments)
{
    *tracee = (struct tracee){
        .space = {.machine = UNWIND_OWN_ARCHITECTURE->machine,
                  .cache = &tracee->cache,
                  .find_mapping = find_mapping},
        .pid = fork(),
    };
    if (tracee->pid == 0) {
        dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
        if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0)
            execvp(arguments[0], (char *const *)arguments);
        _exit(127);
    }
    if (!wait_for_stop(tracee))
        return false;
    ptrace(PTRACE_SETOPTIONS, tracee->pid, NULL, (void *)PTRACE_O_EXITKILL);
    unwind_cache_init(&tracee->cache, alloc_zeroed(1, UNWIND_CACHE_DEFAULT_BYTES),
                      UNWIND_CACHE_DEFAULT_BYTES);
    return true;
}

bool tracee_step(struct tracee *tracee)
{
    resume(tracee, PTRACE_SINGLESTEP);
    return wait_for_stop(tracee);
}

static bool wait_for_signal(struct tracee *tracee, int wanted)
{
    for (int signal; (signal = wait_for_stop(tracee)); resume(tracee, PTRACE_CONT)) {
        if (signal == wanted)
            return true;
    }
    return false;
}

bool tracee_run_for(struct tracee *tracee, unsigned microseconds)
{
    resume(tracee, PTRACE_CONT);
    usleep(microseconds);
    tgkill(tracee->pid, tracee->pid, SIGSTOP);
    return wait_for_signal(tracee, SIGSTOP);
}

bool tracee_run_to_trap(struct tracee *tracee)
{
    resume(tracee, PTRACE_CONT);
    return wait_for_signal(tracee, SIGTRAP);
}

static struct unwind_registers read_registers(pid_t pid)
{
    struct user_regs_struct r = {0};
    ptrace(PTRACE_GETREGSET, pid, (void *)NT_PRSTATUS, &(struct iovec){&r, sizeof(r)});
#ifdef __aarch64__
    struct unwind_registers registers = {r.pc, true, UINT32_MAX, {[UNWIND_AARCH64_SP] = r.sp}};
    memcpy(registers.value, r.regs, sizeof(r.regs));
    return registers;
#else
    return (struct unwind_registers){r.rip,
                                     true,
                                     UINT16_MAX,
                                     {r.rax, r.rdx, r.rcx, r.rbx, r.rsi, r.rdi, r.rbp, r.rsp, r.r8,
                                      r.r9, r.r10, r.r11, r.r12, r.r13, r.r14, r.r15}};
#endif
}

struct stack_copy tracee_copy_stack(const struct tracee *tracee, size_t limit)
{
    struct stack_copy copy = {.registers = read_registers(tracee->pid)};
    uint64_t sp = copy.registers.value[cfi_stack_pointer(tracee->space.machine)];
    void *bytes = alloc_bytes(limit);
    ssize_t size = process_vm_readv(tracee->pid, &(struct iovec){bytes, limit}, 1,
                                    &(struct iovec){(void *)sp, limit}, 1, 0);
    size = MAX_OF(size, 0);
    copy.stack = (struct unwind_stack){sp, sp + size, alloc_resize(bytes, size + 1, 1)};
    return copy;
}

uint64_t tracee_peek(const struct tracee *tracee, uint64_t address)
{
    return ptrace(PTRACE_PEEKDATA, tracee->pid, (void *)address, NULL);
}

void tracee_kill(struct tracee *tracee)
{
    if (tracee->pid) {
        kill(tracee->pid, SIGKILL);
        waitpid(tracee->pid, NULL, 0);
    }
    tracee->pid = 0;
}
