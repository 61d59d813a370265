/* Keeps the kernel's rules in step with the processes. A module's table serves every process that
 * maps it; only a process's list of mappings expires. */
#ifndef SAMPLER_BPF_PUBLISHER_H
#define SAMPLER_BPF_PUBLISHER_H

#include "kernel-shim/linux/bpf/shared.h"
#include "sampler/assembler/process.h"
#include "sampler/bpf/compiler.h"

/* Set the first two members of a zeroed one. They stay the caller's. */
struct rule_publisher {
    struct walk_rules *rules;
    struct table_compiler *compiler;

    struct assembler_observer observer;
    struct map changed;   /* the pids that have mapped code since it was last published */
    struct map tables;    /* by a module's cache_key: its table's number, or WALK_NEVER */
    struct map processes; /* by pid: the version of its address space that was published */
    size_t mappings_used, tables_used, words_used;
    uint64_t full_at_ns; /* when a table found no room, or 0 */
};

/* From now on, the assembler tells it of each change to a process's code, and has it check the
 * program's walks, whose evidence is their struct walk_record. */
void rule_publisher_observe(struct rule_publisher *publisher, struct assembler *assembler);

/* Tells the kernel what the process has mapped, unless it knows. */
void rule_publisher_publish(struct rule_publisher *publisher, const struct process *process);

/* The same for each process that has changed. */
void rule_publisher_publish_changes(struct rule_publisher *publisher, struct assembler *assembler);

/* The same after a walk found no rule at `address`, whose module is then compiled. If it has no
 * CFI, the rule is derived: the copy of a deep stack may not reach it. */
void rule_publisher_serve(struct rule_publisher *publisher, const struct process *process,
                          uint64_t address, bool is_in_call);

void rule_publisher_withdraw(struct rule_publisher *publisher, pid_t pid);

/* The rules that the program and the recorder share. */
struct unwind_cache rule_publisher_cache(const struct rule_publisher *publisher);

/* Loads the tables that have been compiled. */
void rule_publisher_collect(struct rule_publisher *publisher, uint64_t now_ns);

void rule_publisher_deinit(struct rule_publisher *publisher);

#endif
