/* Writes mappings and tables into the memory that the BPF program reads. */
#include "sampler/bpf/publisher.h"

#include <string.h>

#include "base/hash.h"
#include "base/units.h"
#include "kernel-shim/linux/perf/registers.h"
#include "sampler/assembler/module_code.h"
#include "unwind/freestanding/rules/compile.h"
#include "unwind/freestanding/rules/without_cfi.h"

/* A small program gets all its rules before its first sample. One with hundreds of libraries runs
 * few of them, so there each waits for a miss; so does a module that takes long to compile. */
#define MAX_EAGER_MAPPINGS  24
#define MAX_EAGER_CFI_BYTES ((size_t)512 << 10)

/* The table of a module with more CFI than this would not fit. */
#define MAX_CFI_BYTES ((size_t)32 << 20)

/* Starting again makes room for the code that runs now. If that alone is too much, doing so at once
 * would have us compile for ever. */
#define RESTART_DELAY_NS (5 * NS_PER_SECOND)

#define MAX_PROCESS_MAPPINGS ((size_t)1 << WALK_PROCESS_MAPPING_BITS)

/* What the BPF program adds up for a frame in this mapping. */
static uint32_t tag_of(const struct unwind_mapping *mapping)
{
    return (uint32_t)hash_u64(mapping->module ? mapping->module->cache_key + mapping->bias : 1);
}

static union walk_process *slot_of(const struct rule_publisher *publisher, pid_t pid)
{
    return &publisher->rules->processes[(uint32_t)pid % WALK_PROCESS_SLOTS];
}

static void withdraw_all(struct rule_publisher *publisher)
{
    for (struct map_entry *entry = NULL; (entry = map_next(&publisher->processes, entry));)
        __atomic_store_n(&slot_of(publisher, (pid_t)entry->key)->bits, 0, __ATOMIC_RELAXED);
    __atomic_add_fetch(&publisher->rules->epoch, 1, __ATOMIC_SEQ_CST);
    map_clear(&publisher->processes);
    publisher->mappings_used = 0;
}

void rule_publisher_withdraw(struct rule_publisher *publisher, pid_t pid)
{
    if (map_remove(&publisher->processes, (uint64_t)pid) &&
        slot_of(publisher, pid)->pid == (uint32_t)pid)
        __atomic_store_n(&slot_of(publisher, pid)->bits, 0, __ATOMIC_RELEASE);
}

static size_t cfi_bytes(const struct unwind_module *module)
{
    return module->eh_frame.size + module->debug_frame.size;
}

static void request_table(struct rule_publisher *publisher, const struct unwind_module *module)
{
    if (map_find(&publisher->tables, module->cache_key))
        return;
    uint64_t number = WALK_NEVER;
    if (publisher->tables_used == WALK_MAX_TABLES) {
        publisher->full_at_ns = publisher->full_at_ns ? publisher->full_at_ns : units_now_ns();
    } else if (module->machine == perf_registers.machine && module->word_size == sizeof(uint64_t) &&
               cfi_bytes(module) <= MAX_CFI_BYTES) {
        number = publisher->tables_used++;
        publisher->rules->tables[number] = (struct unwind_table_place){0};
        table_compiler_submit(publisher->compiler, module);
    }
    map_insert(&publisher->tables, module->cache_key)->value = number;
}

static struct walk_mapping describe(struct rule_publisher *publisher, const struct target *target,
                                    const struct mapping *mapping, bool eager)
{
    struct unwind_mapping range = mapping->range;
    struct walk_mapping described = {
        .start = range.start, .end = range.end, .bias = range.bias, .table = WALK_NOT_LOADED};
    if (mapping->module->file && !mapping->module->code && !eager)
        return described;

    range.module = module_code(mapping->module, target);
    described.tag = tag_of(&range);
    if (!range.module) {
        described.table = WALK_NO_MODULE;
        return described;
    }
    described.cache_key = range.module->cache_key;
    if (eager && cfi_bytes(range.module) <= MAX_EAGER_CFI_BYTES)
        request_table(publisher, range.module);
    const struct map_entry *table = map_find(&publisher->tables, range.module->cache_key);
    if (table)
        described.table = (uint32_t)table->value;
    return described;
}

static void write_process(struct rule_publisher *publisher, const struct process *process)
{
    size_t count = 0;
    VEC_FOREACH(mapping, &process->space.mappings)
        count += mapping->executable;
    if (count == 0 || count > MAX_PROCESS_MAPPINGS) {
        rule_publisher_withdraw(publisher, process->pid);
        return;
    }
    if (publisher->mappings_used + count > WALK_MAX_MAPPINGS)
        withdraw_all(publisher);

    union walk_process slot = {
        .pid = (uint32_t)process->pid,
        .first_mapping = (uint16_t)publisher->mappings_used,
        .mapping_count = (uint16_t)count,
    };
    VEC_FOREACH(mapping, &process->space.mappings) {
        if (mapping->executable)
            publisher->rules->mappings[publisher->mappings_used++] = describe(
                publisher, process->space.modules->target, mapping, count <= MAX_EAGER_MAPPINGS);
    }
    __atomic_store_n(&slot_of(publisher, process->pid)->bits, slot.bits, __ATOMIC_RELEASE);
    map_insert(&publisher->processes, (uint64_t)process->pid)->value = process->space.version;
}

void rule_publisher_publish(struct rule_publisher *publisher, const struct process *process)
{
    const struct map_entry *published = map_find(&publisher->processes, (uint64_t)process->pid);
    if (!published || published->value != process->space.version ||
        slot_of(publisher, process->pid)->pid != (uint32_t)process->pid)
        write_process(publisher, process);
}

static bool is_published_without_table(const struct rule_publisher *publisher, pid_t pid,
                                       uint64_t address)
{
    const union walk_process *slot = slot_of(publisher, pid);
    const struct walk_mapping *mappings = publisher->rules->mappings + slot->first_mapping;
    for (size_t i = 0; slot->pid == (uint32_t)pid && i < slot->mapping_count; i++) {
        if (mappings[i].start <= address && address < mappings[i].end)
            return mappings[i].table == WALK_NOT_LOADED;
    }
    return false;
}

struct unwind_cache rule_publisher_cache(const struct rule_publisher *publisher)
{
    struct unwind_cache cache;
    unwind_cache_init(&cache, publisher->rules->cache, sizeof publisher->rules->cache);
    return cache;
}

void rule_publisher_serve(struct rule_publisher *publisher, const struct process *process,
                          uint64_t address, bool is_in_call)
{
    const struct unwind_mapping *mapping = address_space_find_code(&process->space, address);
    if (mapping && mapping->module) {
        struct unwind_cache cache = rule_publisher_cache(publisher);
        uint64_t own = address - mapping->bias;
        request_table(publisher, mapping->module);
        if (unwind_compile(mapping->module, own).kind == UNWIND_RULE_NO_CFI &&
            unwind_module_is_for(mapping->module, UNWIND_OWN_ARCHITECTURE))
            unwind_rule_without_cfi(&cache, mapping->module, own + is_in_call, !is_in_call);
    }
    rule_publisher_publish(publisher, process);
    if (mapping && is_published_without_table(publisher, process->pid, address))
        write_process(publisher, process);
}

static void load_table(struct rule_publisher *publisher, const struct compiled_module *compiled,
                       uint64_t now_ns)
{
    struct map_entry *entry = map_find(&publisher->tables, compiled->key);
    if (!entry || entry->value == WALK_NEVER) /* it was asked for before a restart */
        return;
    struct unwind_table_place *place = &publisher->rules->tables[entry->value];
    const struct unwind_table *table = &compiled->table;
    if (place->bucket_count)
        return;
    if (!table->words || publisher->words_used + table->word_count > WALK_MAX_WORDS) {
        if (table->words && !publisher->full_at_ns)
            publisher->full_at_ns = now_ns;
        entry->value = WALK_NEVER;
        withdraw_all(publisher); /* or their misses would go on asking for it */
        return;
    }
    memcpy(publisher->rules->words + publisher->words_used, table->words,
           table->word_count * sizeof(*table->words));
    place->start = table->place.start;
    place->first_word = (uint32_t)publisher->words_used;
    __atomic_store_n(&place->bucket_count, table->place.bucket_count, __ATOMIC_RELEASE);
    publisher->words_used += table->word_count;
}

void rule_publisher_collect(struct rule_publisher *publisher, uint64_t now_ns)
{
    if (publisher->full_at_ns && now_ns > publisher->full_at_ns + RESTART_DELAY_NS) {
        withdraw_all(publisher);
        map_clear(&publisher->tables);
        publisher->tables_used = publisher->words_used = 0;
        publisher->full_at_ns = 0;
    }
    for (struct compiled_module compiled; table_compiler_take(publisher->compiler, &compiled);) {
        load_table(publisher, &compiled, now_ns);
        free(compiled.table.words);
    }
}

static void note_change(struct assembler_observer *observer, pid_t pid)
{
    map_insert(&CONTAINER_OF(observer, struct rule_publisher, observer)->changed, (uint64_t)pid);
}

static void note_expiry(struct assembler_observer *observer, pid_t pid)
{
    struct rule_publisher *publisher = CONTAINER_OF(observer, struct rule_publisher, observer);
    map_remove(&publisher->changed, (uint64_t)pid);
    rule_publisher_withdraw(publisher, pid);
}

void rule_publisher_publish_changes(struct rule_publisher *publisher, struct assembler *assembler)
{
    for (struct map_entry *entry = NULL; (entry = map_next(&publisher->changed, entry));)
        rule_publisher_publish(publisher, assembler_process(assembler, (pid_t)entry->key));
    map_clear(&publisher->changed);
}

/* Two builds of one plugin, loaded in turn at one address, often have the same rules. */
static bool had_the_true_rules(const struct walk_record *record, const struct unwind_frame *frames,
                               size_t depth)
{
    uint64_t hash = 0;
    for (const struct unwind_frame *frame = frames; frame < frames + depth; frame++) {
        const struct unwind_mapping *mapping = frame->mapping;
        if (!mapping)
            return false;
        struct unwind_rule rule = {.kind = UNWIND_RULE_NO_CFI};
        if (mapping->module)
            rule = unwind_compile(mapping->module, frame->address - mapping->bias);
        hash = walk_hash_rule(hash, &rule);
    }
    return hash == record->rule_hash;
}

/* The kernel's rules lag behind the process by the time that a report takes to reach us. The frames
 * have the mappings of the sample's own moment, so a walk by the rules of a library that had been
 * replaced shows in the tags. */
static bool walk_holds(const void *evidence, const struct unwind_frame *frames, size_t depth)
{
    const struct walk_record *record = evidence;
    uint32_t tag = 0, tag_sum = 0;
    for (size_t i = 0; i < depth; i++) {
        if (i == 0 || frames[i].mapping != frames[i - 1].mapping)
            tag = frames[i].mapping ? tag_of(frames[i].mapping) : 0;
        tag_sum += tag;
    }
    return tag_sum == record->tag_sum || had_the_true_rules(record, frames, depth);
}

void rule_publisher_observe(struct rule_publisher *publisher, struct assembler *assembler)
{
    publisher->observer = (struct assembler_observer){note_change, note_expiry, walk_holds};
    assembler_observe(assembler, &publisher->observer);
}

void rule_publisher_deinit(struct rule_publisher *publisher)
{
    map_deinit(&publisher->changed);
    map_deinit(&publisher->tables);
    map_deinit(&publisher->processes);
}
