/* microshot doctor: what works on this machine, what does not, and what would fix it. */
#include "cli/doctor/firmware.h"
#include "cli/doctor/machine.h"
#include "cli/doctor/self_test.h"
#include "cli/doctor/workload.h"
#include "cli/support/command.h"
#include "cli/support/messages.h"

struct doctor_options {
    bool json, test;
    const char *elf, *workload;
};

static const struct option_spec specs[] = {
    {0, "json", OPTION_FLAG, offsetof(struct doctor_options, json), NULL,
     "write a list of {topic, status, detail, remedy}"},
    {0, "test", OPTION_FLAG, offsetof(struct doctor_options, test), NULL,
     "record workloads with known answers, on each route and event"},
    {0, "workload", OPTION_TEXT, offsetof(struct doctor_options, workload), "NAME",
     "only run one of them: compute, memory, branches or faults"},
    {0, "elf", OPTION_TEXT, offsetof(struct doctor_options, elf), "FIRMWARE",
     "check this firmware instead, and name its functions that lack unwind rules"},
    {0},
};

static struct error *run(void *values, const struct arguments *arguments, int *status)
{
    const struct doctor_options *options = values;
    if (arguments->operands.count)
        return error_usage("unexpected '%s'", arguments->operands.items[0]);
    if (options->workload)
        return workload_run(options->workload);
    if (options->test && options->elf)
        return error_usage("--test is of this machine, and --elf of a firmware: give one of them");
    AUTO_FINDINGS struct findings findings = {0};
    bool usable;
    if (options->elf)
        TRY(doctor_check_firmware(&findings, options->elf, &usable));
    else if (options->test)
        TRY(doctor_test_recording(&findings, &usable));
    else
        usable = doctor_check_machine(&findings);
    if (!usable)
        *status = EXIT_FAILURE;
    if (options->json)
        findings_print_json(&findings, stdout);
    else
        findings_print(&findings, message_use_color(stdout), stdout);
    return NULL;
}

const struct command doctor_command = {
    .name = "doctor",
    .summary = "Show what works on this machine, and how to fix what does not",
    .usage = "[OPTIONS]",
    .details = "Changes nothing. Exits with 1 only if nothing can be recorded, or if the\n"
               "firmware cannot give whole stacks, or if a test does not hold.",
    .topic = TOPIC_MACHINE,
    .options = (const struct option_group[]){{"Options", specs, 0}, {0}},
    .values_size = sizeof(struct doctor_options),
    .run = run,
};
