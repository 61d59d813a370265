/* Finishes on the host what firmware could not. */
#include "symbolizer/firmware/repair.h"

#include <string.h>

#include "base/map.h"
#include "formats/firmware/fault_text.h"
#include "unwind/firmware/backtrace.h"
#include "unwind/firmware/spans.h"

struct repair {
    struct profile *profile;
    uint32_t module;
    const struct firmware_image *image; /* or NULL */
    struct firmware_stack stack;        /* the one in hand */
    bool ran_without_rules;
};

static void load_stack(struct repair *repair, uint32_t node, unsigned flags)
{
    const struct profile *profile = repair->profile;
    repair->stack.frames.count = 0;
    repair->stack.truncated = flags & MSHOT_SAMPLE_TRUNCATED;
    repair->stack.ends_in_link = flags & MSHOT_SAMPLE_NEEDS_REPAIR;
    for (; node; node = profile->stacks.items[node].parent) {
        uint32_t location = profile->stacks.items[node].location;
        VEC_PUSH(&repair->stack.frames, profile->locations.items[location].address);
    }
}

static unsigned verified_flags(const struct firmware_stack *stack, unsigned flags)
{
    flags &= ~(MSHOT_SAMPLE_TRUNCATED | MSHOT_SAMPLE_NEEDS_REPAIR);
    return flags | (stack->truncated ? MSHOT_SAMPLE_TRUNCATED : 0);
}

static uint32_t store_stack(struct repair *repair, const struct firmware_stack *stack)
{
    uint32_t node = 0;
    for (size_t i = stack->frames.count; i--;) {
        uint64_t frame = stack->frames.items[i];
        bool is_stray = repair->image && !firmware_is_code(repair->image, frame);
        uint32_t location =
            profile_location(repair->profile, is_stray ? 0 : repair->module, frame, 0);
        node = profile_stack(repair->profile, node, location);
    }
    return node;
}

static bool is_from_firmware(const struct repair *repair, const struct profile_sample *sample)
{
    const struct profile *profile = repair->profile;
    uint32_t location = profile->stacks.items[sample->stack].location;
    return sample->stack && profile->locations.items[location].module == repair->module;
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
            if (repair->image && sample->flags & MSHOT_SAMPLE_NEEDS_REPAIR &&
                firmware_span_at(repair->image, stack->frames.items[0]).rule.kind &&
                stack->frames.count == 2)
                repair->ran_without_rules = true;
            firmware_stack_verify(repair->image, stack);
            entry->value =
                (uint64_t)verified_flags(stack, sample->flags) << 32 | store_stack(repair, stack);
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
    firmware_stack_verify(repair->image, &repair->stack);
    struct firmware_stack unwound = {0};
    if (repair->image)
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
        if (crash->registers.count && !crash->pc && !crash->stack)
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

/* After a watchdog's reset, or a fault that could not save its PC, the last sample is all there is
 * to tell where it happened. */
static void borrow_sample(struct repair *repair, struct profile_moment *crash,
                          const struct profile_sample *last)
{
    AUTO_BUFFER struct buffer text = {0};
    buffer_format(&text, "%s%s; the stack is that of the last sample",
                  crash->text ? crash->text : "unknown", crash->registers.count ? "" : " reset");
    crash->text = profile_text(repair->profile, buffer_text(&text));
    load_stack(repair, last->stack, last->flags);
    crash->pc = repair->stack.frames.items[0];
    crash->stack = last->stack;
    crash->flags = last->flags;
    crash->thread = last->thread;
}

static void complete_crash(struct repair *repair, struct profile_moment *crash)
{
    describe_fault(repair, crash);
    const struct profile_sample *last = last_sample(repair, crash);
    if (!last)
        return;
    /* A crash has no time if no handler ran, or if the sampler's state was overwritten. */
    crash->time_ns = MAX_OF(crash->time_ns, last->time_ns);
    if (!crash->stack)
        borrow_sample(repair, crash, last);
}

void firmware_repair_profile(struct profile *profile, uint32_t source, struct elf_file *elf,
                             struct notifier *notifier)
{
    AUTO_FIRMWARE_IMAGE struct firmware_image image = {0};
    struct error *error = elf ? firmware_image_init(&image, elf) : NULL;
    if (error)
        notify(notifier, "the firmware's stacks are unchecked: %s", error->message);
    struct repair repair = {
        .profile = profile,
        .module = profile->sources.items[source].first_module,
        .image = elf && !error ? &image : NULL,
    };
    error_free(error);

    repair_samples(&repair);
    VEC_FOREACH(moment, &profile->moments) {
        bool is_crash = moment->type == MSHOT_RECORD_CRASH;
        if (moment->source != source || (!is_crash && moment->type != MSHOT_RECORD_TASK))
            continue;
        unwind_moment(&repair, moment);
        if (is_crash)
            complete_crash(&repair, moment);
    }
    if (repair.ran_without_rules) {
        notify(notifier,
               "the firmware ran without its unwind rules, so a sample has only its PC and caller\n"
               "  try: microshot rules %s, after linking and before making the image to flash",
               elf->path);
    }
    VEC_FREE(&repair.stack.frames);
}
