/* `info` as JSON. Scripts rely on these keys: add to them, never change one. */
#include <inttypes.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "formats/export/json.h"
#include "viewer/info/names.h"
#include "viewer/info/overview.h"
#include "viewer/statistics/trust_json.h"

static json_t *number(uint64_t value)
{
    return json_integer((json_int_t)MIN_OF(value, INT64_MAX));
}

static json_t *seconds(uint64_t ns)
{
    return json_real((double)ns / (double)NS_PER_SECOND);
}

/* JSON has no room for 64 unsigned bits. */
static json_t *address(uint64_t value)
{
    return json_sprintf("0x%" PRIx64, value);
}

/* Valid UTF-8 stays as it is, so that a path can be used. */
static json_t *text(const char *value)
{
    json_t *exact = value ? json_string(value) : NULL;
    return exact ? exact : json_text(value);
}

static json_t *share(uint64_t part, uint64_t whole)
{
    return json_real(whole ? (double)part / (double)whole : 0);
}

static json_t *describe_event(const struct profile *profile, uint32_t index)
{
    const struct event_description *event = &profile->events.items[index];
    struct trust trust = trust_measure(profile, index);
    double rate = overview_rate_hz(event, &trust);
    json_t *object = json_object();
    json_put(object, "name", text(event->name));
    json_put(object, "samples", number(trust.samples));
    json_put(object, "weight", number(trust.weight));
    json_put(object, "truncated", number(trust.truncated));
    json_put(object, "period", number(overview_period(event, &trust)));
    json_put(object, "frequency_hz",
             event->frequency_hz ? number(event->frequency_hz) : json_null());
    json_put(object, "rate_reached_hz", rate ? json_real(rate) : json_null());
    json_put(object, "precision", number(event->precision));
    json_put(object, "user", json_boolean(!(event->flags & MSHOT_EVENT_NO_USER)));
    json_put(object, "kernel", json_boolean(!(event->flags & MSHOT_EVENT_NO_KERNEL)));
    json_put(object, "timer_paced", json_boolean(event->flags & MSHOT_EVENT_TIMER_PACED));
    json_put(object, "simulated", json_boolean(event->model));
    json_put(object, "simulated_caches", event->model ? json_text(event->model) : json_null());
    json_put(object, "count", event->count || event->model ? number(event->count) : json_null());
    json_put(object, "running_share",
             event->enabled_ns ? share(event->running_ns, event->enabled_ns) : json_null());
    return object;
}

static json_t *describe_module(const struct overview *overview, const struct overview_row *row)
{
    const struct profile_module *module = &overview->profile->modules.items[row->number];
    AUTO_BUFFER struct buffer id = {0};
    text_append_hex(&id, module->description.build_id.bytes, module->description.build_id.size);
    json_t *object = json_object();
    json_put(object, "path", text(module->description.path));
    json_put(object, "build_id", text(id.size ? buffer_text(&id) : NULL));
    json_put(object, "samples", number(row->tally.samples));
    json_put(object, "share", share(row->tally.weight, overview->trust.weight));
    json_put(object, "names_from", text(module->names_from));
    json_put(object, "advice", text(module->advice));
    return object;
}

static json_t *describe_thread(const struct profile *profile, uint32_t index)
{
    if (index == PROFILE_NO_THREAD)
        return json_null();
    const struct profile_thread *thread = &profile->threads.items[index];
    return json_pack("{so so so so}", "process", text(thread->process_name), "name",
                     text(thread->name), "pid", number(thread->pid), "tid", number(thread->tid));
}

/* Sets `stack` to the names, and `frames` to the same with files and lines. */
static json_t *with_stack(json_t *object, const struct profile *profile, uint32_t stack,
                          uint32_t flags)
{
    json_t *names = json_array(), *frames = json_array();
    AUTO_VEC frame_list shown = {0};
    frames_of_stack(profile, stack, &shown);
    VEC_FOREACH(frame, &shown) {
        const struct profile_line *line = frame->line;
        json_push(names, text(frame->name));
        json_push(frames,
                  json_pack("{so so so sb so}", "function", text(frame->name), "file",
                            text(line->file), "line", line->line ? number(line->line) : json_null(),
                            "inlined", frame->inline_depth > 0, "address",
                            address(profile->locations.items[frame->location].address)));
    }
    json_put(object, "stack", names);
    json_put(object, "frames", frames);
    json_put(object, "truncated", json_boolean(flags & MSHOT_SAMPLE_TRUNCATED));
    return object;
}

static json_t *describe_moment(const struct profile *profile, const struct profile_moment *moment)
{
    json_t *object = json_pack("{so so}", "time", seconds(moment->time_ns), "thread",
                               describe_thread(profile, moment->thread));
    if (moment->type == MSHOT_RECORD_TASK && moment->text)
        json_put(object, "state", text(moment->text));
    if (moment->stack_size) {
        json_put(object, "stack_bytes", number(moment->stack_size));
        json_put(object, "stack_unused_bytes", number(moment->stack_unused));
    }
    return object;
}

json_t *overview_describe_crash(const struct overview *overview, const struct profile_moment *crash)
{
    const struct profile *profile = overview->profile;
    if (!crash)
        return json_null();
    AUTO_FREE char *cause = moment_cause(crash);
    json_t *object = describe_moment(profile, crash), *registers = json_object(),
           *tasks = json_array();
    json_put(object, "cause", text(cause));
    json_put(object, "signal", crash->signal ? json_integer(crash->signal) : json_null());
    json_put(object, "fault_address",
             crash->has_fault_address ? address(crash->fault_address) : json_null());
    json_put(object, "pc", crash->stack && !crash->lacks_pc ? address(crash->pc) : json_null());
    VEC_FOREACH(reg, &crash->registers)
        json_put(registers, register_name(overview->source->run.machine, reg->number).text,
                 address(reg->value));
    json_put(object, "registers", registers);
    VEC_FOREACH(task, &profile->moments) {
        if (task->type == MSHOT_RECORD_TASK && crash == overview->crash)
            json_push(tasks, with_stack(describe_moment(profile, task), profile, task->stack,
                                        task->flags));
    }
    json_put(object, "tasks", tasks);
    return with_stack(object, profile, crash->stack, crash->flags);
}

static void add_the_end(json_t *root, const struct overview *overview)
{
    const struct profile *profile = overview->profile;
    const struct profile_moment *end = overview->exit;
    json_put(root, "crash", overview_describe_crash(overview, overview->crash));
    json_put(root, "exit",
             !end ? json_null()
                  : json_pack("{so so}", "status",
                              end->signal ? json_null() : json_integer(end->code), "signal",
                              text(end->signal ? signal_name(end->signal).text : NULL)));
    const struct profile_sample *last =
        overview->final_samples.count ? overview->final_samples.items[0] : NULL;
    json_put(root, "last_sample",
             !last ? json_null()
                   : with_stack(json_pack("{so so}", "time", seconds(last->time_ns), "thread",
                                          describe_thread(profile, last->thread)),
                                profile, last->stack, last->flags));
    json_t *hottest = json_array();
    VEC_FOREACH(row, &overview->final_functions) {
        json_push(hottest,
                  json_pack("{so so}", "function", text(profile->functions.items[row->number].name),
                            "share", share(row->tally.weight, overview->final_weight)));
    }
    json_put(root, "hottest_at_end", hottest);
}

static json_t *describe_texts(const struct profile *profile, enum mshot_record_type type,
                              const char *key)
{
    json_t *list = json_array();
    VEC_FOREACH(moment, &profile->moments) {
        if (moment->type != type)
            continue;
        json_t *object = describe_moment(profile, moment);
        json_put(object, key, text(moment->text ? moment->text : ""));
        if (moment->has_number)
            json_put(object, "number", number((uint32_t)moment->code));
        json_push(list, object);
    }
    return list;
}

static void add_lists(json_t *root, const struct overview *overview)
{
    const struct profile *profile = overview->profile;
    json_t *events = json_array(), *threads = json_array(), *modules = json_array(),
           *runs = json_array();
    for (uint32_t i = 0; i < profile->events.count; i++)
        json_push(events, describe_event(profile, i));
    VEC_FOREACH(row, &overview->threads) {
        json_t *thread = describe_thread(profile, row->number);
        json_put(thread, "samples", number(row->tally.samples));
        json_push(threads, thread);
    }
    VEC_FOREACH(row, &overview->modules)
        json_push(modules, describe_module(overview, row));
    VEC_FOREACH(run, &overview->source->runs) {
        json_t *object =
            json_pack("{so so so sb}", "run", number(run->number), "samples", number(run->samples),
                      "reset_reason", text(run->reset_reason), "crashed", run->crashed);
        if (run->start_unix_ns) {
            json_put(object, "started", seconds(run->start_unix_ns));
            json_put(object, "wall_seconds", seconds(run->wall_ns));
            json_put(object, "command", text(run->command));
            json_put(object, "cut_off", json_boolean(run->was_cut_off));
        }
        json_push(runs, object);
    }
    json_put(root, "events", events);
    json_put(root, "threads", threads);
    json_put(root, "modules", modules);
    json_put(root, "run",
             overview->source->runs.count ? number(overview->source->run_number) : json_null());
    json_put(root, "runs", runs);
    json_put(root, "marks", describe_texts(profile, MSHOT_RECORD_MARK, "label"));
    json_put(root, "notes", describe_texts(profile, MSHOT_RECORD_NOTE, "text"));
}

static json_t *describe_processes(const struct profile_source *source)
{
    json_t *processes = json_array();
    VEC_FOREACH(process, &source->processes) {
        json_t *object = json_object();
        json_put(object, "pid", number(process->pid));
        json_put(object, "name", text(process->name));
        json_put(object, "cpu_seconds", seconds(process->balance.used));
        json_put(object, "unsampled_seconds", seconds(balance_unsampled(&process->balance)));
        json_array_append_new(processes, object);
    }
    return processes;
}

static json_t *count_cuts(const struct cuts *cuts)
{
    json_t *object = json_object();
    for (size_t cause = 0; cause < MSHOT_CUT_CAUSES; cause++)
        if (cuts->samples[cause])
            json_put(object, cut_words(cause)->key, number(cuts->samples[cause]));
    return object;
}

static json_t *describe_cuts(const struct overview *overview)
{
    json_t *array = json_array();
    VEC_FOREACH(place, &overview->cuts.places) {
        json_t *object = json_object();
        json_put(object, "cause", text(cut_words(place->cause)->key));
        json_put(object, "function",
                 text(place->function == CUT_NO_FUNCTION
                          ? NULL
                          : overview->profile->functions.items[place->function].name));
        json_put(object, "samples", number(place->samples));
        json_array_append_new(array, object);
    }
    return array;
}

void overview_write_json(const struct overview *overview, FILE *out)
{
    const struct profile_source *source = overview->source;
    const struct event_description *event = &overview->profile->events.items[overview->event];
    const struct trust *trust = &overview->trust;
    const struct {
        const char *key;
        uint64_t value;
    } counts[] = {
        {"period", overview_period(event, trust)},
        {"samples", trust->samples},
        {"lost", trust->lost},
        {"truncated", trust->truncated},
        {"overwritten", trust->overwritten},
        {"damaged_blocks", trust->damaged_blocks},
        {"damaged_samples", trust->damaged_samples},
        {"received", source->received},
        {"unnamed", trust->unnamed},
        {"throttled", trust->throttlings},
        {"lost_records", trust->lost_records},
        {"unsampled_threads", trust->unsampled_threads},
        {"unknown_ends", source->totals[MSHOT_TOTALS_UNKNOWN_ENDS]},
        {"by_instructions", trust->by_instructions},
        {"by_frame_pointer", trust->by_frame_pointer},
        {"unwound_in_kernel", trust->walked_in_kernel},
        {"file_bytes", source->file_bytes},
        {"capacity_bytes", source->capacity},
    };
    json_t *root = json_object();
    json_put(root, "format_version",
             source->format_version && !source->foreign_format ? number(source->format_version)
                                                               : json_null());
    json_put(root, "event", text(event->name));
    json_put(root, "route", text(overview_route(source)));
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        json_put(root, counts[i].key, number(counts[i].value));
    json_put(root, "truncated_by", count_cuts(&overview->cuts));
    json_put(root, "truncated_in", describe_cuts(overview));
    json_put(root, "closed_cleanly", json_boolean(source->closed_cleanly));
    json_put(root, "command", text(source->run.command));
    json_put(root, "firmware_version", text(source->run.firmware_version));
    json_put(root, "device_id", text(source->run.device_id));
    json_put(root, "host", text(source->run.host));
    json_put(root, "machine", text(machine_name(source->run.machine)));
    json_put(root, "started",
             source->run.start_unix_ns ? seconds(source->run.start_unix_ns) : json_null());
    json_put(root, "wall_seconds", seconds(overview_wall_ns(source)));
    json_put(root, "cpu_seconds", seconds(source->totals[MSHOT_TOTALS_CPU_NS]));
    trust_json_put_unsampled(root, trust);
    json_put(root, "processes", describe_processes(source));
    json_put(root, "first_sample_time",
             source->has_times ? seconds(overview->first_ns) : json_null());
    json_put(root, "last_sample_time",
             source->has_times ? seconds(overview->last_ns) : json_null());
    add_lists(root, overview);
    add_the_end(root, overview);
    json_dumpf(root, out, JSON_INDENT(2) | JSON_REAL_PRECISION(15) | JSON_ENSURE_ASCII);
    fputc('\n', out);
    json_decref(root);
}
