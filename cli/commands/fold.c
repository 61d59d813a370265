/* microshot fold: folded stacks on standard output. */
#include "cli/support/command.h"

static struct error *run(void *values, const struct arguments *arguments, int *status)
{
    (void)values, (void)arguments, (void)status;
    return error_new("fold is not built yet");
}

const struct command fold_command = {
    .name = "fold",
    .summary = "Print folded stacks",
    .usage = "[OPTIONS] [FILE…]",
    .topic = TOPIC_READING,
    .options = (const struct option_group[]){{0}},
    .run = run,
};
