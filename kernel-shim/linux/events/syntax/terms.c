/* The terms between the slashes of "cpu/event=0x3c,umask=1,period=100000/". */
#include "kernel-shim/linux/events/syntax/terms.h"

#include <string.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "base/units.h"
#include "kernel-shim/linux/events/syntax/generic.h"

struct target {
    const struct pmu *pmu;
    struct perf_event_attr *attr;
    struct event *event;
    bool in_alias; /* an alias is made of fields, never of other aliases */
};

static struct error *apply_all(const char *terms, const struct target *target);

bool terms_parse_raw(const char *text, uint64_t *config)
{
    if (text[0] != 'r')
        return false;
    AUTO_FREE char *number =
        alloc_format("%s%s", text_starts_with(text, "r0x") ? "" : "0x", text + 1);
    return units_parse_count(number, config);
}

static __u64 *config_word(struct perf_event_attr *attr, const char *name)
{
    return strcmp(name, "config") == 0    ? &attr->config
           : strcmp(name, "config1") == 0 ? &attr->config1
           : strcmp(name, "config2") == 0 ? &attr->config2
                                          : NULL;
}

/* A format such as "config:0-7,32-35" says which bits receive a value, lowest first. */
static struct error *place_field(const char *term, char *format, uint64_t value,
                                 struct perf_event_attr *attr)
{
    __u64 *word = config_word(attr, strsep(&format, ":"));
    uint64_t rest = value;
    unsigned width = 0;
    for (char *range; word && (range = strsep(&format, ","));) {
        unsigned long first = strtoul(range, &range, 10);
        unsigned long last = *range == '-' ? strtoul(range + 1, NULL, 10) : first;
        for (unsigned long bit = first; bit <= last && bit < 64; bit++, width++, rest >>= 1)
            *word = (*word & ~(1ULL << bit)) | (rest & 1) << bit;
    }
    if (!width)
        return error_new("the kernel places the term '%s' where microshot cannot", term);
    if (rest)
        return error_usage("%s=%#llx does not fit in its %u bits", term, (unsigned long long)value,
                           width);
    return NULL;
}

static struct error *apply_alias(const char *alias, const char *terms, struct target target)
{
    AUTO_FREE char *scale = machine_read("%s/events/%s.scale", target.pmu->path, alias);
    if (scale)
        target.event->scale = strtod(scale, NULL);
    free(target.event->unit);
    target.event->unit = machine_read("%s/events/%s.unit", target.pmu->path, alias);
    target.in_alias = true;
    return apply_all(terms, &target);
}

/* A word with no value: an event of the PMU's, a raw code, or a generic name. */
static bool apply_event_word(const char *word, const struct target *target, struct error **error)
{
    if (!target->pmu || target->in_alias)
        return false;
    AUTO_FREE char *terms = machine_read("%s/events/%s", target->pmu->path, word);
    struct perf_event_attr generic = {0};
    uint64_t raw;
    if (terms) {
        *error = apply_alias(word, terms, *target);
    } else if (terms_parse_raw(word, &raw)) {
        target->attr->config = raw;
    } else if (target->pmu->core && generic_encode(word, &generic) &&
               generic.type != PERF_TYPE_SOFTWARE) {
        target->attr->type = generic.type;
        target->attr->config = generic.config;
    } else {
        return false;
    }
    return true;
}

static struct error *unknown_term(const char *term, const struct pmu *pmu)
{
    AUTO_BUFFER struct buffer known = {0};
    AUTO_NAME_LIST name_list fields = {0};
    if (pmu)
        machine_list(&fields, "%s/format", pmu->path);
    VEC_FOREACH(field, &fields)
        buffer_format(&known, "%s, ", *field);
    return error_hint(error_usage("unknown term '%s'", term),
                      "the terms are %sconfig, config1, config2, name, period and freq; "
                      "microshot list shows events",
                      buffer_text(&known));
}

static struct error *apply_rate(const char *term, uint64_t value, uint64_t *rate)
{
    *rate = value;
    return value ? NULL : error_usage("%s must be at least 1", term);
}

static struct error *apply_one(const char *term, const char *text, const struct target *target)
{
    if (strcmp(term, "name") == 0 && text && *text) {
        free(target->event->name);
        target->event->name = alloc_string(text);
        return NULL;
    }
    uint64_t value = 1;
    if (text && !units_parse_count(text, &value))
        return error_usage("the term '%s' needs a number, not '%s'", term, text);

    AUTO_FREE char *format =
        target->pmu ? machine_read("%s/format/%s", target->pmu->path, term) : NULL;
    if (format)
        return place_field(term, format, value, target->attr);
    struct error *error = NULL;
    if (!text)
        return apply_event_word(term, target, &error) ? error : unknown_term(term, target->pmu);
    if (strcmp(term, "period") == 0)
        return apply_rate(term, value, &target->event->period);
    if (strcmp(term, "freq") == 0)
        return apply_rate(term, value, &target->event->frequency);
    __u64 *word = config_word(target->attr, term);
    if (!word)
        return unknown_term(term, target->pmu);
    *word = value;
    return NULL;
}

static struct error *apply_all(const char *terms, const struct target *target)
{
    AUTO_FREE char *copy = alloc_string(terms);
    for (char *rest = copy, *value; (value = strsep(&rest, ","));) {
        char *term = strsep(&value, "=");
        /* "?" in an alias is a blank for the user's own terms to fill. */
        if (!*term || (target->in_alias && value && strcmp(value, "?") == 0))
            continue;
        TRY(apply_one(term, value, target));
    }
    return NULL;
}

struct error *terms_apply(const char *terms, const struct pmu *pmu, struct perf_event_attr *attr,
                          struct event *event)
{
    return apply_all(terms, &(struct target){.pmu = pmu, .attr = attr, .event = event});
}
