/* Answers to what someone who comes from perf types, where microshot has another way. */
#ifndef CLI_SUPPORT_PERF_HABITS_H
#define CLI_SUPPORT_PERF_HABITS_H

/* What to do instead of an option that `command` lacks, such as "-b" or "--switch-output". NULL if
 * it is none of perf's that we know. */
const char *perf_habits_advise_option(const char *command, const char *option);

/* The same for one of perf's commands. */
const char *perf_habits_advise_command(const char *command);

#endif
