/* Runs in the overflow interrupt. If it has a rule for every frame it sends the recorder the
 * addresses, and the kernel drops its own sample. Otherwise the kernel's sample goes ahead, with
 * its copy of the stack, so nothing is lost. */
#include "kernel-shim/linux/bpf/program/step.h"
#include "kernel-shim/linux/bpf/shared.h"
#include "unwind/freestanding/rules/calls.h"
#include "unwind/freestanding/rules/keys.h"

/* Misses wake the recorder, but a process that can never be served must not keep it awake. */
#define MISS_WAKE_UP_INTERVAL_NS 2000000

enum verdict {
    DROP_KERNELS_SAMPLE,
    KEEP_KERNELS_SAMPLE,
};

/* A status beyond those of enum unwind_status. */
#define NEEDS_RULES 100

#define CACHED_RULES       512
#define FRAMES_IN_ONE_CALL 8

struct cached_rule {
    uint64_t key;
    struct unwind_rule rule;
};

/* In a map and not on the stack, where the verifier would try to follow every value. */
struct walk {
    struct frame frame;
    union walk_process process;
    struct walk_mapping mapping;
    struct unwind_table_place table;
    uint64_t site, epoch, woke_at_ns;
    uint64_t key;      /* of the mapping, in `cache` */
    uint64_t last_key; /* of the last frame's mapping, in the recorder's cache */
    int status;
    struct cached_rule cache[CACHED_RULES];
    struct walk_record record;
    uint64_t frames[WALK_MAX_FRAMES];
};

struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, 1);
    __uint(key_size, sizeof(uint32_t));
    __uint(value_size, sizeof(struct walk));
} mshot_walks SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(map_flags, BPF_F_MMAPABLE);
    __uint(max_entries, 1);
    __uint(key_size, sizeof(uint32_t));
    __uint(value_size, sizeof(struct walk_rules));
} mshot_rules SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF); /* the loader gives the size */
} mshot_records SEC(".maps");

const volatile struct walk_settings settings SEC(".rodata.walk");

/* Reading a program's memory is reserved to code that may be combined with the GPL's. */
char mshot_license[] SEC("license") = "Dual MIT/GPL";

UNWIND_INLINE void *only_value(void *map)
{
    uint32_t key = 0;
    return bpf_map_lookup_elem(map, &key);
}

__noinline int find_mapping(struct walk *walk)
{
    const struct walk_rules *rules = only_value(&mshot_rules);
    if (!walk || !rules)
        return NEEDS_RULES;
    uint64_t index = walk->process.first_mapping, count = walk->process.mapping_count;
    for (int step = 0; step < WALK_PROCESS_MAPPING_BITS && count > 1; step++) {
        uint64_t half = count / 2;
        index += half * unwind_at_most(rules->mappings[(index + half) % WALK_MAX_MAPPINGS].start,
                                       walk->site);
        count -= half;
    }
    walk->mapping = rules->mappings[index % WALK_MAX_MAPPINGS];
    if (walk->site < walk->mapping.start || walk->site >= walk->mapping.end)
        return NEEDS_RULES;
    /* A rule that was read while the tables were being replaced must never be found again. */
    walk->key = (walk->mapping.tag + walk->epoch) * WALK_HASH_FACTOR;
    uint64_t table = walk->mapping.table;
    if (table == WALK_NO_MODULE)
        return UNWIND_FRAME;
    if (table >= WALK_MAX_TABLES)
        return table == WALK_NEVER ? UNWIND_NO_CFI : NEEDS_RULES;
    walk->table = rules->tables[table];
    return walk->table.bucket_count ? UNWIND_FRAME : NEEDS_RULES;
}

UNWIND_INLINE struct cached_rule *cache_entry(struct walk *walk, uint64_t key)
{
    return &walk->cache[(key ^ key >> 9) % CACHED_RULES];
}

__noinline int find_rule(struct walk *walk)
{
    const struct walk_rules *rules = only_value(&mshot_rules);
    if (!walk || !rules)
        return 0;
    uint64_t key = walk->key + walk->site;
    struct cached_rule *cached = cache_entry(walk, key);
    if (cached->key != key) {
        cached->key = key;
        cached->rule = unwind_table_find(rules->words, WALK_MAX_WORDS - 1, &walk->table,
                                         walk->site - walk->mapping.bias);
    }
    walk->frame.rule = cached->rule;
    return 0;
}

/* Sets the frame's rule if the recorder has cached one under that key. */
__noinline int find_cached(struct frame *frame, uint64_t key)
{
    const struct walk_rules *rules = only_value(&mshot_rules);
    if (!frame || !rules)
        return false;
    const volatile struct unwind_cache_entry *set =
        &rules->cache[key % (WALK_CACHE_ENTRIES / UNWIND_CACHE_WAYS) * UNWIND_CACHE_WAYS];
    for (int way = 0; way < UNWIND_CACHE_WAYS; way++) {
        uint64_t bits = set[way].rule;
        if (bits && set[way].seal == unwind_cache_seal(key, bits)) {
            __builtin_memcpy(&frame->rule, &bits, sizeof(bits));
            return true;
        }
    }
    return false;
}

/* Adds the code around `address` to a key. Returns 0 if it cannot be read. */
UNWIND_INLINE uint64_t key_of_code(struct frame *frame, uint64_t key, uint64_t address)
{
    struct unwind_code *code = (struct unwind_code *)frame->saved;
    if (bpf_probe_read_user(code, sizeof(*code), (const void *)(address - UNWIND_CODE_REACH)))
        return 0;
    return unwind_key_of_code(key, code);
}

/* As unwind_rule_of_generated() finds what it has cached. */
__noinline int find_for_generated(struct frame *frame)
{
    if (!frame)
        return false;
    frame->rule = (struct unwind_rule){.kind = UNWIND_RULE_NO_CFI};
    if (frame->last_step == UNWIND_STEP_GUESSED_FROM_GENERATED)
        return true;
    uint64_t key =
        key_of_code(frame, unwind_key_without_cfi(frame->pc, frame->interrupted), frame->pc);
    if (!key || !find_cached(frame, key))
        return false;
    if (frame->rule.kind == UNWIND_RULE_NO_CFI)
        return true;
    key = key_of_code(frame, key, frame->pc + frame->rule.offset + 1 - UNWIND_CODE_REACH);
    return key && find_cached(frame, key);
}

/* Gives a frame without CFI its rule, and returns an enum unwind_status or NEEDS_RULES. */
__noinline int find_without_cfi(struct walk *walk)
{
    if (!walk)
        return UNWIND_BAD_CFI;
    struct frame *frame = &walk->frame;
    if (walk->mapping.table == WALK_NO_MODULE)
        return find_for_generated(frame) ? UNWIND_FRAME : UNWIND_NO_CFI;
    uint64_t key = walk->mapping.cache_key + frame->pc - walk->mapping.bias;
    if (!find_cached(frame, unwind_key_without_cfi(key, frame->interrupted)))
        return NEEDS_RULES;
    if (frame->rule.kind == UNWIND_RULE_NO_CFI && frame->interrupted &&
        unwind_called_from_outside(ARCHITECTURE, frame->value[EXTRA], walk->mapping.start,
                                   walk->mapping.end))
        frame->rule.kind = UNWIND_RULE_MAYBE_LEAF;
    return UNWIND_FRAME;
}

/* Checks the last step, now that this frame's rule is known, and makes ready for the next. */
__noinline int settle_step(struct frame *frame, int is_generated)
{
    uint64_t before;
    if (!frame || (unwind_step_needs_call(frame->last_step, frame->rule.kind, is_generated) &&
                   (!read_word(frame->pc - sizeof(before), &before) ||
                    !unwind_size_of_call(ARCHITECTURE, before))))
        return false;
    frame->last_step = unwind_step_by(frame->rule.kind, is_generated);
    frame->used_instructions |= frame->rule.kind & UNWIND_RULE_DERIVED;
    frame->rule.kind &= ~UNWIND_RULE_DERIVED;
    return true;
}

__noinline int take_frame(struct walk *walk)
{
    if (!walk)
        return UNWIND_BAD_CFI;
    struct frame *frame = &walk->frame;
    walk->site = frame->pc - !frame->interrupted;
    if (walk->site < walk->mapping.start || walk->site >= walk->mapping.end) {
        int status = find_mapping(walk);
        if (status != UNWIND_FRAME)
            return status;
    }
    bool has_module = walk->mapping.table != WALK_NO_MODULE;
    if (has_module)
        find_rule(walk);
    else
        frame->rule = (struct unwind_rule){.kind = UNWIND_RULE_NO_CFI};
    uint64_t rule_hash = walk_hash_rule(walk->record.rule_hash, &frame->rule);
    if (frame->rule.kind == UNWIND_RULE_NO_CFI) {
        int status = find_without_cfi(walk);
        if (status != UNWIND_FRAME)
            return status;
    }
    if (!settle_step(frame, !has_module))
        return UNWIND_NO_CALL;

    uint64_t index = (uint64_t)walk->record.kernel_depth + walk->record.user_depth;
    if (index >= WALK_MAX_FRAMES)
        return UNWIND_TOO_DEEP;
    walk->frames[index] = frame->rule.kind == UNWIND_RULE_SIGNAL ? frame->pc : walk->site;
    walk->record.user_depth++;
    walk->record.tag_sum += walk->mapping.tag;
    walk->record.rule_hash = rule_hash;
    walk->last_key = walk->mapping.cache_key - walk->mapping.bias;
    return apply_rule(frame);
}

/* A frame in the mapping of the one before, with a cached rule that adds a constant to SP or FP. It
 * changes nothing that take_frame() reads unless it returns true. */
UNWIND_INLINE bool take_ordinary_frame(struct walk *walk)
{
    struct frame *frame = &walk->frame;
    uint64_t site = frame->pc - 1, key = walk->key + site;
    const struct cached_rule *cached = cache_entry(walk, key);
    const struct unwind_rule *rule = &cached->rule;
    if (site < walk->mapping.start || site >= walk->mapping.end || cached->key != key ||
        rule->kind != UNWIND_RULE_OFFSET)
        return false;
    uint64_t cfa = rule->offset, pc;
    if (rule->base == SP)
        cfa += frame->value[SP];
    else if (rule->base == FP && fetch(frame, FP))
        cfa += frame->value[FP];
    else
        return false;

    uint64_t index = (uint64_t)walk->record.kernel_depth + walk->record.user_depth;
    int64_t return_slot = ARCHITECTURE->has_link_register ? rule->extra_slot : -1;
    if (cfa <= frame->value[SP] || index >= WALK_MAX_FRAMES ||
        return_slot == UNWIND_SLOT_UNCHANGED ||
        !read_stack(frame, cfa + return_slot * WORD_SIZE, &pc))
        return false;
    walk->frames[index] = site;
    walk->record.user_depth++;
    walk->record.tag_sum += walk->mapping.tag;
    walk->record.rule_hash = walk_hash_rule(walk->record.rule_hash, rule);
    note_slot(frame, FP, cfa, rule->fp_slot);
    if (!ARCHITECTURE->has_link_register)
        note_slot(frame, EXTRA, cfa, rule->extra_slot);
    frame->pc = pc & ARCHITECTURE->address_mask;
    frame->value[SP] = cfa;
    return true;
}

/* Calls are dear in a kernel that defends against speculation, so this makes none for most frames.
 * Returns whether all of the next FRAMES_IN_ONE_CALL frames were ordinary. */
__noinline int take_ordinary_frames(struct walk *walk)
{
    if (!walk || walk->frame.interrupted || walk->frame.sp_is_lower_bound ||
        walk->frame.last_step != UNWIND_STEP_SURE)
        return false;
    for (int i = 0; i < FRAMES_IN_ONE_CALL; i++) {
        if (!take_ordinary_frame(walk))
            return false;
    }
    return true;
}

/* For a walk that has met an address in no mapping that we know. */
__noinline int has_passed_bottom(struct walk *walk)
{
    if (!walk || !walk->record.user_depth || walk->frame.used_frame_pointer)
        return false;
    uint64_t last = (uint64_t)walk->record.kernel_depth + walk->record.user_depth - 1;
    return last < WALK_MAX_FRAMES &&
           find_cached(&walk->frame, unwind_key_of_bottom(walk->last_key + walk->frames[last])) &&
           unwind_is_bottom_by(&walk->frame.rule, walk->frame.pc);
}

static long each_frame(uint32_t index, struct walk **walk)
{
    (void)index;
    int status = take_ordinary_frames(*walk) ? UNWIND_FRAME : take_frame(*walk);
    if (status == UNWIND_FRAME)
        return 0;
    (*walk)->status = status;
    return 1;
}

/* Fills in the process and thread IDs, as the recorder's PID namespace numbers them. */
UNWIND_INLINE bool identify_thread(struct walk_record *record)
{
    struct bpf_pidns_info numbers;
    if (!settings.pid_namespace_inode) {
        uint64_t both = bpf_get_current_pid_tgid();
        numbers = (struct bpf_pidns_info){.pid = (uint32_t)both, .tgid = both >> 32};
    } else if (bpf_get_ns_current_pid_tgid(settings.pid_namespace_device,
                                           settings.pid_namespace_inode, &numbers,
                                           sizeof(numbers))) {
        return false;
    }
    record->pid = numbers.tgid;
    record->tid = numbers.pid;
    return true;
}

/* An NMI can come while the thread enters or leaves the kernel. Its saved registers are then half
 * written, or are those of an earlier entry. The stack pointer is among them, or is the user's. */
UNWIND_INLINE bool is_crossing(const struct overflow *overflow, uint64_t saved)
{
    uint64_t sp = overflow->registers[at_entry.general[SP]];
    return (int64_t)overflow->registers[at_entry.pc] < 0 &&
           ((int64_t)sp >= 0 || (sp > saved && sp <= saved + SAVED_WORDS * sizeof(uint64_t)));
}

/* The registers are those of the thread's last entry to the kernel. The overflow's own would be the
 * kernel's during a system call, and partly from another moment for a precise event. */
UNWIND_INLINE int walk_user_stack(struct walk *walk, const struct walk_rules *rules,
                                  const struct overflow *overflow)
{
    struct frame *frame = &walk->frame;
    if (walk->record.pid == 0) /* the idle task */
        return UNWIND_ROOT;
    /* The verifier allows no arithmetic on the kernel's pointer, but does on a copy of its bits. */
    const void *saved = (const void *)bpf_task_pt_regs(bpf_get_current_task_btf());
    uint64_t saved_at = 0;
    bpf_probe_read_kernel(&saved_at, sizeof(saved_at), &saved);
    if (is_crossing(overflow, saved_at))
        return UNWIND_SWITCHED_STACK;
    if (bpf_probe_read_kernel(frame->saved, sizeof(frame->saved), saved))
        return UNWIND_LOST_REGISTER;
    enter_interrupted(frame, &at_entry);
    frame->used_frame_pointer = frame->used_instructions = false;
    frame->last_step = UNWIND_STEP_SURE;
    frame->window_size = 0;
    if (frame->pc == 0 && frame->value[SP] == 0) /* one of the kernel's own threads */
        return UNWIND_ROOT;

    walk->epoch = *(const volatile uint64_t *)&rules->epoch;
    walk->site = frame->pc;
    walk->process.bits = rules->processes[walk->record.pid % WALK_PROCESS_SLOTS].bits;
    if (walk->process.pid != walk->record.pid)
        return NEEDS_RULES;
    walk->mapping.end = 0;
    walk->status = UNWIND_TOO_DEEP;
    struct walk *argument = walk;
    bpf_loop(WALK_MAX_FRAMES + 1, each_frame, &argument, 0);
    if (walk->status == NEEDS_RULES && has_passed_bottom(walk))
        walk->status = UNWIND_ROOT;
    if (frame->used_frame_pointer)
        walk->record.flags |= WALK_RECORD_FRAME_POINTER;
    if (frame->used_instructions)
        walk->record.flags |= WALK_RECORD_BY_INSTRUCTIONS;
    return walk->epoch == *(const volatile uint64_t *)&rules->epoch ? walk->status : NEEDS_RULES;
}

UNWIND_INLINE void report_miss(struct walk *walk)
{
    struct walk_record *record = &walk->record;
    record->flags = WALK_RECORD_MISS | (walk->frame.interrupted ? 0 : WALK_RECORD_MISSED_RETURN);
    record->data_address = walk->site;
    record->kernel_depth = record->user_depth = 0;
    bool wake = record->time_ns - walk->woke_at_ns > MISS_WAKE_UP_INTERVAL_NS;
    if (wake)
        walk->woke_at_ns = record->time_ns;
    bpf_ringbuf_output(&mshot_records, record, sizeof(*record),
                       wake ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP);
}

/* Waking the recorder costs more than a walk, so only the record that passes the mark does it. */
UNWIND_INLINE bool send_sample(struct walk *walk)
{
    uint64_t depth = (uint64_t)walk->record.kernel_depth + walk->record.user_depth;
    if (depth > WALK_MAX_FRAMES)
        return false;
    uint64_t size = sizeof(walk->record) + depth * sizeof(*walk->frames);
    uint64_t waiting = bpf_ringbuf_query(&mshot_records, BPF_RB_AVAIL_DATA);
    bool wake = waiting < settings.wake_up_bytes &&
                waiting + BPF_RINGBUF_HDR_SZ + size >= settings.wake_up_bytes;
    return bpf_ringbuf_output(&mshot_records, &walk->record, size,
                              wake ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP) == 0;
}

SEC("perf_event")
int mshot_walk(struct overflow *overflow)
{
    struct walk *walk = only_value(&mshot_walks);
    const struct walk_rules *rules = only_value(&mshot_rules);
    if (!walk || !rules)
        return KEEP_KERNELS_SAMPLE;
    struct walk_record *record = &walk->record;
    *record = (struct walk_record){
        .time_ns = bpf_ktime_get_ns(),
        .period = overflow->period,
        .pc = overflow->registers[at_entry.pc],
        .data_address = overflow->data_address,
        .cpu = bpf_get_smp_processor_id(),
        .event = settings.event,
    };
    if (!identify_thread(record))
        return KEEP_KERNELS_SAMPLE;
    if ((int64_t)record->pc < 0) {
        /* Two cases are left to the recorder: the interrupt arrived late, in a kernel that is not
         * sampled; or the kernel's stack is longer than our room for it. */
        long size = settings.with_kernel_stack
                        ? bpf_get_stack(overflow, walk->frames,
                                        WALK_MAX_KERNEL_FRAMES * sizeof(*walk->frames), 0)
                        : 0;
        if (size <= 0 || size == WALK_MAX_KERNEL_FRAMES * sizeof(*walk->frames))
            return KEEP_KERNELS_SAMPLE;
        record->kernel_depth = (uint64_t)size / sizeof(*walk->frames);
    }

    /* A stack that is too deep, or that was being switched, would be cut in the recorder too, so it
     * is sent as it is. After any other failure the recorder may do better with the kernel's copy
     * of the stack: it has the whole CFI, and it knows if the process has changed. */
    int status = walk_user_stack(walk, rules, overflow);
    if (status == UNWIND_TOO_DEEP || status == UNWIND_SWITCHED_STACK) {
        record->flags |= status == UNWIND_TOO_DEEP ? WALK_RECORD_TOO_DEEP : WALK_RECORD_SWITCHING;
    } else if (status != UNWIND_ROOT) {
        if (status == NEEDS_RULES)
            report_miss(walk);
        return KEEP_KERNELS_SAMPLE;
    }
    return send_sample(walk) ? DROP_KERNELS_SAMPLE : KEEP_KERNELS_SAMPLE;
}
