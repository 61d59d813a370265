/* What the BPF program and the recorder share: the rules going in, and the records coming out. */
#ifndef KERNEL_SHIM_LINUX_BPF_SHARED_H
#define KERNEL_SHIM_LINUX_BPF_SHARED_H

#include "unwind/freestanding/cache.h"
#include "unwind/freestanding/registers.h"
#include "unwind/freestanding/rules/table.h"

/* Powers of two, so that a mask proves to the verifier that an index is in range. */
#define WALK_PROCESS_SLOTS        (1u << 15)
#define WALK_MAX_MAPPINGS         (1u << 15) /* of all processes together */
#define WALK_MAX_TABLES           (1u << 12)
#define WALK_MAX_WORDS            (1u << 22)
#define WALK_CACHE_ENTRIES        (1u << 16)
#define WALK_MAX_USER_FRAMES      (1u << 11)
#define WALK_MAX_KERNEL_FRAMES    127 /* the kernel's own default limit */
#define WALK_MAX_FRAMES           (WALK_MAX_KERNEL_FRAMES + WALK_MAX_USER_FRAMES)
#define WALK_PROCESS_MAPPING_BITS 12

#define WALK_HASH_FACTOR UINT64_C(0x9e3779b97f4a7c15)

/* In place of a table's number. */
#define WALK_NO_MODULE  WALK_MAX_TABLES       /* generated code */
#define WALK_NOT_LOADED (WALK_MAX_TABLES + 1) /* ask for it */
#define WALK_NEVER      (WALK_MAX_TABLES + 2) /* leave it to the recorder, and do not ask */

struct walk_mapping {
    uint64_t start, end, bias;
    uint64_t cache_key; /* its module's */
    uint32_t table;
    uint32_t tag; /* a hash of the module and the bias */
};

/* One word, so that it changes at once. */
union walk_process {
    uint64_t bits;
    struct {
        uint32_t pid;
        uint16_t first_mapping, mapping_count; /* ascending */
    };
};

/* The recorder maps this and writes to it while the program runs. It only appends, and then points
 * to what it has appended. When a part is full it removes every process, changes `epoch`, and
 * starts again; a walk during which that happened is void. */
struct walk_rules {
    uint64_t epoch;
    union walk_process processes[WALK_PROCESS_SLOTS]; /* by the low bits of the pid */
    struct walk_mapping mappings[WALK_MAX_MAPPINGS];
    struct unwind_table_place tables[WALK_MAX_TABLES]; /* no buckets: still being compiled */
    uint32_t words[WALK_MAX_WORDS];

    /* The recorder's own cache of rules. Code without CFI gets its rules one address at a time, as
     * the recorder walks the copies of stacks that the program could not. */
    struct unwind_cache_entry cache[WALK_CACHE_ENTRIES];
};

/* Constant once the program is loaded. */
struct walk_settings {
    uint64_t pid_namespace_device, pid_namespace_inode; /* zeros for the machine's first */
    uint64_t wake_up_bytes;
    uint32_t event;
    uint32_t with_kernel_stack;
};

enum walk_record_flag {
    WALK_RECORD_MISS = 1, /* no sample: the kernel's own follows, and `data_address` has no rule */
    WALK_RECORD_TOO_DEEP = 2,
    WALK_RECORD_FRAME_POINTER = 4,
    WALK_RECORD_BY_INSTRUCTIONS = 8,
    WALK_RECORD_MISSED_RETURN = 16, /* of a miss: the address is the last byte of a call */
    WALK_RECORD_SWITCHING = 32,     /* cut, because the thread was moving between two stacks */
};

/* Followed by its frames, innermost first: the kernel's as it gives them, then the user's as
 * unwind_walk() does. */
struct walk_record {
    uint64_t time_ns; /* CLOCK_MONOTONIC */
    uint64_t period, pc, data_address;
    uint32_t pid, tid;
    /* The sum of the tags of the user frames' mappings. The recorder adds up those of the mappings
     * that the process really had, and so notices a walk by rules that were out of date. */
    uint32_t tag_sum;
    uint32_t cpu;
    uint64_t rule_hash; /* such a walk is right all the same if the true rules hash to this */
    uint16_t event, flags;
    uint16_t kernel_depth, user_depth;
};

/* Adds a frame's rule, as its module's table has it, to a hash that begins as 0. */
UNWIND_INLINE uint64_t walk_hash_rule(uint64_t hash, const struct unwind_rule *rule)
{
    uint64_t bits;
    __builtin_memcpy(&bits, __builtin_assume_aligned(rule, 4), sizeof(bits));
    hash = (hash ^ bits) * WALK_HASH_FACTOR;
    return hash ^ hash >> 32;
}

#endif
