/* Tells the assembler how much CPU time the target has used since sampling began, for it to close
 * the books against. */
#ifndef CLI_RECORD_USAGE_H
#define CLI_RECORD_USAGE_H

#include "cli/record/targets.h"
#include "sampler/live/family_time.h"

/* A zeroed one tells nothing. */
struct usage_meter {
    const struct route_request *request;
    const struct targets *targets;
    pid_list roots;
    struct family_time at_start, latest;
    uint64_t next_look_ns;
};

/* Call it when sampling begins. Both arguments outlive the meter. */
void usage_meter_start(struct usage_meter *meter, const struct route_request *request,
                       const struct targets *targets);

/* For a route that cannot tell the time itself, after a drain. It looks the more seldom, the longer
 * a look takes. */
struct error *usage_meter_report(struct usage_meter *meter, struct assembler *assembler) MUST_USE;

/* The target may run on, so the last reading is taken before the route stops. It is reported after
 * that, when every sample is in. */
void usage_meter_read(struct usage_meter *meter);
struct error *usage_meter_report_last(const struct usage_meter *meter,
                                      struct assembler *assembler) MUST_USE;

void usage_meter_deinit(struct usage_meter *meter);

#endif
