/* What --focus, --ignore, --hide and --collapse-recursion do to a named profile. */
#include "cli/support/stack_rules.h"

#include "base/alloc.h"
#include "base/cleanup.h"
#include "cli/support/messages.h"
#include "formats/profile/reshape.h"

void stack_rules_init(struct stack_rules *rules, const struct selection_options *options)
{
    *rules = (struct stack_rules){
        .hidden = alloc_zeroed(options->hide.count + 1, sizeof *rules->hidden),
        .hidden_count = options->hide.count,
        .collapses_recursion = options->collapses_recursion,
    };
    name_pattern_init(&rules->focus, options->focus);
    name_pattern_init(&rules->ignore, options->ignore);
    for (size_t i = 0; i < rules->hidden_count; i++)
        name_pattern_init(&rules->hidden[i], options->hide.items[i]);
}

void stack_rules_deinit(struct stack_rules *rules)
{
    name_pattern_deinit(&rules->focus);
    name_pattern_deinit(&rules->ignore);
    for (size_t i = 0; i < rules->hidden_count; i++)
        name_pattern_deinit(&rules->hidden[i]);
    free(rules->hidden);
    *rules = (struct stack_rules){0};
}

void stack_rules_meet(struct stack_rules *rules, const struct profile *profile,
                      const struct profile_view *view)
{
    name_pattern_meet_profile(&rules->focus, profile, view);
    name_pattern_meet_profile(&rules->ignore, profile, view);
    for (size_t i = 0; i < rules->hidden_count; i++)
        name_pattern_meet_profile(&rules->hidden[i], profile, view);
}

void stack_rules_apply(struct stack_rules *rules, struct profile *profile,
                       const struct profile_view *view)
{
    stack_rules_meet(rules, profile, view);
    if (rules->focus.text)
        profile_select_by_name(profile, view, &rules->focus, true);
    if (rules->ignore.text)
        profile_select_by_name(profile, view, &rules->ignore, false);
    if (!rules->hidden_count && !rules->collapses_recursion)
        return;
    AUTO_FREE bool *hidden = alloc_zeroed(profile->functions.count, sizeof *hidden);
    for (size_t i = 0; i < rules->hidden_count; i++)
        for (size_t function = 1; function < profile->functions.count; function++)
            hidden[function] |=
                name_pattern_matches(&rules->hidden[i], profile->functions.items[function].name);
    profile_reshape(profile, view, &(struct reshaping){hidden, rules->collapses_recursion});
}

static void warn_of_slip(const char *option, const struct name_pattern *pattern,
                         const struct profile *profile)
{
    if (!pattern->text || pattern->is_valid)
        return;
    VEC_FOREACH(function, &profile->functions)
        if (name_pattern_matches(pattern, function->name))
            return;
    VEC_FOREACH(thread, &profile->threads)
        if ((thread->name && name_pattern_matches(pattern, thread->name)) ||
            (thread->process_name && name_pattern_matches(pattern, thread->process_name)))
            return;
    message("%s '%s' is no regular expression, and no name contains that text", option,
            pattern->text);
}

void stack_rules_warn_of_slips(const struct stack_rules *rules, const struct profile *profile)
{
    warn_of_slip("--focus", &rules->focus, profile);
    warn_of_slip("--ignore", &rules->ignore, profile);
    for (size_t i = 0; i < rules->hidden_count; i++)
        warn_of_slip("--hide", &rules->hidden[i], profile);
}
