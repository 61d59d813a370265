/* One event's name, without modifiers, to its encodings. */
#include "kernel-shim/linux/events/syntax/name.h"

#include <linux/hw_breakpoint.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "base/units.h"
#include "kernel-shim/linux/events/syntax/generic.h"
#include "kernel-shim/linux/events/syntax/modifiers.h"
#include "kernel-shim/linux/events/syntax/terms.h"
#include "kernel-shim/linux/events/syntax/tracepoint.h"

#define MAX_KINDS_OF_CORE 8

static bool is_generic_hardware(uint32_t type)
{
    return type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE;
}

static enum event_kind kind_of(const struct perf_event_attr *attr, const struct pmu *pmu)
{
    switch (attr->type) {
    case PERF_TYPE_SOFTWARE:
        return EVENT_SOFTWARE;
    case PERF_TYPE_TRACEPOINT:
        return EVENT_TRACEPOINT;
    case PERF_TYPE_BREAKPOINT:
        return EVENT_BREAKPOINT;
    default:
        return !pmu || pmu->core ? EVENT_HARDWARE : EVENT_OTHER_PMU;
    }
}

static void add_encoding(struct event *event, struct perf_event_attr attr, const struct pmu *pmu)
{
    attr.size = sizeof attr;
    if (pmu && pmu->cpus && is_generic_hardware(attr.type))
        attr.config |= (uint64_t)pmu->type << PERF_PMU_TYPE_SHIFT;
    event->kind = kind_of(&attr, pmu);
    event->machine_wide = pmu && pmu->machine_wide;
    event->counts_time = attr.type == PERF_TYPE_SOFTWARE && attr.config <= PERF_COUNT_SW_TASK_CLOCK;
    VEC_PUSH(&event->encodings,
             (struct event_encoding){.attr = attr,
                                     .pmu = pmu ? alloc_string(pmu->name) : NULL,
                                     .cpus = pmu && pmu->cpus ? alloc_string(pmu->cpus) : NULL});
}

/* Left to choose, the kernel would count on one kind of core and miss the others. */
static void add_on_every_core(const struct pmu_list *pmus, struct event *event,
                              struct perf_event_attr attr)
{
    if (pmus->cores < 2 || attr.type == PERF_TYPE_SOFTWARE) {
        add_encoding(event, attr, NULL);
        return;
    }
    bool generic = is_generic_hardware(attr.type);
    VEC_FOREACH(pmu, &pmus->pmus) {
        attr.type = generic ? attr.type : pmu->type;
        if (pmu->core)
            add_encoding(event, attr, pmu);
    }
}

static struct error *add_from_terms(struct event *event, const struct pmu *pmu, const char *terms)
{
    struct perf_event_attr attr = {.type = pmu->type};
    TRY(terms_apply(terms, pmu, &attr, event));
    add_encoding(event, attr, pmu);
    return NULL;
}

/* ADDRESS[/LENGTH][:ACCESS] */
static struct error *add_breakpoint(struct event *event, const char *text)
{
    AUTO_FREE char *copy = alloc_string(text);
    char *access = copy, *length_text = strsep(&access, ":"), *place = strsep(&length_text, "/");
    char *mark = strchr(place, BREAKPOINT_PLACE_MARK), *symbol_length = NULL;
    if (mark) {
        symbol_length = mark + 1;
        place = strsep(&symbol_length, "+");
    }
    bool is_function = symbol_length && strcmp(symbol_length, "0") == 0;
    access = access ? access : is_function ? "x" : "rw";
    bool executes = strcmp(access, "x") == 0;
    if (!length_text && !executes && !is_function)
        length_text = symbol_length;
    uint64_t address, length = executes ? sizeof(long) : HW_BREAKPOINT_LEN_4;
    if (!units_parse_count(place, &address) ||
        (length_text && !units_parse_count(length_text, &length)) ||
        !(executes || (*access && !access[strspn(access, "rw")])))
        return error_hint(error_usage("'mem:%s' is not a breakpoint", text),
                          "write mem:ADDRESS[/LENGTH][:ACCESS] or mem:SYMBOL[:ACCESS], where "
                          "ACCESS is r, w, rw or x");
    struct perf_event_attr attr = {.type = PERF_TYPE_BREAKPOINT,
                                   .bp_addr = address,
                                   .bp_len = length,
                                   .bp_type = (strchr(access, 'r') ? HW_BREAKPOINT_R : 0) |
                                              (strchr(access, 'w') ? HW_BREAKPOINT_W : 0) |
                                              (executes ? HW_BREAKPOINT_X : 0)};
    add_encoding(event, attr, NULL);
    return NULL;
}

/* An event that the kernel defines for some PMU may be named without the PMU. */
static struct error *add_alias(const struct pmu_list *pmus, struct event *event, const char *name)
{
    VEC_FOREACH(pmu, &pmus->pmus) {
        AUTO_FREE char *terms = machine_read("%s/events/%s", pmu->path, name);
        if (terms && !strchr(name, '.'))
            TRY(add_from_terms(event, pmu, name));
    }
    return NULL;
}

static struct error *add_vendor_name(const struct name_context *context, struct event *event,
                                     const char *name)
{
    struct perf_event_attr attrs[MAX_KINDS_OF_CORE];
    size_t count = 0;
    if (context->source && context->source->vendor)
        TRY(context->source->vendor->encode(name, attrs, COUNT_OF(attrs), &count));
    for (size_t i = 0; i < count; i++) {
        const struct pmu *owner = NULL;
        VEC_FOREACH(pmu, &context->pmus.pmus)
            if (pmu->type == attrs[i].type)
                owner = pmu;
        if (owner)
            add_encoding(event, attrs[i], owner);
        else
            add_on_every_core(&context->pmus, event, attrs[i]);
    }
    return NULL;
}

/* Adds nothing if the name is not known. */
static struct error *add_named(const struct name_context *context, struct event *event,
                               const char *name)
{
    struct perf_event_attr attr = {0};
    uint64_t code;
    if (text_starts_with(name, BREAKPOINT_PREFIX))
        return add_breakpoint(event, name + strlen(BREAKPOINT_PREFIX));
    if (generic_encode(name, &attr))
        add_on_every_core(&context->pmus, event, attr);
    else if (terms_parse_raw(name, &code))
        add_on_every_core(&context->pmus, event,
                          (struct perf_event_attr){.type = PERF_TYPE_RAW, .config = code});
    else if (tracepoint_id(name, context->source, &code))
        add_encoding(event, (struct perf_event_attr){.type = PERF_TYPE_TRACEPOINT, .config = code},
                     NULL);
    else
        TRY(add_alias(&context->pmus, event, name));
    return event->encodings.count ? NULL : add_vendor_name(context, event, name);
}

static struct error *unknown_pmu(const struct name_context *context, const char *name)
{
    if (strcmp(name, "cpu") == 0)
        return error_hint(error_new("this %smachine has no PMU, so it has no cpu/…/ events",
                                    machine_is_virtual(context->source) ? "virtual " : ""),
                          "try: -e cpu-clock   (microshot list shows what works here)");
    AUTO_BUFFER struct buffer known = {0};
    VEC_FOREACH(pmu, &context->pmus.pmus)
        buffer_format(&known, " %s", pmu->name);
    return error_hint(error_new("this machine has no PMU or event named '%s'", name),
                      "its PMUs are:%s", buffer_text(&known));
}

static struct error *unknown_name(const struct name_context *context, const char *name)
{
    const char *colon = strchr(name, ':');
    if (colon && colon[1] != ':') {
        AUTO_FREE char *stem = alloc_copy(name, (size_t)(colon - name));
        struct perf_event_attr attr;
        uint64_t code;
        if (generic_encode(stem, &attr) || terms_parse_raw(stem, &code))
            TRY(modifiers_check(colon + 1));
        TRY(error_wrap(tracepoint_check_access(context->source),
                       "cannot look up the tracepoint '%s'", name));
    }
    AUTO_EVENT_CATALOG struct event_catalog catalog;
    event_catalog_init(&catalog, context->source);
    AUTO_FREE char *nearest = text_starts_with(name, "wall") || strcmp(name, "off-cpu") == 0
                                  ? alloc_string(EVENT_WALL_CLOCK)
                                  : event_catalog_nearest(&catalog, name);
    struct error *error = error_usage("unknown event '%s'", name);
    if (!nearest)
        return error_hint(error, "microshot list shows what works here");
    return error_hint(error, "did you mean %s?   (microshot list shows what works here)", nearest);
}

struct error *name_resolve(const struct name_context *context, const char *name, const char *terms,
                           struct event *event)
{
    event->scale = 1;
    if (strcmp(name, EVENT_WALL_CLOCK) == 0)
        return error_hint(error_usage("the kernel does not count wall-clock"),
                          "record, flame and top sample it, outside any group: "
                          "microshot record -e wall-clock …");
    VEC_FOREACH(pmu, &context->pmus.pmus)
        if (terms && pmu_answers_to(pmu, name))
            TRY(error_wrap(add_from_terms(event, pmu, terms), "%s", pmu->name));
    if (event->encodings.count)
        return NULL;

    TRY(add_named(context, event, name));
    if (!event->encodings.count)
        return terms ? unknown_pmu(context, name) : unknown_name(context, name);
    VEC_FOREACH(encoding, &event->encodings)
        TRY(error_wrap(terms_apply(terms ? terms : "", NULL, &encoding->attr, event), "%s", name));
    return NULL;
}
