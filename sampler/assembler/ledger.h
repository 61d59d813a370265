/* Closes the books: compares what the target used with what its samples stand for, and shares the
 * difference out among the causes that are known. */
#ifndef SAMPLER_ASSEMBLER_LEDGER_H
#define SAMPLER_ASSEMBLER_LEDGER_H

#include "formats/ring/writer.h"
#include "sampler/assembler/target.h"

#define LEDGER_PROCESSES 16

struct ledger {
    const struct event_description *description;
    uint32_t event;
    uint64_t samples, sampled;

    /* The two reports come at different moments, so each is kept with what was missing then. */
    struct source_gaps gaps;
    struct source_usage usage;
    uint64_t missing_of_count, missing_of_usage;

    uint64_t ended_processes;
    uint64_t used_by_processes, sampled_in_processes; /* of those whose own time was told */
    struct {
        struct process_balance entry;
        char name[THREAD_NAME_BYTES];
    } processes[LEDGER_PROCESSES]; /* those that lack the most */
};

void ledger_init(struct ledger *ledger, const struct ring_options *ring);

/* Returns the weight that it entered, which is 0 for another event than its own. */
uint64_t ledger_enter_sample(struct ledger *ledger, uint32_t event, uint64_t weight);

void ledger_enter_gaps(struct ledger *ledger, const struct source_gaps *gaps);
void ledger_enter_usage(struct ledger *ledger, const struct source_usage *usage);
void ledger_enter_process(struct ledger *ledger, pid_t pid, const char *name, uint64_t cpu_ns,
                          uint64_t sampled_ns);

struct balance ledger_balance(const struct ledger *ledger, const struct source_losses *losses);

struct error *ledger_store_processes(const struct ledger *ledger,
                                     struct ring_writer *writer) MUST_USE;

#endif
