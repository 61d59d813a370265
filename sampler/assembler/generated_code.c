/* Pages of the processes' generated code. */
#include "sampler/assembler/generated_code.h"

#include <string.h>

#include "base/alloc.h"
#include "base/hash.h"
#include "base/units.h"

enum {
    PAGE_BYTES = 4096,
    PAGE_COUNT = 1024,
};

/* About as long as a sample waits in the kernel's buffer. */
#define FRESH_NS (10 * NS_PER_MS)

struct code_page {
    pid_t pid;
    uint64_t address, read_ns;
    uint8_t *bytes;
};

bool generated_code_find(struct generated_code *code, const struct target *target, pid_t pid,
                         uint64_t address, uint64_t now_ns, struct unwind_stack *page)
{
    if (!target->read_memory)
        return false;
    if (!code->pages)
        code->pages = alloc_zeroed(PAGE_COUNT, sizeof *code->pages);
    address -= address % PAGE_BYTES;
    struct code_page *kept = &code->pages[(address / PAGE_BYTES + hash_u64(pid)) % PAGE_COUNT];
    bool is_kept = kept->bytes && kept->pid == pid && kept->address == address;
    if (!is_kept || now_ns - kept->read_ns > FRESH_NS) {
        uint8_t bytes[PAGE_BYTES];
        if (target->read_memory(pid, address, bytes, PAGE_BYTES))
            kept->bytes =
                memcpy(kept->bytes ? kept->bytes : alloc_bytes(PAGE_BYTES), bytes, PAGE_BYTES);
        else if (!is_kept)
            return false;
        *kept = (struct code_page){pid, address, now_ns, kept->bytes};
    }
    *page = (struct unwind_stack){address, address + PAGE_BYTES, kept->bytes};
    return true;
}

void generated_code_deinit(struct generated_code *code)
{
    for (size_t i = 0; code->pages && i < PAGE_COUNT; i++)
        free(code->pages[i].bytes);
    free(code->pages);
}
