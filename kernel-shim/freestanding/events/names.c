/* Finds an event by its name and reads the modifiers after it. */
#include "kernel-shim/freestanding/events/names.h"

#include "base/macros.h"

struct word {
    const char *start, *end;
};

static const struct {
    const char *name;
    uint16_t flag;
} flag_words[] = {
    {"u", MSHOT_PMU_USER_ONLY},
    {"k", MSHOT_PMU_KERNEL_ONLY},
    {"edge", MSHOT_PMU_EDGE},
    {"inv", MSHOT_PMU_INVERT},
    {"div64", MSHOT_PMU_DIVIDE_64},
    {"duration", MSHOT_PMU_DURATION},
    {"longest", MSHOT_PMU_LONGEST},
    {"cascade", MSHOT_PMU_CASCADE},
    {"force_ovf", MSHOT_PMU_FORCE_OVERFLOW},
    {"none_active", MSHOT_PMU_NONE_ACTIVE},
    {"one_active", MSHOT_PMU_ONE_ACTIVE},
    {"both_active", MSHOT_PMU_BOTH_ACTIVE},
};

const struct mshot_pmu_named_event *mshot_pmu_event_at(const struct mshot_pmu_names *names,
                                                       size_t index)
{
    if (names->base) {
        if (index < names->base->count)
            return &names->base->events[index];
        index -= names->base->count;
    }
    return index < names->count ? &names->events[index] : NULL;
}

static char lower(char letter)
{
    return letter >= 'A' && letter <= 'Z' ? (char)(letter - 'A' + 'a') : letter;
}

/* Moves past `prefix`, if the word begins with it. */
static bool skip_prefix(struct word *word, const char *prefix)
{
    const char *next = word->start;
    for (; *prefix; prefix++, next++)
        if (next == word->end || lower(*next) != lower(*prefix))
            return false;
    word->start = next;
    return true;
}

static bool is_word(const struct word *word, const char *text)
{
    struct word rest = {word->start, word->end};
    return skip_prefix(&rest, text) && rest.start == rest.end;
}

static bool parse_number(struct word *word, unsigned base, uint32_t most, uint32_t *number)
{
    if (skip_prefix(word, "0x"))
        base = 16;
    uint64_t value = 0;
    for (const char *next = word->start; next < word->end; next++) {
        unsigned digit = (unsigned)(*next - '0');
        if (digit > 9)
            digit = lower(*next) >= 'a' ? (unsigned)(lower(*next) - 'a') + 10 : base;
        value = value * base + digit;
        if (digit >= base || value > most)
            return false;
    }
    *number = (uint32_t)value;
    return word->start < word->end;
}

static bool parse_byte(struct word *word, uint8_t *byte)
{
    uint32_t number = 0;
    bool parsed = parse_number(word, 10, UINT8_MAX, &number);
    *byte = (uint8_t)number;
    return parsed;
}

static bool parse_name(const struct mshot_pmu_names *names, struct word *word,
                       struct mshot_pmu_event *event)
{
    const struct mshot_pmu_named_event *named;
    for (size_t i = 0; (named = mshot_pmu_event_at(names, i)); i++) {
        if (!is_word(word, named->name))
            continue;
        /* A driver may know better than a table what these are on this part. */
        event->code = is_word(word, "cycles")                              ? MSHOT_PMU_CYCLES
                      : is_word(word, "instructions") && !names->unit_mask ? MSHOT_PMU_INSTRUCTIONS
                                                                           : named->code;
        event->unit = named->unit;
        return true;
    }
    return skip_prefix(word, "r") && parse_number(word, 16, UINT32_MAX, &event->code);
}

static bool parse_modifier(const struct mshot_pmu_names *names, struct word *word,
                           struct mshot_pmu_event *event)
{
    for (size_t i = 0; i < COUNT_OF(flag_words); i++) {
        if (is_word(word, flag_words[i].name)) {
            event->flags |= flag_words[i].flag;
            return true;
        }
    }
    if (skip_prefix(word, "threshold="))
        return parse_byte(word, &event->threshold);
    if (skip_prefix(word, "tag="))
        return parse_byte(word, &event->tag);
    if (skip_prefix(word, "source=")) {
        event->flags |= MSHOT_PMU_ONE_SOURCE;
        return parse_byte(word, &event->source);
    }
    if (skip_prefix(word, "counter=")) {
        event->flags |= MSHOT_PMU_ONE_COUNTER;
        return parse_byte(word, &event->counter);
    }
    uint32_t mask;
    if (!names->unit_mask || event->code == MSHOT_PMU_CYCLES || !skip_prefix(word, "umask=") ||
        !parse_number(word, 10, names->unit_mask >> 8, &mask))
        return false;
    event->code = (event->code & ~names->unit_mask) | mask << 8;
    return true;
}

static const char *next_word(const char *text, struct word *word)
{
    word->start = text;
    while (*text && *text != ':')
        text++;
    return word->end = text;
}

enum mshot_pmu_status mshot_pmu_parse_event(const struct mshot_pmu_names *names, const char *text,
                                            struct mshot_pmu_event *event)
{
    event->flags = 0;
    event->threshold = event->tag = event->unit = event->source = event->counter = 0;
    struct word word;
    text = next_word(text, &word);
    if (!parse_name(names, &word, event))
        return MSHOT_PMU_BAD_EVENT;
    while (*text) {
        text = next_word(text + 1, &word);
        if (!parse_modifier(names, &word, event))
            return MSHOT_PMU_BAD_MODIFIER;
    }
    return MSHOT_PMU_OK;
}

const char *mshot_pmu_status_text(enum mshot_pmu_status status)
{
    switch (status) {
    case MSHOT_PMU_OK:
        return "no error";
    case MSHOT_PMU_BAD_CONFIG:
        return "the configuration lacks a hook or storage, or has too many events";
    case MSHOT_PMU_WRONG_CHIP:
        return "this processor does not have the driver's counters";
    case MSHOT_PMU_BAD_CPU:
        return "there is no such CPU, bus master or bank";
    case MSHOT_PMU_BAD_EVENT:
        return "this hardware has no such event";
    case MSHOT_PMU_BAD_MODIFIER:
        return "the event cannot be counted with these modifiers";
    case MSHOT_PMU_BAD_COUNTER:
        return "the chosen counter is absent or cannot count the event";
    case MSHOT_PMU_BAD_PERIOD:
        return "the event cannot be sampled with this period and jitter";
    case MSHOT_PMU_NO_COUNTER:
        return "there are not enough suitable counters for all the events at once";
    case MSHOT_PMU_UNIT_ABSENT:
        return "the event's unit is not fitted";
    case MSHOT_PMU_ACCESS_DENIED:
        return "the hypervisor refused the counters or stayed busy, or Secure state forbids them";
    }
    return "unknown error";
}
