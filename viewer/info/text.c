/* `info` as text: the run, its events, how far to trust it, its threads and its modules. */
#include "viewer/info/text.h"

#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "base/calendar.h"
#include "base/cleanup.h"
#include "base/text.h"
#include "formats/profile/wall_clock.h"
#include "viewer/info/names.h"
#include "viewer/info/overview.h"

enum {
    LISTED_THREADS = 10,
    LISTED_MOMENTS = 20
};

void info_line(FILE *out, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = alloc_vformat(format, arguments);
    va_end(arguments);
    AUTO_BUFFER struct buffer line = {0};
    text_append_printable(&line, text, strlen(text));
    fprintf(out, "%s\n", buffer_text(&line));
}

char *info_thread_label(const struct profile *profile, uint32_t number)
{
    const struct profile_thread *thread = &profile->threads.items[number];
    const char *name = thread->name ? thread->name : thread->process_name;
    if (!thread->pid)
        return alloc_string(name ? name : "[unknown]");
    return alloc_format("%s (pid %" PRIu32 ", tid %" PRIu32 ")", name, thread->pid, thread->tid);
}

static void write_run(const struct overview *overview, FILE *out)
{
    const struct profile_source *source = overview->source;
    const struct run_description *run = &source->run;
    if (!source->format_version || source->foreign_format)
        info_line(out, "%s: %s, %s", source->name, overview_route(source),
                  units_size(source->file_bytes).text);
    if (!source->format_version)
        return;
    if (!source->foreign_format)
        info_line(out, "%s: %s, format version %u, %s", source->name,
                  units_size(source->file_bytes).text, source->format_version,
                  source->closed_cleanly ? "closed cleanly"
                  : run->route == MSHOT_ROUTE_FIRMWARE
                      ? "taken from a device"
                      : "not closed (still being written, or its recorder was killed)");
    if (run->command)
        info_line(out, "  command    %s", run->command);
    if (run->firmware_version)
        info_line(out, "  version    %s", run->firmware_version);
    if (run->device_id)
        info_line(out, "  device     %s", run->device_id);
    if (!source->foreign_format)
        info_line(out, "  route      %s", overview_route(source));
    const char *machine = machine_name(run->machine);
    if (run->route == MSHOT_ROUTE_GDB)
        info_line(out, "  machine    %s, behind %s", machine ? machine : "unknown",
                  run->host ? run->host : "a gdb server");
    else if (run->host)
        info_line(out, "  machine    %s, %s, Linux %s", run->host, machine ? machine : "unknown",
                  run->kernel ? run->kernel : "");
    else if (machine)
        info_line(out, "  machine    %s, %u-bit, %s-endian", machine, source->word_bytes * 8,
                  source->big_endian ? "big" : "little");

    if (run->start_unix_ns >= NS_PER_SECOND)
        info_line(out, "  started    %s", units_date(run->start_unix_ns).text);
    if (source->totals[MSHOT_TOTALS_WALL_NS] && source->totals[MSHOT_TOTALS_CPU_NS])
        info_line(out, "  took       %s%s, with %s on a CPU",
                  source->closed_cleanly ? "" : "at least ",
                  units_duration(overview_wall_ns(source)).text,
                  units_duration(source->totals[MSHOT_TOTALS_CPU_NS]).text);
    if (source->has_times && overview->trust.samples)
        info_line(out, "  sampled    from %s to %s", units_duration(overview->first_ns).text,
                  units_duration(overview->last_ns).text);
    if (source->zero_unix_ns && overview->trust.samples)
        info_line(out, "             which is %s to %s",
                  units_date(source->zero_unix_ns + overview->first_ns).text,
                  units_date(source->zero_unix_ns + overview->last_ns).text);
    const struct profile_moment *end = overview->exit;
    if (end && end->signal)
        info_line(out, "  ended      by %s", signal_name(end->signal).text);
    else if (end)
        info_line(out, "  ended      with status %d", end->code);
}

static void write_appended_run(const struct profile_run *run, const struct profile_source *source,
                               const char *bound, FILE *out)
{
    bool differs = run->command && run->command != source->run.command;
    info_line(out, "%c %3" PRIu32 "  %s for %s%s, %s%s samples%s%s%s%s", run->was_read ? '>' : ' ',
              run->number, units_date(run->start_unix_ns).text, run->was_cut_off ? "at least " : "",
              units_duration(run->wall_ns).text, bound, units_count(run->samples).text,
              run->crashed ? ", crashed" : "",
              run->was_cut_off ? ", until its recorder was killed or the machine stopped" : "",
              differs ? ": " : "", differs ? run->command : "");
}

static void write_runs(const struct overview *overview, FILE *out)
{
    const struct profile_source *source = overview->source;
    bool has_waits = wall_clock_is_among_events(overview->profile);
    if (source->runs.count)
        fputs("\nRuns (choose with --run)\n", out);
    VEC_FOREACH(run, &source->runs) {
        const char *bound = has_waits && run->unread_rows ? "at least " : "";
        if (source->is_on_calendar) {
            write_appended_run(run, source, bound, out);
            continue;
        }
        info_line(out, "%c %3" PRIu32 "  %s%s samples%s%s%s", run->was_read ? '>' : ' ',
                  run->number, bound, units_count(run->samples).text,
                  run->reset_reason ? ", began with: " : "",
                  run->reset_reason ? run->reset_reason : "", run->crashed ? ", crashed" : "");
    }
}

static void write_event(const struct profile *profile, uint32_t number, FILE *out)
{
    const struct event_description *event = &profile->events.items[number];
    struct trust trust = trust_measure(profile, number);
    bool is_time = event->flags & MSHOT_EVENT_IS_TIME;
    struct units_text (*amount)(uint64_t) = is_time ? units_duration : units_count;
    if (profile->counts_are_weights) {
        info_line(out, "  %s samples", units_count(trust.samples).text);
        return;
    }
    fputc('\n', out);
    info_line(out, "%s: %s samples, which stand for %s%s", event->name,
              units_count(trust.samples).text, amount(trust.weight).text, is_time ? "" : " events");
    if (event->model)
        info_line(out, "  simulated  with %s; the exact count is %s", event->model,
                  units_count(event->count).text);
    if (overview_period(event, &trust))
        info_line(out, "  period     %s%s", amount(overview_period(event, &trust)).text,
                  event->period && !event->model ? "" : " on average");
    if (event->frequency_hz && overview_rate_hz(event, &trust))
        info_line(out, "  rate       %.0f Hz reached, %" PRIu64 " Hz asked for",
                  overview_rate_hz(event, &trust), event->frequency_hz);
    else if (event->frequency_hz)
        info_line(out, "  rate       %" PRIu64 " Hz asked for", event->frequency_hz);
    if (event->flags & MSHOT_EVENT_TIMER_PACED)
        info_line(
            out,
            "  paced      by a timer; each sample is weighted by what was counted since the last");
    if (event->flags & (MSHOT_EVENT_NO_KERNEL | MSHOT_EVENT_NO_USER))
        info_line(out, "  counted    %s",
                  event->flags & MSHOT_EVENT_NO_KERNEL
                      ? "in user mode only; kernel time is not counted"
                      : "in the kernel only");
    if (event->precision)
        info_line(out, "  precision  %" PRIu32 " of 3 (:%.*s)", event->precision,
                  (int)MIN_OF(event->precision, 3), "ppp");
    else if (!is_time)
        info_line(out,
                  "  precision  0 of 3; a sample of a hardware event can land after its cause");
    if (event->running_ns < event->enabled_ns)
        info_line(out, "  multiplexed: it had a counter for %s of the time",
                  units_share(event->running_ns, event->enabled_ns).text);
}

static void write_count(FILE *out, const char *label, uint64_t count, uint64_t out_of,
                        const char *meaning)
{
    if (!count)
        info_line(out, "  %-12s 0", label);
    else if (out_of)
        info_line(out, "  %-12s %s (%s) %s", label, units_count(count).text,
                  units_share(count, out_of).text, meaning);
    else
        info_line(out, "  %-12s %s %s", label, units_count(count).text, meaning);
}

static void write_processes(const struct profile_source *source, const struct unsampled *unsampled,
                            FILE *out)
{
    size_t listed = 0;
    VEC_FOREACH(process, &source->processes) {
        /* By chance, one may get a sample that was another's due. */
        uint64_t missing =
            MIN_OF(balance_unsampled(&process->balance), balance_unsampled(&unsampled->balance));
        if (missing > unsampled->period && missing > unsampled->balance.used / 100 &&
            listed++ < LISTED_THREADS)
            info_line(out, "  %-12s   %s (pid %" PRIu32 ") lacks %s of its %s", "", process->name,
                      process->pid, units_duration(missing).text,
                      units_duration(process->balance.used).text);
    }
}

static void write_unsampled(const struct overview *overview, FILE *out)
{
    const struct unsampled *unsampled = &overview->trust.unsampled;
    uint64_t missing = balance_unsampled(&unsampled->balance);
    if (!unsampled->balance.used)
        return;
    info_line(out, "  %-12s %s (%s) of the %s%s", "no sample",
              missing ? unsampled_amount(unsampled, missing).text : "0",
              units_share(missing, unsampled->balance.used).text,
              unsampled->is_time ? "CPU time" : "events",
              unsampled_is_notable(unsampled) ? " unsampled; shares are of the rest" : "");
    for (size_t i = 0; i < UNSAMPLED_PARTS; i++) {
        struct unsampled_part part = unsampled_part(unsampled, i);
        if (part.amount > unsampled->period)
            info_line(out, "  %-12s   %s: %s", "", unsampled_amount(unsampled, part.amount).text,
                      part.label);
    }
    write_processes(overview->source, unsampled, out);
}

static void write_trust(const struct overview *overview, FILE *out)
{
    const struct trust *trust = &overview->trust;
    const struct profile_source *source = overview->source;
    fputs("\nHow far to trust it\n", out);
    write_count(out, "truncated", trust->truncated, trust->samples,
                "stacks did not reach their root");
    overview_write_cuts(overview, out);
    write_count(out, "unnamed", trust->unnamed, trust->samples, "samples are in code with no name");
    if (!source->format_version)
        return;
    write_unsampled(overview, out);
    write_count(out, "lost", trust->lost, trust->lost + source->received,
                "samples were due but not stored");
    write_count(out, "overwritten", trust->overwritten, source->received,
                trust->counts_rows ? "older rows, each a sample or a wait, gave way to newer"
                                   : "older samples gave way when the ring was full");
    AUTO_FREE char *cost = alloc_format("blocks are damaged or cut off, with at least %s samples",
                                        units_count(trust->damaged_samples).text);
    write_count(out, "damaged", trust->damaged_blocks, 0, cost);
    write_count(out, "throttled", trust->throttlings, 0,
                "times; samples are missing from the busiest moments");
    if (source->totals[MSHOT_TOTALS_THROTTLED_NS])
        info_line(out, "  %-12s for %s in all", "",
                  units_duration(source->totals[MSHOT_TOTALS_THROTTLED_NS]).text);
    if (trust->lost_records)
        write_count(out, "lost records", trust->lost_records, 0,
                    "of mappings or threads; some frames may be unknown");
    if (trust->unsampled_threads)
        write_count(out, "unsampled", trust->unsampled_threads, 0, "threads could not be sampled");
    if (source->totals[MSHOT_TOTALS_UNKNOWN_ENDS])
        write_count(out, "unknown ends", source->totals[MSHOT_TOTALS_UNKNOWN_ENDS], 0,
                    "descendants ended, and we could not learn how");
    if (trust->by_instructions)
        write_count(out, "derived", trust->by_instructions, trust->samples,
                    "stacks crossed code without CFI, by its instructions");
    if (trust->by_frame_pointer)
        write_count(out, "no CFI", trust->by_frame_pointer, trust->samples,
                    "stacks followed the frame pointer somewhere");
    if (source->run.route == MSHOT_ROUTE_BPF)
        write_count(out, "in kernel", trust->walked_in_kernel, trust->samples,
                    "samples were unwound in the kernel");
}

/* Empty if it is not known. A recording that lasts less than a day names its days elsewhere. */
static struct units_text date_of(const struct overview *overview,
                                 const struct profile_moment *moment)
{
    const struct profile_source *source = overview->source;
    const char *format = !source->zero_unix_ns               ? ""
                         : source->extent.to_ns < NS_PER_DAY ? "%T "
                                                             : "%F %T ";
    return calendar_format(source->zero_unix_ns + moment->time_ns, format);
}

static void write_moments(const struct overview *overview, enum mshot_record_type type,
                          const char *title, FILE *out)
{
    size_t count = 0, seen = 0;
    VEC_FOREACH(moment, &overview->profile->moments)
        count += moment->type == type;
    if (count > LISTED_MOMENTS)
        fprintf(out, "\n%s (the last %d of %zu; --json has all)\n", title, LISTED_MOMENTS, count);
    else if (count)
        fprintf(out, "\n%s\n", title);
    VEC_FOREACH(moment, &overview->profile->moments) {
        if (moment->type != type || ++seen + LISTED_MOMENTS <= count)
            continue;
        struct units_text number = {""};
        if (moment->has_number)
            snprintf(number.text, sizeof number.text, " %u (0x%x)", (unsigned)moment->code,
                     (unsigned)moment->code);
        info_line(out, "  %s%9s  %s%s", date_of(overview, moment).text,
                  units_duration(moment->time_ns).text, moment->text ? moment->text : "",
                  number.text);
    }
}

static void write_threads(const struct overview *overview, FILE *out)
{
    if (overview->threads.count)
        fputs("\nThreads\n", out);
    for (size_t i = 0; i < MIN_OF(overview->threads.count, LISTED_THREADS); i++) {
        const struct overview_row *row = &overview->threads.items[i];
        AUTO_FREE char *label = info_thread_label(overview->profile, row->number);
        info_line(out, "  %6s  %s", units_share(row->tally.weight, overview->trust.weight).text,
                  label);
    }
    if (overview->threads.count > LISTED_THREADS)
        fprintf(out, "          and %zu more\n", overview->threads.count - LISTED_THREADS);
}

static void write_modules(const struct overview *overview, FILE *out)
{
    if (overview->modules.count)
        fputs("\nModules\n", out);
    VEC_FOREACH(row, &overview->modules) {
        const struct profile_module *module = &overview->profile->modules.items[row->number];
        AUTO_BUFFER struct buffer id = {0};
        if (module->description.build_id.size)
            buffer_append_text(&id, "  build ID ");
        text_append_hex(&id, module->description.build_id.bytes, module->description.build_id.size);
        info_line(out, "  %6s  %s%s", units_share(row->tally.weight, overview->trust.weight).text,
                  module->description.path, buffer_text(&id));
        info_line(out, "          %s%s%s%s", module->names_from ? "names from " : "no names",
                  module->names_from ? module->names_from : "", module->advice ? "; " : "",
                  module->advice ? module->advice : "");
    }
}

void overview_write_text(const struct overview *overview, FILE *out)
{
    write_run(overview, out);
    write_runs(overview, out);
    overview_write_crash(overview, out);
    /* A dump with no ring gives only a crash. */
    bool had_samples = overview->source->received || !overview->crash;
    for (uint32_t event = 0; had_samples && event < overview->profile->events.count; event++)
        write_event(overview->profile, event, out);
    if (overview->profile->events.count > 1)
        fprintf(out, "\nWhat follows is of %s; -e chooses another event.\n",
                overview->profile->events.items[overview->event].name);
    write_trust(overview, out);
    write_moments(overview, MSHOT_RECORD_NOTE, "Notes", out);
    write_moments(overview, MSHOT_RECORD_MARK, "Marks", out);
    write_threads(overview, out);
    write_modules(overview, out);
}
