/* `info` as text: the crash, and what ran just before it. */
#include <inttypes.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/text.h"
#include "viewer/info/names.h"
#include "viewer/info/overview.h"
#include "viewer/info/text.h"

enum {
    HEAD_FRAMES = 40, /* a very deep stack shows only its two ends */
    TAIL_FRAMES = 10,
    HOT_FUNCTIONS = 5,
    LAST_SAMPLES = 4, /* enough to include a thread on each of a few CPUs */
};

static void write_frame(const struct profile *profile, const struct shown_frame *frame,
                        size_t number, FILE *out)
{
    const struct profile_location *location = &profile->locations.items[frame->location];
    const struct profile_line *line = frame->line;
    const struct profile_function *function = &profile->functions.items[line->function];
    AUTO_BUFFER struct buffer where = {0};
    if (line->file && line->line)
        buffer_format(&where, " at %s:%" PRIu32, line->file, line->line);
    else if (location->module && !function->unnamed)
        buffer_format(&where, " in %s",
                      text_base_name(profile->modules.items[location->module].description.path));
    else if (!location->module)
        buffer_format(&where, " at 0x%" PRIx64, location->address);
    info_line(out, "  #%-3zu %s%s%s", number, function->name, buffer_text(&where),
              frame->inline_depth ? " (inlined)" : "");
}

static void write_stack(const struct profile *profile, uint32_t stack, uint32_t flags, FILE *out)
{
    AUTO_VEC frame_list frames = {0};
    frames_of_stack(profile, stack, &frames);
    for (size_t i = 0; i < frames.count; i++) {
        if (i < HEAD_FRAMES || i + TAIL_FRAMES >= frames.count)
            write_frame(profile, &frames.items[i], i, out);
        else if (i == HEAD_FRAMES)
            fprintf(out, "       … %zu more frames; --json has all\n",
                    frames.count - HEAD_FRAMES - TAIL_FRAMES);
    }
    if (flags & MSHOT_SAMPLE_TRUNCATED)
        fputs("       " FRAME_NAME_TRUNCATED "\n", out);
}

static void write_stack_use(const struct profile_moment *moment, FILE *out)
{
    if (moment->stack_size)
        info_line(out, "  stack      %s of its %s bytes used at the deepest%s",
                  units_count(moment->stack_size - moment->stack_unused).text,
                  units_count(moment->stack_size).text,
                  moment->stack_unused ? "" : "; it may have overflowed");
}

static void write_registers(const struct overview *overview, const struct profile_moment *crash,
                            FILE *out)
{
    /* A recording through gdb has the word size of its host. */
    bool is_narrow = overview->source->run.route == MSHOT_ROUTE_GDB;
    VEC_FOREACH(saved, &crash->registers)
        is_narrow &= saved->value <= UINT32_MAX;
    int digits = is_narrow || overview->source->word_bytes == 4 ? 8 : 16;
    size_t columns = digits == 8 ? 4 : 3;
    if (crash->registers.count)
        fputs("\nRegisters\n", out);
    for (size_t i = 0; i < crash->registers.count; i++) {
        const struct profile_register *reg = &crash->registers.items[i];
        fprintf(out, "  %-4s 0x%0*" PRIx64 "%s",
                register_name(overview->source->run.machine, reg->number).text, digits, reg->value,
                (i + 1) % columns && i + 1 < crash->registers.count ? "" : "\n");
    }
}

static void write_moment(const struct overview *overview, const struct profile_moment *crash,
                         FILE *out)
{
    AUTO_FREE char *cause = moment_cause(crash);
    fputc('\n', out);
    info_line(out, "Crash: %s", cause);
    if (crash->thread != PROFILE_NO_THREAD) {
        AUTO_FREE char *label = info_thread_label(overview->profile, crash->thread);
        info_line(out, "  in         %s", label);
    }
    if (crash->time_ns && overview->source->has_times)
        info_line(out, "  after      %s", units_duration(crash->time_ns).text);
    if (crash->time_ns && overview->source->zero_unix_ns)
        info_line(out, "  on         %s",
                  units_date(overview->source->zero_unix_ns + crash->time_ns).text);
    write_stack_use(crash, out);
    if (crash->has_fault_address)
        info_line(out, "  address    0x%" PRIx64, crash->fault_address);
    if (crash->stack) {
        if (!crash->lacks_pc)
            info_line(out, "  pc         0x%" PRIx64, crash->pc);
        write_stack(overview->profile, crash->stack, crash->flags, out);
    } else if (crash->signal && !crash->text) {
        fputs("  its stack was not taken; record --via signal takes it\n", out);
    }
}

static void write_other_stacks(const struct overview *overview, FILE *out)
{
    VEC_FOREACH(moment, &overview->profile->moments) {
        if (moment->type == MSHOT_RECORD_CRASH && moment != overview->crash)
            write_moment(overview, moment, out);
        if (moment->type != MSHOT_RECORD_TASK || moment->thread == PROFILE_NO_THREAD)
            continue;
        AUTO_FREE char *label = info_thread_label(overview->profile, moment->thread);
        fprintf(out, "\nTask %s%s%s\n", label, moment->text ? ": " : "",
                moment->text ? moment->text : "");
        write_stack_use(moment, out);
        write_stack(overview->profile, moment->stack, moment->flags, out);
    }
}

/* With no handler to take the stack, the last samples show where it hung or died. */
static void write_last_samples(const struct overview *overview, FILE *out)
{
    const struct profile_sample *const *samples = overview->final_samples.items;
    for (size_t i = 0; i < MIN_OF(overview->final_samples.count, LAST_SAMPLES); i++) {
        bool shown = false;
        for (size_t j = 0; j < i; j++)
            shown |= samples[j]->thread == samples[i]->thread;
        if (shown)
            continue;
        AUTO_FREE char *label = info_thread_label(overview->profile, samples[i]->thread);
        fprintf(out, "\nLast seen in %s\n", label);
        write_stack(overview->profile, samples[i]->stack, samples[i]->flags, out);
    }
}

static void write_hottest(const struct overview *overview, FILE *out)
{
    uint64_t span =
        overview->final_samples.items[0]->time_ns - VEC_LAST(&overview->final_samples)->time_ns;
    fprintf(out, "\nHottest just before %s (the last %zu samples%s%s)\n",
            overview->crash ? "the crash" : "the end", overview->final_samples.count,
            overview->source->has_times ? ", " : "",
            overview->source->has_times ? units_duration(span).text : "");
    for (size_t i = 0; i < MIN_OF(overview->final_functions.count, HOT_FUNCTIONS); i++) {
        const struct overview_row *row = &overview->final_functions.items[i];
        info_line(out, "  %6s  %s", units_share(row->tally.weight, overview->final_weight).text,
                  overview->profile->functions.items[row->number].name);
    }
}

void overview_write_crash(const struct overview *overview, FILE *out)
{
    const struct profile_moment *crash = overview->crash;
    bool cut_short = overview->exit ? overview->exit->signal != 0
                                    : !overview->source->closed_cleanly ||
                                          overview->source->run.route == MSHOT_ROUTE_FIRMWARE;
    if (crash) {
        write_moment(overview, crash, out);
        write_registers(overview, crash, out);
        write_other_stacks(overview, out);
    }
    if (!overview->final_samples.count || !(crash || cut_short))
        return;
    if (!crash || !crash->stack)
        write_last_samples(overview, out);
    write_hottest(overview, out);
}
