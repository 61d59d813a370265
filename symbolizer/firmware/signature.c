/* A signature is the cause and the innermost functions. It has no addresses or lines. Calls that
 * were inlined or made as a jump count like others, since the next build may make them so. */
#include "symbolizer/firmware/signature.h"

#include <ctype.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "formats/profile/frames.h"
#include "unwind/firmware/image.h"

enum {
    SIGNED_FUNCTIONS = 3,
    LEAST_RECURSION = 3,
    HANG_SAMPLES = 32,
    NEAR_STACK_BYTES = 256,
};

typedef VEC(const char *) name_list;

struct signer {
    struct symbolizer *symbolizer;
    struct profile *profile;
    bool lacks_names;
};

static const struct profile_location *location_of(const struct signer *signer, uint32_t node)
{
    return &signer->profile->locations.items[signer->profile->stacks.items[node].location];
}

/* Below an interrupt's handler lies whatever it happened to interrupt. */
static bool was_interrupted(const struct signer *signer, uint32_t node)
{
    return !(location_of(signer, node)->address & 1);
}

/* The function that `caller` called, if that went on to `callee` with a jump; else 0. */
static uint32_t find_tail_caller(struct signer *signer, struct profile_location callee,
                                 struct profile_location caller)
{
    const struct firmware_image *image =
        caller.module ? symbolizer_firmware_image(signer->symbolizer,
                                                  &signer->profile->modules.items[caller.module])
                      : NULL;
    struct instruction call;
    if (!image || !firmware_call_at(image, caller.address, &call) || !call.target)
        return 0;
    const struct firmware_function *called = firmware_function_at(image, call.target);
    return called && called != firmware_function_at(image, callee.address)
               ? profile_location(signer->profile, caller.module, call.target, 0)
               : 0;
}

static void add_name(struct signer *signer, const struct profile_line *line, name_list *names)
{
    const struct profile_function *function = &signer->profile->functions.items[line->function];
    signer->lacks_names |= function->unnamed && function->module;
    VEC_PUSH(names, function->name);
}

/* From the innermost. */
static void list_names(struct signer *signer, uint32_t node, name_list *names)
{
    struct profile *profile = signer->profile;
    while (node) {
        uint32_t location = profile->stacks.items[node].location;
        uint32_t parent = profile->stacks.items[node].parent;
        for (size_t i = 0; i < profile->locations.items[location].line_count; i++)
            add_name(signer, &profile_lines(profile, location)[i], names);
        if (!parent || was_interrupted(signer, parent))
            return;
        location =
            find_tail_caller(signer, *location_of(signer, node), *location_of(signer, parent));
        if (location && !profile->locations.items[location].line_count)
            symbolizer_name_profile(signer->symbolizer, profile);
        if (location)
            add_name(signer,
                     &profile_lines(profile,
                                    location)[profile->locations.items[location].line_count - 1],
                     names);
        node = parent;
    }
}

static bool have_one_root(const name_list *a, const name_list *b)
{
    return a->count && b->count && strcmp(VEC_LAST(a), VEC_LAST(b)) == 0;
}

/* The newest of those with the commonest root: the very last may have hit an interrupt's handler.
 */
static const name_list *usual_stack(const name_list *stacks, size_t count)
{
    const name_list *usual = NULL;
    for (size_t i = 0, most = 0; i < count; i++) {
        size_t alike = 0;
        for (size_t j = i; j < count; j++)
            alike += have_one_root(&stacks[i], &stacks[j]);
        usual = alike > most ? &stacks[i] : usual;
        most = MAX_OF(most, alike);
    }
    return usual;
}

/* A hang is sampled anywhere in its loop, so only the callers that its samples share are kept. */
static void keep_shared_callers(struct signer *signer, const struct profile_moment *crash,
                                name_list *names)
{
    const sample_list *samples = &signer->profile->samples;
    name_list stacks[HANG_SAMPLES] = {0};
    size_t taken = 0;
    for (size_t i = samples->count; i-- && taken < HANG_SAMPLES;)
        if (samples->items[i].thread == crash->thread &&
            !(samples->items[i].flags & MSHOT_SAMPLE_TRUNCATED))
            list_names(signer, samples->items[i].stack, &stacks[taken++]);
    const name_list *usual = usual_stack(stacks, taken);
    if (usual) {
        size_t shared = usual->count;
        for (const name_list *other = stacks; other < stacks + taken; other++) {
            size_t same = 0;
            while (same < MIN_OF(shared, other->count) &&
                   strcmp(other->items[other->count - 1 - same],
                          usual->items[usual->count - 1 - same]) == 0)
                same++;
            shared = same ? same : shared;
        }
        names->count = 0;
        for (size_t i = usual->count - shared; i < usual->count; i++)
            VEC_PUSH(names, usual->items[i]);
    }
    for (size_t i = 0; i < taken; i++)
        VEC_FREE(&stacks[i]);
}

static bool faulted_at_stack_pointer(struct signer *signer, const struct profile_moment *crash)
{
    const struct profile *profile = signer->profile;
    const struct firmware_image *image = symbolizer_firmware_image(
        signer->symbolizer,
        &profile->modules.items[profile->sources.items[crash->source].first_module]);
    VEC_FOREACH(saved, &crash->registers)
        if (image && saved->number == image->architecture->stack_pointer &&
            crash->has_fault_address &&
            crash->fault_address - saved->value + NEAR_STACK_BYTES < 2 * (uint64_t)NEAR_STACK_BYTES)
            return true;
    return false;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* The stack may run out in any function of the cycle, or in one that they call. */
static bool describe_recursion(const name_list *names, struct buffer *text)
{
    AUTO_VEC name_list sorted = {0};
    VEC_FOREACH(name, names)
        VEC_PUSH(&sorted, *name);
    VEC_SORT(&sorted, compare_names);
    for (size_t i = 0, run = 1; i + 1 < sorted.count; i++) {
        run = strcmp(sorted.items[i], sorted.items[i + 1]) ? 1 : run + 1;
        if (run == LEAST_RECURSION)
            buffer_format(text, "%s%s", text->size ? ", " : "stack overflow in the recursion of ",
                          sorted.items[i]);
    }
    return text->size;
}

/* False if it is none, or has a stack that signs it as well as any other crash's does. The last
 * sample may be from before the guilty call, and a stump shows only where the room ran out. */
static bool describe_overflow(struct signer *signer, const struct profile_moment *crash,
                              const name_list *names, struct buffer *text)
{
    bool is_at_stack_pointer = faulted_at_stack_pointer(signer, crash);
    bool has_no_room = crash->stack_size && !crash->stack_unused;
    if ((is_at_stack_pointer || crash->lacks_pc || has_no_room) && describe_recursion(names, text))
        return true;
    bool is_stump = crash->flags & MSHOT_SAMPLE_TRUNCATED && names->count < SIGNED_FUNCTIONS;
    if (!(crash->lacks_pc && crash->has_sampled_stack) && !(is_at_stack_pointer && is_stump))
        return false;
    buffer_append_text(text, "likely stack overflow");
    if (crash->thread != PROFILE_NO_THREAD)
        buffer_format(text, " in task %s",
                      signer->profile->threads.items[crash->thread].process_name);
    return true;
}

/* Leaves out what a rebuild changes: folders, line numbers, addresses, and all from the raw status
 * or a remark on. */
static void describe_cause(const char *cause, struct buffer *text)
{
    size_t word = 0;
    for (const char *at = cause; *at && *at != ';' && !text_starts_with(at, " ["); at++) {
        if (*at == '/' || *at == '\\') {
            text->size = word;
        } else if (text_starts_with(at, "0x")) {
            at += 1 + strspn(at + 2, "0123456789abcdefABCDEF");
        } else if (isdigit((uint8_t)at[1]) &&
                   (*at == ':' || (*at == ' ' && text_ends_with(buffer_text(text), "line")))) {
            at += strspn(at + 1, "0123456789");
        } else {
            buffer_append_byte(text, *at);
            word = *at == ' ' ? text->size : word;
        }
    }
}

static bool only_reports(const char *function)
{
    static const char *const names[] = {"abort",         "raise",         "_exit",        "_kill",
                                        "vAssertCalled", "assert_failed", "Error_Handler"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcmp(function, names[i]) == 0)
            return true;
    return text_starts_with(function, "mshot_") || text_starts_with(function, "__assert");
}

static void describe_calls(const name_list *names, struct buffer *text)
{
    size_t i = 0;
    while (i + 1 < names->count && only_reports(names->items[i]))
        i++;
    for (size_t first = i, shown = 0; i < names->count && shown < SIGNED_FUNCTIONS; i++)
        if (i == first || strcmp(names->items[i], names->items[i - 1]) != 0)
            buffer_format(text, "%s%s", shown++ ? " < " : " in ", names->items[i]);
}

static uint32_t leave_handler(const struct signer *signer, uint32_t stack)
{
    for (uint32_t node = stack; (node = signer->profile->stacks.items[node].parent);)
        if (was_interrupted(signer, node))
            return node;
    return stack;
}

char *firmware_signature(struct symbolizer *symbolizer, struct profile *profile,
                         const struct profile_moment *crash, bool is_in_handler)
{
    struct signer signer = {symbolizer, .profile = profile};
    AUTO_VEC name_list names = {0};
    list_names(&signer, is_in_handler ? leave_handler(&signer, crash->stack) : crash->stack,
               &names);
    AUTO_BUFFER struct buffer text = {0};
    if (!describe_overflow(&signer, crash, &names, &text)) {
        if (crash->has_sampled_stack)
            keep_shared_callers(&signer, crash, &names);
        describe_cause(crash->text ? crash->text : "unknown", &text);
        describe_calls(&names, &text);
    }
    const struct profile_module *module =
        &profile->modules.items[profile->sources.items[crash->source].first_module];
    if (signer.lacks_names)
        buffer_format(&text, ", in build %s", build_id_hex(&module->description.build_id).text);
    return buffer_take(&text);
}
