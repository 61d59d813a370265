/* What --focus, --ignore, --hide and --collapse-recursion do to a named profile. */
#ifndef CLI_SUPPORT_STACK_RULES_H
#define CLI_SUPPORT_STACK_RULES_H

#include "cli/support/selection.h"

struct stack_rules {
    struct name_pattern focus, ignore;
    struct name_pattern *hidden;
    size_t hidden_count;
    bool collapses_recursion;
};

/* The options must outlive the rules. A zeroed one may be released too. */
void stack_rules_init(struct stack_rules *rules, const struct selection_options *options);
void stack_rules_deinit(struct stack_rules *rules);

/* Lets the patterns learn the names of a profile, so that they mean the same in another. */
void stack_rules_meet(struct stack_rules *rules, const struct profile *profile,
                      const struct profile_view *view);

/* Meets the profile, chooses its samples by their whole stacks, and then reshapes those. */
void stack_rules_apply(struct stack_rules *rules, struct profile *profile,
                       const struct profile_view *view);

/* Says so if a pattern is no expression and is in no name either, which is likely a slip. */
void stack_rules_warn_of_slips(const struct stack_rules *rules, const struct profile *profile);

#endif
