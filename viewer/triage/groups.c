/* Crashes of many dumps, grouped by their signatures. */
#include "viewer/triage/groups.h"

#include "base/cleanup.h"
#include "base/units.h"
#include "formats/elf/freestanding/note.h"
#include "formats/export/json.h"
#include "formats/profile/frames.h"
#include "viewer/info/text.h"

enum {
    SHOWN_FRAMES = 12,
    SHOWN_TEXTS = 3,
};

/* Distinct texts, in the order in which they came, and how often each did. */
struct text_counts {
    VEC(struct text_count {
        const char *text;
        uint64_t count;
    })
    list;
    struct map places; /* 1 + the index, by the text's pointer */
};

struct group_frame {
    const char *function, *file;
    uint32_t line;
};

/* The cause and the stack are those of its first crash. */
struct crash_group {
    const char *signature, *cause;
    uint64_t count;
    VEC(struct group_frame) stack;
    bool truncated;
    struct text_counts dumps, builds, versions, devices;
};

struct other_dump {
    const char *dump, *reason;
};

static const char *keep(struct triage *triage, const char *text)
{
    return text ? string_set_add(&triage->strings, text, strlen(text)) : NULL;
}

static void count_text(struct triage *triage, struct text_counts *counts, const char *text)
{
    if (!text || !*text)
        return;
    text = keep(triage, text);
    struct map_entry *place = map_insert(&counts->places, (uintptr_t)text);
    if (!place->value) {
        VEC_PUSH(&counts->list, (struct text_count){.text = text});
        place->value = counts->list.count;
    }
    counts->list.items[place->value - 1].count++;
}

static struct crash_group new_group(struct triage *triage, const char *signature,
                                    const struct profile *profile,
                                    const struct profile_moment *crash)
{
    struct crash_group group = {.signature = signature,
                                .cause = keep(triage, crash->text),
                                .truncated = crash->flags & MSHOT_SAMPLE_TRUNCATED};
    AUTO_VEC frame_list frames = {0};
    frames_of_stack(profile, crash->stack, &frames);
    VEC_FOREACH(frame, &frames)
        VEC_PUSH(&group.stack,
                 (struct group_frame){keep(triage, frame->name), keep(triage, frame->line->file),
                                      frame->line->line});
    return group;
}

void triage_add_crash(struct triage *triage, const char *dump, const char *signature,
                      const struct profile *profile, const struct profile_moment *crash)
{
    signature = keep(triage, signature);
    struct map_entry *place = map_insert(&triage->by_signature, (uintptr_t)signature);
    if (!place->value) {
        VEC_PUSH(&triage->groups, new_group(triage, signature, profile, crash));
        place->value = triage->groups.count;
    }
    struct crash_group *group = &triage->groups.items[place->value - 1];
    const struct profile_source *source = &profile->sources.items[crash->source];
    const struct build_id *build =
        &profile->modules.items[source->first_module].description.build_id;
    group->count++;
    count_text(triage, &group->dumps, dump);
    count_text(triage, &group->builds, build_id_hex(build).text);
    count_text(triage, &group->versions, source->run.firmware_version);
    count_text(triage, &group->devices, source->run.device_id);
}

void triage_add_other(struct triage *triage, const char *dump, const char *reason)
{
    VEC_PUSH(&triage->others, (struct other_dump){keep(triage, dump), keep(triage, reason)});
}

static int compare_groups(const void *left, const void *right)
{
    const struct crash_group *a = left, *b = right;
    return a->count != b->count ? COMPARE(b->count, a->count) : strcmp(a->signature, b->signature);
}

static void write_texts(const char *label, const struct text_counts *counts, size_t limit,
                        FILE *out)
{
    AUTO_BUFFER struct buffer line = {0};
    for (size_t i = 0; i < MIN_OF(counts->list.count, limit); i++) {
        const struct text_count *item = &counts->list.items[i];
        buffer_format(&line, "%s%s", i ? ", " : "", item->text);
        if (item->count > 1)
            buffer_format(&line, " (%s)", units_count(item->count).text);
    }
    if (counts->list.count > limit)
        buffer_format(&line, " and %s more", units_count(counts->list.count - limit).text);
    if (line.size)
        info_line(out, "  %-9s %s", label, buffer_text(&line));
}

static void write_group(const struct crash_group *group, FILE *out)
{
    info_line(out, "%s crash%s: %s", units_count(group->count).text, group->count == 1 ? "" : "es",
              group->signature);
    write_texts("versions", &group->versions, SIZE_MAX, out);
    write_texts("builds", &group->builds, SHOWN_TEXTS, out);
    write_texts("devices", &group->devices, SHOWN_TEXTS, out);
    write_texts("dumps", &group->dumps, SHOWN_TEXTS, out);
    info_line(out, "  The first: %s", group->cause ? group->cause : "unknown");
    for (size_t i = 0; i < MIN_OF(group->stack.count, SHOWN_FRAMES); i++) {
        const struct group_frame *frame = &group->stack.items[i];
        if (frame->file && frame->line)
            info_line(out, "    #%-3zu %s at %s:%u", i, frame->function, frame->file, frame->line);
        else
            info_line(out, "    #%-3zu %s", i, frame->function);
    }
    if (group->stack.count > SHOWN_FRAMES)
        info_line(out, "         … %zu more frames", group->stack.count - SHOWN_FRAMES);
    else if (group->truncated)
        info_line(out, "         " FRAME_NAME_TRUNCATED);
}

void triage_write_text(struct triage *triage, FILE *out)
{
    VEC_SORT(&triage->groups, compare_groups);
    uint64_t crashes = 0;
    VEC_FOREACH(group, &triage->groups)
        crashes += group->count;
    info_line(out, "%s crash%s in %s group%s", units_count(crashes).text, crashes == 1 ? "" : "es",
              units_count(triage->groups.count).text, triage->groups.count == 1 ? "" : "s");
    VEC_FOREACH(group, &triage->groups) {
        fputc('\n', out);
        write_group(group, out);
    }
    if (triage->others.count)
        fprintf(out, "\nIn no group (%s)\n", units_count(triage->others.count).text);
    VEC_FOREACH(other, &triage->others)
        info_line(out, "  %s: %s", other->dump, other->reason);
}

static json_t *list_texts(const struct text_counts *counts)
{
    json_t *array = json_array();
    VEC_FOREACH(item, &counts->list)
        json_push(array, json_text(item->text));
    return array;
}

void triage_write_json(struct triage *triage, FILE *out)
{
    VEC_SORT(&triage->groups, compare_groups);
    json_t *root = json_array();
    VEC_FOREACH(group, &triage->groups) {
        json_t *object = json_object(), *stack = json_array();
        VEC_FOREACH(frame, &group->stack)
            json_push(stack, json_text(frame->function));
        json_put(object, "signature", json_text(group->signature));
        json_put(object, "count", json_count(group->count));
        json_put(object, "cause", json_text(group->cause));
        json_put(object, "stack", stack);
        json_put(object, "truncated", json_boolean(group->truncated));
        json_put(object, "build_ids", list_texts(&group->builds));
        json_put(object, "versions", list_texts(&group->versions));
        json_put(object, "devices", list_texts(&group->devices));
        json_put(object, "dumps", list_texts(&group->dumps));
        json_push(root, object);
    }
    json_dumpf(root, out, JSON_INDENT(2));
    fputc('\n', out);
    json_decref(root);
}

static void counts_deinit(struct text_counts *counts)
{
    VEC_FREE(&counts->list);
    map_deinit(&counts->places);
}

void triage_deinit(struct triage *triage)
{
    VEC_FOREACH(group, &triage->groups) {
        VEC_FREE(&group->stack);
        counts_deinit(&group->dumps);
        counts_deinit(&group->builds);
        counts_deinit(&group->versions);
        counts_deinit(&group->devices);
    }
    VEC_FREE(&triage->groups);
    VEC_FREE(&triage->others);
    string_set_deinit(&triage->strings);
    map_deinit(&triage->by_signature);
}
