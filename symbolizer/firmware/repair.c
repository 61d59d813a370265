/* Finishes on the host what firmware could not. */
#include "symbolizer/firmware/repair.h"

#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/map.h"
#include "formats/firmware/fault_text.h"
#include "formats/firmware/freestanding/frames.h"
#include "microshot_firmware.h"
#include "unwind/firmware/backtrace.h"
#include "unwind/firmware/derived.h"

struct repair {
    struct profile *profile;
    uint32_t module;
    const struct firmware_image *image; /* or NULL */
    struct firmware_stack stack;        /* the one in hand */
    bool ran_without_rules;
};

static void append_frames(struct repair *repair, uint32_t node)
{
    const struct profile *profile = repair->profile;
    for (; node; node = profile->stacks.items[node].parent) {
        uint32_t location = profile->stacks.items[node].location;
        VEC_PUSH(&repair->stack.frames, profile->locations.items[location].address);
    }
}

static void load_stack(struct repair *repair, uint32_t node, unsigned flags)
{
    repair->stack.frames.count = 0;
    repair->stack.truncated = flags & MSHOT_SAMPLE_TRUNCATED;
    repair->stack.ends_in_link = flags & MSHOT_SAMPLE_NEEDS_REPAIR;
    append_frames(repair, node);
}

static unsigned verified_flags(const struct firmware_stack *stack, unsigned flags)
{
    flags &= ~(MSHOT_SAMPLE_TRUNCATED | MSHOT_SAMPLE_NEEDS_REPAIR);
    return flags | (stack->truncated ? MSHOT_SAMPLE_TRUNCATED : 0);
}

static uint32_t module_at(const struct repair *repair, uint64_t frame)
{
    const struct firmware_image *image = firmware_image_of(repair->image, frame);
    return image != repair->image && image->module ? image->module : repair->module;
}

static uint32_t locate(struct repair *repair, uint64_t frame)
{
    struct profile *profile = repair->profile;
    bool is_code = repair->image && firmware_is_code(repair->image, frame);
    if (is_code)
        return profile_location(profile, module_at(repair, frame), frame, 0);
    if (frame != MSHOT_FRAME_SECURE && frame != MSHOT_FRAME_NON_SECURE)
        return profile_location(profile, repair->image ? 0 : repair->module, frame, 0);
    uint32_t marker = profile_marker(
        profile, frame == MSHOT_FRAME_SECURE ? FIRMWARE_NAME_SECURE : FIRMWARE_NAME_NON_SECURE);
    return profile_location(profile, 0, frame, marker);
}

static uint32_t store_stack(struct repair *repair, const struct firmware_stack *stack)
{
    uint32_t node = 0;
    for (size_t i = stack->frames.count; i--;)
        node = profile_stack(repair->profile, node, locate(repair, stack->frames.items[i]));
    return node;
}

static bool is_from_firmware(const struct repair *repair, const struct profile_sample *sample)
{
    const struct profile *profile = repair->profile;
    uint32_t location = profile->stacks.items[sample->stack].location;
    return sample->stack && profile->locations.items[location].module == repair->module;
}

/* Rules from instructions do not count: an earlier `microshot rules` may have found fewer. */
static bool lacked_rule_of_cfi(const struct repair *repair)
{
    if (!repair->image || !repair->stack.ends_in_link || repair->stack.frames.count != 2 ||
        firmware_image_of(repair->image, repair->stack.frames.items[0]) != repair->image)
        return false;
    struct rule_span span = firmware_span_at(repair->image, repair->stack.frames.items[0]);
    return span.rule.kind && !span.overrides_cfi;
}

static unsigned flags_of_code(const struct repair *repair)
{
    for (size_t i = 0; repair->image && i + 1 < repair->stack.frames.count; i++) {
        const struct firmware_function *function =
            firmware_function_at(repair->image, repair->stack.frames.items[i]);
        if (function && firmware_rules_are_derived(function))
            return MSHOT_SAMPLE_BY_INSTRUCTIONS;
    }
    return 0;
}

static void repair_samples(struct repair *repair)
{
    /* From a stack and its flags, each in half of a word, to the same after repair. */
    struct map repaired = {0};
    struct firmware_stack *stack = &repair->stack;
    VEC_FOREACH(sample, &repair->profile->samples) {
        if (!is_from_firmware(repair, sample))
            continue;
        struct map_entry *entry =
            map_insert(&repaired, (uint64_t)sample->flags << 32 | sample->stack);
        if (!entry->value) {
            load_stack(repair, sample->stack, sample->flags);
            repair->ran_without_rules |= lacked_rule_of_cfi(repair);
            firmware_stack_verify(repair->image, stack);
            uint64_t flags = verified_flags(stack, sample->flags) | flags_of_code(repair);
            entry->value = flags << 32 | store_stack(repair, stack);
        }
        sample->stack = (uint32_t)entry->value;
        sample->flags = (uint16_t)(entry->value >> 32);
    }
    map_deinit(&repaired);
}

struct saved_memory {
    struct cfi_memory reader;
    const struct profile_moment *moment;
};

static bool read_saved_memory(struct cfi_memory *self, uint64_t address, void *bytes, size_t size)
{
    VEC_FOREACH(copy, &CONTAINER_OF(self, struct saved_memory, reader)->moment->memory) {
        uint64_t offset = address - copy->address;
        if (offset <= copy->size && size <= copy->size - offset) {
            memcpy(bytes, copy->bytes + offset, size);
            return true;
        }
    }
    return false;
}

static void unwind_saved_state(const struct firmware_image *image,
                               const struct profile_moment *moment, struct firmware_stack *stack)
{
    struct saved_memory memory = {{read_saved_memory}, moment};
    struct unwind_registers registers = {.pc = moment->pc, .interrupted = true};
    VEC_FOREACH(saved, &moment->registers) {
        if (saved->number < UNWIND_REGISTER_COUNT)
            unwind_register_set(&registers, saved->number, saved->value);
    }
    firmware_backtrace(image, &registers, &memory.reader, MSHOT_MAX_DEPTH, stack);
    firmware_stack_verify(image, stack);
}

/* The host has all the DWARF but only the top of the stack; the firmware had the reverse. */
static void unwind_moment(struct repair *repair, struct profile_moment *moment)
{
    load_stack(repair, moment->stack, moment->flags);
    /* A hook gives a PC of 0 for a task whose registers it could not read. */
    if (moment->type == MSHOT_RECORD_TASK && moment->stack && !repair->stack.frames.items[0]) {
        moment->stack = 0;
        moment->flags = MSHOT_SAMPLE_TRUNCATED;
    }
    if (moment->type == MSHOT_RECORD_TASK && !moment->stack && !moment->pc)
        return;
    firmware_stack_verify(repair->image, &repair->stack);
    struct firmware_stack unwound = {0};
    if (repair->image && (repair->stack.truncated || !repair->stack.frames.count))
        unwind_saved_state(repair->image, moment, &unwound);
    const struct firmware_stack *best = &repair->stack;
    if (unwound.frames.count > best->frames.count || (unwound.frames.count && !unwound.truncated))
        best = &unwound;
    moment->stack = store_stack(repair, best);
    moment->flags = verified_flags(best, best == &unwound ? 0 : moment->flags);
    if (best->frames.count && moment->type == MSHOT_RECORD_TASK)
        moment->pc = best->frames.items[0];
    VEC_FREE(&unwound.frames);
}

/* An assert has its own text, and the fault that it raised is of no interest. */
static void describe_fault(struct repair *repair, struct profile_moment *crash)
{
    if (crash->fault_status.count && !crash->text) {
        struct firmware_fault fault = {0};
        firmware_fault_decode(crash->fault_status.items, crash->fault_status.count, &fault);
        crash->lacks_pc = crash->registers.count && !crash->pc && !crash->stack;
        if (crash->lacks_pc)
            buffer_format(&fault.text, "; the PC could not be saved, as when a stack overflows");
        crash->text = profile_text(repair->profile, buffer_text(&fault.text));
        crash->has_fault_address = fault.has_address;
        crash->fault_address = fault.address;
        buffer_deinit(&fault.text);
    }
    crash->fault_status.count = 0;
}

/* Of the task that crashed, if that is known. */
static const struct profile_sample *last_sample(const struct repair *repair,
                                                const struct profile_moment *crash)
{
    const struct profile_sample *last = NULL;
    VEC_FOREACH(sample, &repair->profile->samples) {
        bool same_task = crash->thread == PROFILE_NO_THREAD || crash->thread == sample->thread;
        if (is_from_firmware(repair, sample) && same_task &&
            (!last || sample->time_ns >= last->time_ns))
            last = sample;
    }
    return last;
}

static void add_to_cause(struct repair *repair, struct profile_moment *crash, const char *more)
{
    AUTO_FREE char *text = alloc_format("%s%s", crash->text ? crash->text : "unknown", more);
    crash->text = profile_text(repair->profile, text);
}

static void find_calls_in_copy(struct repair *repair, struct profile_moment *crash)
{
    struct saved_memory memory = {{read_saved_memory}, crash};
    repair->stack.frames.count = 0;
    firmware_backtrace_above(repair->image, crash->memory.items[0].address, &memory.reader,
                             MSHOT_MAX_DEPTH, &repair->stack);
    if (!repair->stack.frames.count)
        return;
    crash->stack = store_stack(repair, &repair->stack);
    crash->flags = verified_flags(&repair->stack, 0);
    add_to_cause(repair, crash, "; the stack is the calls left in memory, less the innermost");
}

/* After a watchdog's reset, or a fault that could not save its PC, the last sample is all there is
 * to tell where it happened. */
static void borrow_sample(struct repair *repair, struct profile_moment *crash,
                          const struct profile_sample *last)
{
    add_to_cause(repair, crash,
                 crash->thread != PROFILE_NO_THREAD
                     ? "; the stack is that of the last sample"
                     : " reset; the stack is that of the last sample, and sampling may have "
                       "stopped before the hang, as it does while interrupts are masked");
    load_stack(repair, last->stack, last->flags);
    crash->pc = repair->stack.frames.items[0];
    crash->stack = last->stack;
    crash->flags = last->flags;
    crash->thread = last->thread;
    crash->has_sampled_stack = true;
}

static void complete_crash(struct repair *repair, struct profile_moment *crash)
{
    describe_fault(repair, crash);
    if (!crash->stack && crash->memory.count && repair->image)
        find_calls_in_copy(repair, crash);
    const struct profile_sample *last = last_sample(repair, crash);
    if (!last)
        return;
    /* A crash has no time if no handler ran, or if the sampler's state was overwritten. */
    crash->time_ns = MAX_OF(crash->time_ns, last->time_ns);
    if (!crash->stack)
        borrow_sample(repair, crash, last);
}

/* A crash in a call that the task switch made goes on into the task that it had just saved. */
static void join_running_task(struct repair *repair, struct profile_moment *crash,
                              const struct profile_moment *task)
{
    crash->stack_size = task->stack_size;
    crash->stack_unused = task->stack_unused;
    load_stack(repair, crash->stack, crash->flags);
    uint64_t outermost = crash->stack ? VEC_LAST(&repair->stack.frames) : 0;
    if (!repair->image || !(outermost & 1) || !firmware_is_in_task_switch(repair->image, outermost))
        return;
    append_frames(repair, task->stack);
    crash->stack = store_stack(repair, &repair->stack);
    crash->flags = task->flags;
}

static void complete_moments(struct repair *repair, uint32_t source)
{
    static const char *const states[] = {
        [MSHOT_TASK_READY] = "ready",
        [MSHOT_TASK_BLOCKED] = "blocked",
        [MSHOT_TASK_SUSPENDED] = "suspended",
    };
    struct profile *profile = repair->profile;
    struct profile_moment *crash = NULL, *kept = profile->moments.items;
    VEC_FOREACH(moment, &profile->moments) {
        *kept = *moment;
        bool is_ours = kept->source == source;
        if (is_ours && kept->type == MSHOT_RECORD_CRASH) {
            crash = kept;
            unwind_moment(repair, crash);
            complete_crash(repair, crash);
        } else if (is_ours && kept->type == MSHOT_RECORD_TASK) {
            unwind_moment(repair, kept);
            if (!kept->text && (unsigned)kept->code < COUNT_OF(states))
                kept->text = states[kept->code];
            if (kept->code == MSHOT_TASK_RUNNING && crash) {
                join_running_task(repair, crash, kept);
                profile_moment_deinit(kept);
                continue;
            }
        }
        kept++;
    }
    profile->moments.count = (size_t)(kept - profile->moments.items);
}

void firmware_repair_profile(struct profile *profile, uint32_t source,
                             const struct firmware_image *image, struct notifier *notifier)
{
    struct repair repair = {
        .profile = profile,
        .module = profile->sources.items[source].first_module,
        .image = image,
    };
    repair_samples(&repair);
    complete_moments(&repair, source);
    if (repair.ran_without_rules) {
        notify(notifier,
               "the firmware ran without its unwind rules, so a sample has only its PC and caller\n"
               "  try: microshot rules %s, after linking and before making the image to flash",
               image->elf->path);
    }
    VEC_FREE(&repair.stack.frames);
}
