/* Says when the children that -p leaves out, those that its processes already had, are busy. */
#ifndef CLI_RECORD_LEFT_OUT_H
#define CLI_RECORD_LEFT_OUT_H

#include "sampler/assembler/assembler.h"
#include "sampler/route/route.h"

struct older_child {
    pid_t pid;
    uint64_t first_ns, latest_ns; /* of CPU time, with its descendants */
};

/* A zeroed one has none. */
struct left_out {
    VEC(struct older_child) children;
    uint64_t next_look_ns;
    bool has_told;
};

/* Before the route starts. */
void left_out_init(struct left_out *left_out, const struct route_request *request);
void left_out_deinit(struct left_out *left_out);

/* Looks, if that is due or `is_last`, and makes a note the first time that there is reason. */
struct error *left_out_check(struct left_out *left_out, struct assembler *assembler,
                             bool is_last) MUST_USE;

#endif
