/* When --snapshot-on wants a snapshot: after a crash, or of a process that stays busy; within the
 * bounds on their number and rate. */
#ifndef CLI_RECORD_SNAPSHOTS_H
#define CLI_RECORD_SNAPSHOTS_H

#include "base/map.h"
#include "cli/support/options.h"
#include "sampler/assembler/assembler.h"

/* Such a snapshot holds no more of the ring than this: the newest. */
#define SNAPSHOT_RECENT_BYTES (UINT64_C(16) << 20)

struct snapshot_options {
    struct option_list triggers;
    struct option_number limit, interval;
};

extern const struct option_spec snapshot_option_specs[];

/* A zeroed one never wants any. */
struct snapshot_triggers {
    bool on_crash;
    double busy_cores;
    uint64_t busy_ns; /* 0 if that is no trigger */
    uint64_t limit, interval_ns;
    const char *output;

    uint64_t crashes;   /* of the run, that have been answered */
    uint64_t crash_ns;  /* when a newer one was noticed, or 0 */
    struct map streaks; /* by pid: how long it has been busy */
    uint64_t looked_ns, allowed_ns;
    char *reason; /* of the snapshot that is owed, or NULL */
    bool told_of_limit;
};

/* `output` must outlive it. With `appends`, the rate is bounded across restarts too. */
struct error *snapshot_triggers_init(struct snapshot_triggers *triggers,
                                     const struct snapshot_options *options, const char *output,
                                     bool appends) MUST_USE;
void snapshot_triggers_deinit(struct snapshot_triggers *triggers);

/* Call it after each drain, and with `is_last` after the last of a run. If a snapshot is to be
 * written now, returns the reason, for the caller to free. */
char *snapshot_triggers_check(struct snapshot_triggers *triggers, struct assembler *assembler,
                              struct notifier *notifier, bool is_last);

#endif
