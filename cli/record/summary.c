/* The closing words of a recording: what it holds, and what it does not show. */
#include "base/buffer.h"
#include "base/units.h"
#include "cli/record/session.h"
#include "cli/support/messages.h"
#include "formats/profile/cuts.h"

#define NOTABLE_CACHE_BYTES (UINT64_C(100) << 20)

#define NO_ROOM                                                                                    \
    "they came faster than they were read\n"                                                       \
    "  sample less often (-F, -c), or give them more room (--buffer, --stack-size)"

static bool is_notable(uint64_t part, uint64_t whole)
{
    return part > 1 && part * 100 > whole;
}

static uint64_t kept_samples(const struct ring_statistics *statistics)
{
    return statistics->samples - statistics->overwritten + statistics->repeats;
}

static uint64_t truncated_samples(const struct ring_statistics *statistics)
{
    return statistics->truncated + statistics->truncated_repeats;
}

static void explain_truncation(const struct record_result *result)
{
    const struct cut_words *words = cut_words(result->commonest_cut);
    if (result->truncation_hint)
        message("some stacks are truncated\n  %s", result->truncation_hint);
    else if (words->advice)
        message("some stacks are truncated: %s\n  %s; microshot info says where", words->label,
                words->advice);
}

static void print_caveats(const struct record_result *result)
{
    const struct ring_statistics *statistics = &result->statistics;
    if (result->mostly_waited)
        message("the program mostly waited: it used %s of CPU time in %s, and a CPU profile does "
                "not show waiting\n  -e wall-clock shows where it waited",
                units_duration(result->cpu_ns).text, units_duration(result->wall_ns).text);
    bool lost_many = is_notable(result->lost, statistics->samples + result->lost);
    if (lost_many)
        message("samples were lost because %s", result->loss_hint ? result->loss_hint : NO_ROOM);
    struct unsampled_part largest = unsampled_largest_doubt(&result->unsampled);
    if (unsampled_is_notable(&result->unsampled) && largest.advice && !lost_many)
        message("shares are of what was sampled, and %s was not (%s)\n  %s",
                unsampled_amount(&result->unsampled, largest.amount).text, largest.label,
                largest.advice);
    if (is_notable(truncated_samples(statistics), kept_samples(statistics)))
        explain_truncation(result);
}

static const char *explain_no_samples(const struct record_result *result)
{
    if (result->has_crash)
        return "a crash came before the first one\n  microshot info shows it";
    if (result->ended_in_delay)
        return "the run ended during the delay\n  give a shorter -D (a bare number is seconds)";
    if (result->never_found)
        return "no such process ran\n  ps -eo user,comm shows the users and names of processes";
    if (result->told_of_silence)
        return "the cause is given above";
    if (result->should_have_samples)
        return "the event's counter never ran, or never counted\n"
               "  microshot stat -e EVENT shows which";
    if (unsampled_is_notable(&result->unsampled) &&
        result->unsampled.balance.causes[MSHOT_UNSAMPLED_NO_LIBRARY])
        return "the time went to programs that the library did not reach\n  use --via perf";
    if (result->mostly_waited)
        return "the program mostly waited, and a CPU profile does not show waiting\n"
               "  -e wall-clock shows where it waited";
    return "the run ended before the event had occurred often enough\n"
           "  record for longer, or sample more often (-F, -c)";
}

void record_print_summary(const struct record_result *result, const char *output, const char *next)
{
    const struct ring_statistics *statistics = &result->statistics;
    if (!statistics->samples && !result->lost) {
        message("no samples %s %s: %s", statistics->earlier ? "were added to" : "in", output,
                explain_no_samples(result));
        return;
    }
    print_caveats(result);
    if (result->cached_bytes >= NOTABLE_CACHE_BYTES)
        message("added %s to the build-ID cache, so that the names outlive the binaries\n"
                "  microshot cache --prune SIZE shrinks it, and --no-cache adds nothing",
                units_size(result->cached_bytes).text);

    AUTO_BUFFER struct buffer line = {0};
    buffer_format(&line, "%s sample%s in %s (%s), %s lost, %s truncated",
                  units_count(kept_samples(statistics)).text,
                  statistics->samples + statistics->repeats == 1 ? "" : "s", output,
                  units_size(statistics->bytes).text, units_count(result->lost).text,
                  units_count(truncated_samples(statistics)).text);
    const char *unit = statistics->repeats ? " rows" : ""; /* since a row can be a whole wait */
    if (statistics->overwritten)
        buffer_format(&line, ", %s%s overwritten", units_count(statistics->overwritten).text, unit);
    if (statistics->earlier)
        buffer_format(&line, ", after %s%s of earlier runs", units_count(statistics->earlier).text,
                      unit);
    if (unsampled_is_notable(&result->unsampled)) {
        buffer_append_text(&line, ", ");
        unsampled_describe(&result->unsampled, &line);
    }
    unsampled_describe_kernel(&result->unsampled, ", ", &line);
    if (result->nameless.runtime) {
        buffer_append_text(&line, "; ");
        runtime_advise(&line, result->nameless, result->runtime_start);
    }
    if (next)
        buffer_format(&line, "; next: %s", next);
    message("%s", buffer_text(&line));
}
