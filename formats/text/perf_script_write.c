/* Writes each sample of a named profile in the layout of `perf script`. */
#include "formats/text/perf_script_write.h"

#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/text.h"
#include "base/units.h"

enum field {
    FIELD_COMM = 1 << 0,
    FIELD_PID = 1 << 1,
    FIELD_TID = 1 << 2,
    FIELD_CPU = 1 << 3,
    FIELD_TIME = 1 << 4,
    FIELD_PERIOD = 1 << 5,
    FIELD_EVENT = 1 << 6,
    FIELD_IP = 1 << 7,
    FIELD_SYM = 1 << 8,
    FIELD_DSO = 1 << 9,
    FIELD_SRCLINE = 1 << 10,
    USUAL_FIELDS = (FIELD_SRCLINE - 1) & ~FIELD_PID,
};

static const char *const field_names[] = {"comm",  "pid", "tid", "cpu", "time",   "period",
                                          "event", "ip",  "sym", "dso", "srcline"};

struct error *perf_script_parse_fields(const char *list, unsigned *fields)
{
    *fields = !list || *list == '+' || *list == '-' ? USUAL_FIELDS : 0;
    AUTO_FREE char *copy = list ? alloc_string(list) : NULL;
    for (char *rest = copy, *word; (word = strsep(&rest, ","));) {
        const char *name = word + (*word == '+' || *word == '-');
        size_t i = 0;
        while (i < COUNT_OF(field_names) && strcmp(name, field_names[i]) != 0)
            i++;
        if (i == COUNT_OF(field_names))
            return error_hint(
                error_usage("there is no field '%s'", name),
                "they are comm, pid, tid, cpu, time, period, event, ip, sym, dso and srcline");
        *fields = *word == '-' ? *fields & ~(1u << i) : *fields | 1u << i;
    }
    return NULL;
}

static void put_heading(struct buffer *out, const struct profile *profile,
                        const struct profile_sample *sample, unsigned fields)
{
    const struct profile_thread *thread = &profile->threads.items[sample->thread];
    const char *name = thread->name ? thread->name : thread->process_name;
    int32_t cpu = profile->extras.items[sample->extra].cpu;
    if (fields & FIELD_COMM)
        buffer_format(out, "%s ", name ? name : FRAME_NAME_UNKNOWN);
    if (fields & FIELD_PID && fields & FIELD_TID)
        buffer_format(out, "%5d/%-5d ", (int)thread->pid, (int)thread->tid);
    else if (fields & (FIELD_PID | FIELD_TID))
        buffer_format(out, "%5d ", (int)(fields & FIELD_PID ? thread->pid : thread->tid));
    if (fields & FIELD_CPU && cpu >= 0)
        buffer_format(out, "[%03" PRId32 "] ", cpu);
    if (fields & FIELD_TIME)
        buffer_format(out, "%5" PRIu64 ".%06" PRIu64 ": ", sample->time_ns / NS_PER_SECOND,
                      sample->time_ns % NS_PER_SECOND / 1000);
    if (fields & FIELD_PERIOD)
        buffer_format(out, "%10" PRIu64 " ", sample->weight);
    if (fields & FIELD_EVENT)
        buffer_format(out, "%s: ", profile->events.items[sample->event].name);
    buffer_append_byte(out, '\n');
}

static void put_path(struct buffer *out, const char *before, const char *path)
{
    buffer_append_text(out, before);
    text_append_printable(out, path, strlen(path));
}

static void put_frame(struct buffer *out, const struct profile *profile,
                      const struct profile_location *location, const struct profile_line *line,
                      bool is_inlined, unsigned fields)
{
    const struct profile_function *function = &profile->functions.items[line->function];
    const struct module_description *module = &profile->modules.items[location->module].description;
    bool in_kernel = function->kind == FUNCTION_KERNEL;
    buffer_format(out, "\t%16" PRIx64, location->address);
    if (fields & FIELD_SYM && function->unnamed)
        buffer_append_text(out, " " FRAME_NAME_UNKNOWN);
    else if (fields & FIELD_SYM)
        buffer_format(out, " %.*s",
                      (int)(strlen(function->name) - (in_kernel ? strlen("_[k]") : 0)),
                      function->name);
    if (is_inlined) {
        buffer_append_text(out, " (inlined)");
    } else if (fields & FIELD_DSO) {
        put_path(out, " (",
                 in_kernel       ? "[kernel.kallsyms]"
                 : *module->path ? module->path
                                 : "[firmware]");
        buffer_append_byte(out, ')');
    }
    if (fields & FIELD_SRCLINE && line->file) {
        put_path(out, "\n  ", text_base_name(line->file));
        buffer_format(out, ":%" PRIu32, line->line);
    }
    buffer_append_byte(out, '\n');
}

static void put_stack(struct buffer *out, const struct profile *profile,
                      const struct profile_view *view, const struct profile_sample *sample,
                      unsigned fields)
{
    for (uint32_t at = sample->stack; at; at = profile->stacks.items[at].parent) {
        uint32_t location = profile->stacks.items[at].location, count;
        const struct profile_line *lines = frames_shown_lines(profile, view, location, &count);
        for (uint32_t i = 0; i < count; i++)
            put_frame(out, profile, &profile->locations.items[location], &lines[i], i + 1 < count,
                      fields);
    }
    /* This is how perf ends a stack that its unwinder gave up on. */
    if (sample->flags & MSHOT_SAMPLE_TRUNCATED)
        buffer_format(out, "\tffffffffffffffff%s%s\n", fields & FIELD_SYM ? " [unknown]" : "",
                      fields & FIELD_DSO ? " ([unknown])" : "");
    buffer_append_byte(out, '\n');
}

static int compare_times(const void *left, const void *right)
{
    const struct profile_sample *a = *(const struct profile_sample *const *)left;
    const struct profile_sample *b = *(const struct profile_sample *const *)right;
    return a->time_ns != b->time_ns ? COMPARE(a->time_ns, b->time_ns) : COMPARE(a, b);
}

void perf_script_write(const struct profile *profile, const struct profile_view *view,
                       unsigned fields, FILE *out)
{
    AUTO_VEC VEC(const struct profile_sample *) order = {0};
    VEC_FOREACH(sample, &profile->samples)
        VEC_PUSH(&order, sample);
    VEC_SORT(&order, compare_times);
    AUTO_BUFFER struct buffer text = {0};
    for (size_t i = 0; i < order.count && !ferror(out); i++) {
        text.size = 0;
        put_heading(&text, profile, order.items[i], fields);
        if (fields & FIELD_IP)
            put_stack(&text, profile, view, order.items[i], fields);
        fwrite(text.data, 1, text.size, out);
    }
}
