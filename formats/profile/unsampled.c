/* The verdict on what no sample stands for. */
#include "formats/profile/unsampled.h"

#include "base/macros.h"

enum {
    NOTABLE_PERCENT = 3,
    /* A run ends between two samples, so even a faultless one lacks a period or two. */
    NOTABLE_PERIODS = 4,
    /* A cause is named in a caution if it has this part of what is in doubt. */
    NAMED_ONE_IN = 5,
};

static const struct unsampled_part parts[UNSAMPLED_PARTS] = {
    [MSHOT_UNSAMPLED_KERNEL] = {.key = "kernel", .label = "in the kernel, not counted"},
    [MSHOT_UNSAMPLED_BRIEF_THREADS] = {.key = "brief_threads", .label = "brief threads"},
    [MSHOT_UNSAMPLED_NO_LIBRARY] = {.key = "not_preloaded", .label = "out of the library's reach"},
    [MSHOT_UNSAMPLED_STARTUP] = {.key = "before_library", .label = "before the library ran"},
    [MSHOT_UNSAMPLED_SKIPPED] = {.key = "skipped_periods",
                                 .label = "skipped periods",
                                 .advice = "sample less often (-F, -c)"},
    [MSHOT_UNSAMPLED_UNFOLLOWED] = {.key = "unfollowed",
                                    .label = "exits or setuid programs",
                                    .advice = "while a process exits or runs setuid, only a "
                                              "recording of the whole machine (-a) samples it"},
    [MSHOT_UNSAMPLED_LATE] = {.key = "before_attach",
                              .label = "before the recorder found the process",
                              .advice = "-G and -a see a process from its start"},
    [MSHOT_UNSAMPLED_CAUSES] = {.key = "unknown", .label = "cause unknown"},
};

struct unsampled unsampled_of(const struct balance *balance, const struct event_description *event,
                              uint64_t samples)
{
    return (struct unsampled){
        .balance = *balance,
        .is_time = event->flags & MSHOT_EVENT_IS_TIME,
        .period = MAX_OF(event->period, balance->sampled / MAX_OF(samples, 1)),
    };
}

struct unsampled unsampled_since(const struct unsampled *now, const struct unsampled *then)
{
    struct unsampled since = *now;
    struct balance *balance = &since.balance;
    balance->used -= MIN_OF(balance->used, then->balance.used);
    balance->sampled -= MIN_OF(balance->sampled, then->balance.sampled);
    uint64_t rest = balance_unsampled(balance);
    for (size_t i = 0; i < MSHOT_UNSAMPLED_CAUSES; i++) {
        balance->causes[i] -= MIN_OF(balance->causes[i], then->balance.causes[i]);
        rest -= balance->causes[i] = MIN_OF(balance->causes[i], rest);
    }
    return since;
}

struct unsampled_part unsampled_part(const struct unsampled *unsampled, size_t index)
{
    const struct balance *balance = &unsampled->balance;
    struct unsampled_part part = parts[index];
    if (index < MSHOT_UNSAMPLED_CAUSES) {
        part.amount = balance->causes[index];
        return part;
    }
    part.amount = balance_unsampled(balance);
    for (size_t cause = 0; cause < MSHOT_UNSAMPLED_CAUSES; cause++)
        part.amount -= MIN_OF(part.amount, balance->causes[cause]);
    return part;
}

struct unsampled_part unsampled_largest_doubt(const struct unsampled *unsampled)
{
    struct unsampled_part largest = unsampled_part(unsampled, MSHOT_UNSAMPLED_CAUSES);
    for (size_t i = 0; i < MSHOT_UNSAMPLED_CAUSES; i++)
        if (i != MSHOT_UNSAMPLED_KERNEL && unsampled->balance.causes[i] > largest.amount)
            largest = unsampled_part(unsampled, i);
    return largest;
}

uint64_t unsampled_in_doubt(const struct unsampled *unsampled)
{
    uint64_t all = balance_unsampled(&unsampled->balance);
    return all - MIN_OF(all, unsampled->balance.causes[MSHOT_UNSAMPLED_KERNEL]);
}

bool unsampled_is_notable(const struct unsampled *unsampled)
{
    uint64_t doubt = unsampled_in_doubt(unsampled);
    uint64_t counted = doubt + unsampled->balance.sampled;
    return doubt / NOTABLE_PERIODS > unsampled->period && doubt >= counted / 100 * NOTABLE_PERCENT;
}

struct units_text unsampled_amount(const struct unsampled *unsampled, uint64_t amount)
{
    return unsampled->is_time ? units_duration(amount) : units_count(amount);
}

static void describe_amount(const struct unsampled *unsampled, uint64_t amount, struct buffer *out)
{
    buffer_format(out, "%s (%s) of the %s ", unsampled_amount(unsampled, amount).text,
                  units_share(amount, unsampled->balance.used).text,
                  unsampled->is_time ? "CPU time" : "events");
}

void unsampled_describe(const struct unsampled *unsampled, struct buffer *out)
{
    uint64_t doubt = unsampled_in_doubt(unsampled);
    describe_amount(unsampled, doubt, out);
    buffer_append_text(out, "unsampled (");
    const char *largest = unsampled_largest_doubt(unsampled).label;
    buffer_append_text(out, largest);
    for (size_t i = 0; i < UNSAMPLED_PARTS; i++) {
        struct unsampled_part part = unsampled_part(unsampled, i);
        if (i != MSHOT_UNSAMPLED_KERNEL && part.label != largest &&
            part.amount > doubt / NAMED_ONE_IN)
            buffer_format(out, ", %s", part.label);
    }
    buffer_append_byte(out, ')');
}

bool unsampled_describe_kernel(const struct unsampled *unsampled, const char *before,
                               struct buffer *out)
{
    struct unsampled_part kernel = unsampled_part(unsampled, MSHOT_UNSAMPLED_KERNEL);
    if (kernel.amount <= unsampled->period)
        return false;
    buffer_append_text(out, before);
    describe_amount(unsampled, kernel.amount, out);
    buffer_append_text(out, kernel.label);
    return true;
}
