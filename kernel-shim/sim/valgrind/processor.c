/* The simulated processor. */
#include "kernel-shim/sim/valgrind/processor.h"

#include "kernel-shim/sim/freestanding/counters.h"
#include "kernel-shim/sim/freestanding/predictor.h"
#include "kernel-shim/sim/valgrind/code_cache.h"
#include "kernel-shim/sim/valgrind/x86_64.h"

struct sim_processor sim_processor;

static sim_overflow_handler *handler;
static struct sim_predictor predictor;

/* The tool is linked below 2 GiB, so that an instruction can hold the address of these. Sets are
 * padded to a power of two, which at most doubles them. */
static _Alignas(SIM_LINE_BYTES) uint64_t near_tags[SIM_CACHES][2 * SIM_MAX_FIRST_LEVEL_ENTRIES];

static void add_cache(enum sim_cache_name name)
{
    struct sim_cache *cache = &sim_processor.caches[name];
    *cache = sim_cache_layout(sim_processor.plan->caches[name],
                              name == SIM_DTLB ? SIM_PAGE_BITS : SIM_LINE_BITS);
    tl_assert(name == SIM_LL || sim_cache_bytes(cache) <= sizeof(near_tags[name]));
    cache->tags = name == SIM_LL ? tool_pages(sim_cache_bytes(cache)) : near_tags[name];
}

void sim_processor_init(const struct sim_plan *plan, sim_overflow_handler *on_overflow)
{
    sim_processor.plan = plan;
    handler = on_overflow;
    bool *counts = sim_processor.counts;
    for (unsigned i = 0; i < plan->event_count; i++) {
        counts[plan->events[i].code] = true;
        sim_processor.samples[plan->events[i].code] = plan->events[i].period;
    }
    bool last_level =
        counts[SIM_CACHE_MISSES] || counts[SIM_LL_LOAD_MISSES] || counts[SIM_LL_STORE_MISSES];
    if (last_level)
        add_cache(SIM_LL);
    sim_processor.fetches_code = last_level || counts[SIM_L1I_MISSES];
    if (sim_processor.fetches_code)
        code_cache_init(plan->caches[SIM_L1I]);
    if (last_level || counts[SIM_CACHE_REFERENCES] || counts[SIM_L1D_LOAD_MISSES] ||
        counts[SIM_L1D_STORE_MISSES] || counts[SIM_LL_LOADS] || counts[SIM_LL_STORES])
        add_cache(SIM_L1D);
    if (counts[SIM_DTLB_LOAD_MISSES])
        add_cache(SIM_DTLB);
}

static void deliver(unsigned event, uint64_t weight, void *where)
{
    handler(event, weight, where);
}

void sim_processor_start(uint64_t seed)
{
    enum mshot_pmu_status status = sim_counters_start(sim_processor.plan, seed, deliver);
    tl_assert(status == MSHOT_PMU_OK);
}

/* The registers are those before the instruction of `site`; the one at `pc` was counted. */
__attribute__((noinline)) static void overflow(enum sim_event event, union sim_site site,
                                               uint64_t pc, uint64_t data_address)
{
    struct sim_overflow at = {.pc = pc, .data_address = data_address};
    x86_64_registers(&at.registers);
    at.registers.pc = site.pc;
    at.registers.interrupted = true;
    at.registers.value[UNWIND_X86_64_SP] += site.sp_correction;
    sim_counters_overflow(event, &at);
}

static inline void count(enum sim_event event, union sim_site site, uint64_t data_address)
{
    if (++sim_counters[event] >= 0)
        overflow(event, site, site.pc, data_address);
}

/* The first instruction of the run that reaches as far as `address`. */
static uint64_t instruction_at(uint64_t pc, const struct sim_run *run, uint64_t address)
{
    for (const uint8_t *size = run->sizes; pc + *size <= address; size++)
        pc += *size;
    return pc;
}

void sim_fetch(uint64_t pc, const struct sim_run *run)
{
    const struct sim_cache *last_level = &sim_processor.caches[SIM_LL];
    for (uint64_t line = sim_line_of(pc); line < pc + run->bytes; line += SIM_LINE_BYTES) {
        if (!code_cache_misses(line))
            continue;
        if (++sim_counters[SIM_L1I_MISSES] >= 0)
            overflow(SIM_L1I_MISSES, (union sim_site){.pc = pc}, instruction_at(pc, run, line), 0);
        if (last_level->tags)
            sim_cache_entry_misses(last_level, line);
    }
}

void sim_instructions_overflowed(uint64_t pc, const struct sim_run *run)
{
    sim_counters[SIM_INSTRUCTIONS] -= run->count;
    uint64_t at = pc;
    for (unsigned i = 0; i < run->count; at += run->sizes[i++])
        if (++sim_counters[SIM_INSTRUCTIONS] >= 0)
            overflow(SIM_INSTRUCTIONS, (union sim_site){.pc = pc}, at, 0);
}

void sim_branches_overflowed(uint64_t pc, const struct sim_run *run)
{
    uint64_t last = pc + run->bytes - run->sizes[run->count - 1];
    overflow(SIM_BRANCHES, (union sim_site){.pc = pc}, last, 0);
}

void sim_access_cache(uint64_t address, uint64_t word)
{
    const union sim_site site = {word};
    const struct sim_cache *caches = sim_processor.caches;
    if (!sim_cache_misses(&caches[SIM_L1D], address, site.size))
        return;
    count(site.is_store ? SIM_L1D_STORE_MISSES : SIM_L1D_LOAD_MISSES, site, address);
    count(site.is_store ? SIM_LL_STORES : SIM_LL_LOADS, site, address);
    count(SIM_CACHE_REFERENCES, site, address);
    if (!caches[SIM_LL].tags || !sim_cache_misses(&caches[SIM_LL], address, site.size))
        return;
    count(site.is_store ? SIM_LL_STORE_MISSES : SIM_LL_LOAD_MISSES, site, address);
    count(SIM_CACHE_MISSES, site, address);
}

void sim_access_tlb(uint64_t address, uint64_t word)
{
    const union sim_site site = {word};
    if (sim_cache_misses(&sim_processor.caches[SIM_DTLB], address, site.size) && !site.is_store)
        count(SIM_DTLB_LOAD_MISSES, site, address);
}

void sim_accesses_overflowed(uint64_t address, uint64_t word)
{
    const union sim_site site = {word};
    overflow(site.is_store ? SIM_L1D_STORES : SIM_L1D_LOADS, site, site.pc, address);
}

void sim_branch_conditionally(uint64_t taken, uint64_t word)
{
    const union sim_site site = {word};
    if (sim_mispredicts_direction(&predictor, site.pc, taken))
        count(SIM_BRANCH_MISSES, site, 0);
}

void sim_branch_indirectly(uint64_t target, uint64_t word)
{
    const union sim_site site = {word};
    if (sim_mispredicts_target(&predictor, site.pc, target))
        count(SIM_BRANCH_MISSES, site, 0);
}
