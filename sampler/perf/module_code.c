/* A module's CFI, mapped when a sample first needs it. */
#include "sampler/perf/module_code.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/queue.h>
#include <unistd.h>

#include "base/alloc.h"
#include "unwind/hosted/file.h"

struct code {
    struct unwind_file file;
    bool usable;
    char *mapped; /* or NULL */
    size_t size;
    LIST_ENTRY(code) link;
};

/* A fault in one of these comes from the thread that owns the list, and never while it changes. */
static _Thread_local LIST_HEAD(, code) mapped_code;
static struct sigaction earlier_action;
static uintptr_t page_bytes;

static void on_bus_error(int number, siginfo_t *info, void *context)
{
    (void)context;
    uintptr_t page = (uintptr_t)info->si_addr & ~(page_bytes - 1);
    const struct code *code;
    LIST_FOREACH(code, &mapped_code, link)
    {
        if (info->si_code == BUS_ADRERR && page - (uintptr_t)code->mapped < code->size &&
            mmap((void *)page, page_bytes, PROT_READ, MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1,
                 0) != MAP_FAILED)
            return;
    }
    sigaction(number, &earlier_action, NULL);
    raise(number);
}

static const void *map_guarded(struct code *code, int fd)
{
    if (!page_bytes) {
        page_bytes = (uintptr_t)getpagesize();
        struct sigaction action = {.sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO};
        sigaction(SIGBUS, &action, &earlier_action);
    }
    void *bytes = mmap(NULL, code->size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (bytes == MAP_FAILED)
        return NULL;
    LIST_INSERT_HEAD(&mapped_code, code, link);
    return code->mapped = bytes;
}

static void release_code(void *state)
{
    struct code *code = state;
    unwind_file_deinit(&code->file);
    if (code->mapped) {
        LIST_REMOVE(code, link);
        munmap(code->mapped, code->size);
    }
    free(code);
}

static struct code *load_code(const struct elf_file *file)
{
    struct code *code = ALLOC(struct code);
    code->size = file->file_bytes;
    const void *bytes = file->image;
    if (!bytes && !elf_file_changed(file))
        bytes = map_guarded(code, file->fd);
    code->usable = bytes && unwind_file_init(&code->file, bytes, code->size);
    return code;
}

const struct unwind_module *module_code(struct module *module)
{
    if (!module->file)
        return NULL;
    if (!module->code) {
        module->code = load_code(module->file);
        module->release_code = release_code;
    }
    const struct code *code = module->code;
    return code->usable ? &code->file.module : NULL;
}
