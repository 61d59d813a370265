/* Pages of the processes' generated code. */
#include "sampler/assembler/generated_code.h"

#include <string.h>

#include "base/alloc.h"
#include "base/hash.h"
#include "base/units.h"

enum {
    PAGE_BYTES = 4096,
    PAGE_COUNT = 1024,
    PIECE_BYTES = PAGE_BYTES / 64,
};

struct code_page {
    pid_t pid;
    uint64_t address, read_ns;
    uint64_t rewritten; /* a bit for each piece in which the reading before had other code */
    uint8_t *bytes;
};

/* New code takes the place of filling, which is one byte over and over. */
static uint64_t find_rewritten(const uint8_t *old, const uint8_t *new)
{
    uint64_t rewritten = 0;
    for (size_t at = 0; at < PAGE_BYTES; at += sizeof(uint64_t)) {
        size_t same = 0;
        while (same < sizeof(uint64_t) && old[at + same] == new[at + same])
            same++;
        if (same < sizeof(uint64_t) && at + same + sizeof(uint64_t) <= PAGE_BYTES &&
            memcmp(old + at + same, old + at + same + 1, sizeof(uint64_t) - 1) != 0)
            rewritten |= UINT64_C(1) << at / PIECE_BYTES;
    }
    return rewritten;
}

static bool read_page(struct code_page *kept, const struct target *target, pid_t pid,
                      uint64_t address)
{
    bool is_kept = kept->bytes && kept->pid == pid && kept->address == address;
    struct code_page page = {pid, address, units_now_ns(), 0, kept->bytes};
    uint8_t bytes[PAGE_BYTES];
    if (target->read_memory(pid, address, bytes, PAGE_BYTES)) {
        page.rewritten = is_kept ? find_rewritten(kept->bytes, bytes) : 0;
        page.bytes = memcpy(kept->bytes ? kept->bytes : alloc_bytes(PAGE_BYTES), bytes, PAGE_BYTES);
    } else if (!is_kept) {
        return false;
    }
    *kept = page;
    return true;
}

bool generated_code_find(struct generated_code *code, const struct target *target, pid_t pid,
                         uint64_t address, uint64_t sample_ns, struct unwind_stack *piece)
{
    if (!target->read_memory)
        return false;
    if (!code->pages)
        code->pages = alloc_zeroed(PAGE_COUNT, sizeof *code->pages);
    uint64_t offset = address % PAGE_BYTES, start = address - offset;
    struct code_page *kept = &code->pages[(start / PAGE_BYTES + hash_u64(pid)) % PAGE_COUNT];
    bool is_fresh = kept->pid == pid && kept->address == start && kept->read_ns >= sample_ns;
    if (!is_fresh && !read_page(kept, target, pid, start))
        return false;
    uint64_t size = kept->rewritten ? PIECE_BYTES : PAGE_BYTES, first = offset - offset % size;
    code->was_rewritten |= kept->rewritten >> offset / PIECE_BYTES & 1;
    *piece = (struct unwind_stack){start + first, start + first + size, kept->bytes + first};
    return true;
}

void generated_code_deinit(struct generated_code *code)
{
    for (size_t i = 0; code->pages && i < PAGE_COUNT; i++)
        free(code->pages[i].bytes);
    free(code->pages);
}
