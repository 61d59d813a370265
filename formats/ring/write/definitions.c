/* Puts in a host's lane the records that samples refer to.
 *
 * Each module and symbol of a block gets 2^48 frames of its own. A frame is then the same in every
 * process, wherever the module was mapped, and a reader needs no history of mappings. */
#include "formats/ring/write/definitions.h"

#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "formats/ring/codec/field.h"

#define ELLIPSIS " … "

#define REGION_BITS  48
#define REGION_BYTES (UINT64_C(1) << REGION_BITS)

void definitions_begin_block(struct definitions *definitions, struct mshot_lane *lane)
{
    static uint64_t blocks;
    definitions->lane = lane;
    definitions->block = __atomic_add_fetch(&blocks, 1, __ATOMIC_RELAXED);
    definitions->thread_count = 0;
    definitions->longest_text = MIN_OF(MSHOT_MAX_NAME_BYTES, (size_t)(lane->end - lane->next) / 8);
    definitions->origins.count = 0;
    VEC_PUSH(&definitions->origins, 0); /* the first region is that of frames in no module */
}

void definitions_deinit(struct definitions *definitions)
{
    VEC_FREE(&definitions->origins);
}

void definitions_put_run(struct mshot_lane *lane, const struct run_description *run)
{
    mshot_lane_put_byte(lane, MSHOT_RECORD_RUN);
    mshot_lane_put_number(lane, MSHOT_RUN_NUMBER, run->number);
    mshot_lane_put_number(lane, MSHOT_RUN_ROUTE, run->route);
    mshot_lane_put_number(lane, MSHOT_RUN_CLOCK_HZ, HOST_CLOCK_HZ);
    mshot_lane_put_number(lane, MSHOT_RUN_MACHINE, run->machine);
    mshot_lane_put_text(lane, MSHOT_RUN_COMMAND, run->command);
    mshot_lane_put_text(lane, MSHOT_RUN_HOST, run->host);
    mshot_lane_put_text(lane, MSHOT_RUN_KERNEL, run->kernel);
    mshot_lane_put_text(lane, MSHOT_RUN_FIRMWARE_VERSION, run->firmware_version);
    mshot_lane_put_text(lane, MSHOT_RUN_DEVICE_ID, run->device_id);
    mshot_lane_put_number(lane, MSHOT_RUN_START_UNIX_NS, run->start_unix_ns);
    mshot_lane_put_number(lane, MSHOT_RUN_FLAGS, run->flags);
    mshot_lane_put_number(lane, MSHOT_RUN_CALENDAR_SHIFT_NS,
                          zigzag_of((uint64_t)run->calendar_shift_ns));
    mshot_lane_end_record(lane);
}

void definitions_put_event(struct mshot_lane *lane, size_t index,
                           const struct event_description *event)
{
    mshot_lane_put_byte(lane, MSHOT_RECORD_EVENT);
    mshot_lane_put_number(lane, MSHOT_EVENT_INDEX, index);
    mshot_lane_put_text(lane, MSHOT_EVENT_NAME, event->name);
    mshot_lane_put_number(lane, MSHOT_EVENT_PERIOD, event->period);
    mshot_lane_put_number(lane, MSHOT_EVENT_FREQUENCY_HZ, event->frequency_hz);
    mshot_lane_put_number(lane, MSHOT_EVENT_FLAGS, event->flags);
    mshot_lane_put_number(lane, MSHOT_EVENT_PRECISION, event->precision);
    mshot_lane_put_number(lane, MSHOT_EVENT_COUNT, event->count);
    mshot_lane_put_number(lane, MSHOT_EVENT_ENABLED_NS, event->enabled_ns);
    mshot_lane_put_number(lane, MSHOT_EVENT_RUNNING_NS, event->running_ns);
    mshot_lane_put_text(lane, MSHOT_EVENT_MODEL, event->model);
    mshot_lane_end_record(lane);
}

void definitions_put_balance(struct mshot_lane *lane, const struct process_balance *process)
{
    const struct balance *balance = &process->balance;
    mshot_lane_put_byte(lane, MSHOT_RECORD_BALANCE);
    mshot_lane_put_number(lane, MSHOT_BALANCE_EVENT, balance->event);
    mshot_lane_put_number(lane, MSHOT_BALANCE_USED, balance->used);
    mshot_lane_put_number(lane, MSHOT_BALANCE_SAMPLED, balance->sampled);
    mshot_lane_put_number(lane, MSHOT_BALANCE_PID, process->pid);
    mshot_lane_put_text(lane, MSHOT_BALANCE_PROCESS_NAME, process->name);
    for (unsigned cause = 0; cause < MSHOT_UNSAMPLED_CAUSES; cause++)
        mshot_lane_put_number(lane, MSHOT_BALANCE_FIRST_CAUSE + cause, balance->causes[cause]);
    mshot_lane_end_record(lane);
}

static bool is_defined(const struct definitions *definitions, const struct ring_slot *slot,
                       uint64_t origin)
{
    return slot->block == definitions->block && definitions->origins.items[slot->index] == origin;
}

static uint64_t base_of(const struct ring_slot *slot)
{
    return (uint64_t)slot->index << REGION_BITS;
}

/* A lane is full long before the regions run out: a definition takes more than eight bytes. */
static void add_region(struct definitions *definitions, struct ring_slot *slot, uint64_t origin)
{
    *slot = (struct ring_slot){definitions->block, (uint32_t)definitions->origins.count};
    VEC_PUSH(&definitions->origins, origin);
}

static uint64_t module_frame(struct definitions *definitions, struct ring_module *module,
                             uint64_t address)
{
    uint64_t offset = address % REGION_BYTES, origin = address - offset;
    if (!module)
        return offset;
    if (!is_defined(definitions, &module->slot, origin)) {
        const struct module_description *description = &module->description;
        struct mshot_lane *lane = definitions->lane;
        add_region(definitions, &module->slot, origin);
        mshot_lane_put_byte(lane, MSHOT_RECORD_MODULE);
        mshot_lane_put_number(lane, MSHOT_MODULE_BASE, base_of(&module->slot));
        mshot_lane_put_number(lane, MSHOT_MODULE_SIZE, REGION_BYTES);
        mshot_lane_put_number(lane, MSHOT_MODULE_ORIGIN, origin);
        mshot_lane_put_number(lane, MSHOT_MODULE_KIND, description->kind);
        mshot_lane_put_number(lane, MSHOT_MODULE_FLAGS, description->flags);
        mshot_lane_put_text(lane, MSHOT_MODULE_PATH, description->path);
        mshot_lane_put_bytes(lane, MSHOT_MODULE_BUILD_ID, description->build_id.bytes,
                             description->build_id.size);
        mshot_lane_put_number(lane, MSHOT_MODULE_FILE_BYTES, description->file_bytes);
        mshot_lane_put_number(lane, MSHOT_MODULE_FILE_MTIME_NS, description->file_mtime_ns);
        mshot_lane_put_text(lane, MSHOT_MODULE_PROCESS, description->process);
        mshot_lane_end_record(lane);
    }
    return base_of(&module->slot) + offset;
}

static void put_symbol(struct definitions *definitions, struct ring_module *module,
                       const struct ring_symbol *symbol, uint64_t base)
{
    struct mshot_lane *lane = definitions->lane;
    uint64_t start = module_frame(definitions, module, symbol->start);
    mshot_lane_put_byte(lane, MSHOT_RECORD_SYMBOL);
    mshot_lane_put_number(lane, MSHOT_SYMBOL_BASE, base);
    mshot_lane_put_number(lane, MSHOT_SYMBOL_SIZE, MIN_OF(symbol->size, REGION_BYTES));
    mshot_lane_put_number(lane, MSHOT_SYMBOL_START, start);
    mshot_lane_put_text(lane, MSHOT_SYMBOL_NAME, symbol->name);
    mshot_lane_put_text(lane, MSHOT_SYMBOL_FILE, symbol->file);
    mshot_lane_put_number(lane, MSHOT_SYMBOL_LINE, symbol->line);
    mshot_lane_end_record(lane);
}

void definitions_put_late_symbol(struct definitions *definitions, struct ring_module *module,
                                 const struct ring_symbol *symbol)
{
    put_symbol(definitions, module, symbol, 0);
}

uint64_t definitions_frame(struct definitions *definitions, const struct ring_frame *frame)
{
    struct ring_symbol *symbol = frame->symbol;
    if (!symbol || !frame->module ||
        frame->address - symbol->start >= MIN_OF(symbol->size, REGION_BYTES))
        return module_frame(definitions, frame->module, frame->address);
    if (!is_defined(definitions, &symbol->slot, symbol->start)) {
        add_region(definitions, &symbol->slot, symbol->start);
        put_symbol(definitions, frame->module, symbol, base_of(&symbol->slot));
    }
    return base_of(&symbol->slot) + (frame->address - symbol->start);
}

/* Either end of a command line or a path may be the part that tells it from others. */
static void put_abridged(const struct definitions *definitions, unsigned field, const char *text)
{
    size_t size = text ? strlen(text) : 0;
    if (size <= definitions->longest_text) {
        mshot_lane_put_text(definitions->lane, field, text);
        return;
    }
    size_t head = (definitions->longest_text - strlen(ELLIPSIS)) / 2, tail = size - head;
    while (head && (text[head] & 0xc0) == 0x80)
        head--;
    while ((text[tail] & 0xc0) == 0x80)
        tail++;
    AUTO_FREE char *abridged = alloc_format("%.*s" ELLIPSIS "%s", (int)head, text, text + tail);
    mshot_lane_put_text(definitions->lane, field, abridged);
}

static void put_identity(struct definitions *definitions, struct ring_identity *identity,
                         struct ring_slot thread)
{
    if (identity->slot.block == definitions->block) {
        mshot_lane_put_number(definitions->lane, MSHOT_THREAD_LIKE, identity->slot.index + 1);
        return;
    }
    identity->slot = thread;
    put_abridged(definitions, MSHOT_THREAD_COMMAND, identity->command);
    put_abridged(definitions, MSHOT_THREAD_CGROUP, identity->cgroup);
}

uint32_t definitions_thread(struct definitions *definitions, struct ring_thread *thread)
{
    if (thread->slot.block != definitions->block) {
        struct mshot_lane *lane = definitions->lane;
        thread->slot = (struct ring_slot){definitions->block, definitions->thread_count++};
        mshot_lane_put_byte(lane, MSHOT_RECORD_THREAD);
        mshot_lane_put_number(lane, MSHOT_THREAD_KEY, thread->slot.index);
        mshot_lane_put_number(lane, MSHOT_THREAD_PID, thread->pid);
        mshot_lane_put_number(lane, MSHOT_THREAD_TID, thread->tid);
        mshot_lane_put_text(lane, MSHOT_THREAD_NAME, thread->name);
        mshot_lane_put_text(lane, MSHOT_THREAD_PROCESS_NAME, thread->process_name);
        if (thread->identity && (thread->identity->command || thread->identity->cgroup))
            put_identity(definitions, thread->identity, thread->slot);
        mshot_lane_end_record(lane);
    }
    return thread->slot.index;
}
