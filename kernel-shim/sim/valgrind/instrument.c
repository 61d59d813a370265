/* Adds the simulated processor's work to a block. Most code is in the cache, most accesses fall in
 * the most recent line of their set, and most events overflow no counter; all that is settled in
 * line, without a call. */
#include "kernel-shim/sim/valgrind/instrument.h"

#include "base/macros.h"
#include "kernel-shim/sim/freestanding/counters.h"
#include "kernel-shim/sim/valgrind/code_cache.h"
#include "kernel-shim/sim/valgrind/ir.h"
#include "kernel-shim/sim/valgrind/processor.h"
#include "kernel-shim/sim/valgrind/x86_64.h"

#define MAX_RUN        UINT8_MAX
#define RUN_POOL_BYTES (64 << 10)

/* Runs with the same sizes of instructions share a description, so none needs freeing. */
static DedupPoolAlloc *runs;

struct translation {
    IRSB *out;
    const IRSB *in;
    unsigned left_in_run;

    /* Of the current instruction. */
    uint64_t pc, next_pc;
    enum branch_kind branch; /* until it has been given to the predictor */
    const IRExpr *new_sp;    /* what it has put in SP, or NULL */
    bool has_loaded;
    bool accesses_are_real; /* and not Valgrind's own, as those before the first instruction are */

    const IRExpr *last_address; /* of the latest access, or NULL */
    unsigned last_size;
};

void sim_instrument_init(void)
{
    runs = VG_(newDedupPA)(RUN_POOL_BYTES, _Alignof(struct sim_run), VG_(malloc), COST_CENTRE,
                           VG_(free));
    /* When VEX follows branches, it joins the two tests of `a && b` and runs both. That would count
     * instructions that the program skips. Without it, a block also never leaves its function. */
    VG_(clo_vex_control).guest_chase = False;
    VG_(clo_vex_control).iropt_register_updates_default = VexRegUpdUnwindregsAtMemAccess;
}

/* Adds to a counter, and returns whether it has overflowed; NULL if it never does. */
static IRExpr *add_to_counter(IRSB *out, enum sim_event event, IRExpr *amount)
{
    IRExpr *counter = ir_pointer(&sim_counters[event]);
    IRExpr *sum = ir_apply(out, Iop_Add64, ir_load(out, counter), amount);
    ir_store(out, counter, sum);
    return sim_processor.samples[event] ? ir_apply(out, Iop_CmpLE64S, ir_word(0), sum) : NULL;
}

static enum branch_kind branch_kind_of(const IRStmt *mark)
{
    return x86_64_branch_kind((const uint8_t *)mark->Ist.IMark.addr, mark->Ist.IMark.len);
}

/* Notes that the lines of code run now, and returns whether any was absent from the cache. */
static IRExpr *use_code(IRSB *out, uint64_t start, uint64_t end)
{
    IRExpr *clock = ir_pointer(&code_cache_clock), *signs = NULL;
    IRExpr *now = ir_apply(out, Iop_Add64, ir_load(out, clock), ir_word(1));
    ir_store(out, clock, now);
    for (uint64_t line = sim_line_of(start); line < end; line += SIM_LINE_BYTES) {
        IRExpr *word = ir_pointer(code_cache_last_use(line)), *last_use = ir_load(out, word);
        signs = signs ? ir_apply(out, Iop_Or64, signs, last_use) : last_use;
        ir_store(out, word, now);
    }
    return ir_apply(out, Iop_CmpLT64S, signs, ir_word(0));
}

/* A run is counted before it begins, where VEX has stored every register. It ends with the first
 * instruction that may leave the block. */
static void begin_run(struct translation *translation, int first)
{
    const IRSB *in = translation->in;
    IRSB *out = translation->out;
    _Alignas(struct sim_run) uint8_t bytes[sizeof(struct sim_run) + MAX_RUN];
    struct sim_run *run = (struct sim_run *)bytes;
    const IRStmt *last = in->stmts[first];
    uint64_t start = last->Ist.IMark.addr, end = start;
    run->count = 0;
    for (int i = first; i < in->stmts_used && in->stmts[i]->tag != Ist_Exit; i++) {
        const IRStmt *mark = in->stmts[i];
        if (mark->tag != Ist_IMark)
            continue;
        if (mark->Ist.IMark.addr != end || run->count == MAX_RUN)
            break;
        /* An instruction that VEX cannot decode has no size. */
        end += run->sizes[run->count++] = MAX_OF(mark->Ist.IMark.len, 1);
        last = mark;
    }
    run->bytes = end - start;
    translation->left_in_run = run->count;

    IRExpr *pc = ir_word(start), *overflowed;
    IRExpr *shared = ir_pointer(VG_(allocEltDedupPA)(runs, sizeof(*run) + run->count, run));
    if (sim_processor.fetches_code)
        IR_CALL(out, use_code(out, start, end), sim_fetch, mkIRExprVec_2(pc, shared));
    if (sim_processor.counts[SIM_INSTRUCTIONS] &&
        (overflowed = add_to_counter(out, SIM_INSTRUCTIONS, ir_word(run->count))))
        IR_CALL(out, overflowed, sim_instructions_overflowed, mkIRExprVec_2(pc, shared));
    if (sim_processor.counts[SIM_BRANCHES] && branch_kind_of(last) != NO_BRANCH &&
        (overflowed = add_to_counter(out, SIM_BRANCHES, ir_word(1))))
        IR_CALL(out, overflowed, sim_branches_overflowed, mkIRExprVec_2(pc, shared));
}

/* Whether any byte of the access lies outside the most recent entry of its set. */
static IRExpr *is_not_recent(IRSB *out, const struct sim_cache *cache, IRExpr *address,
                             unsigned size)
{
    const int tag_bits = 3;
    int shift = cache->entry_bits - cache->stride_bits - tag_bits;
    IRExpr *offset = ir_apply(out, Iop_And64, address,
                              ir_word((uint64_t)(cache->sets - 1) << cache->entry_bits));
    if (shift)
        offset = ir_apply(out, shift > 0 ? Iop_Shr64 : Iop_Shl64, offset,
                          IRExpr_Const(IRConst_U8(shift > 0 ? shift : -shift)));
    IRExpr *tag = ir_load(out, ir_apply(out, Iop_Add64, offset, ir_pointer(cache->tags)));
    IRExpr *within = ir_apply(out, Iop_Sub64, address, tag);
    return ir_keep(out, IRExpr_Unop(Iop_Not1, ir_apply(out, Iop_CmpLE64U, within,
                                                       ir_word((1u << cache->entry_bits) - size))));
}

static IRExpr *both(IRSB *out, IRExpr *guard, IRExpr *condition)
{
    return guard ? ir_apply(out, Iop_And1, guard, condition) : condition;
}

/* VEX has a push or a call move SP before it stores, and a pop into memory too. The unwinding rule
 * of an instruction describes the stack before it. */
static int sp_correction(const struct translation *translation, const IRExpr *address, int size)
{
    if (!translation->new_sp || size > (int)sizeof(uint64_t))
        return 0;
    return eqIRAtom(translation->new_sp, address) ? size : -size;
}

/* `guard` is NULL, or says whether the access happens. */
static void access_memory(struct translation *translation, IRExpr *address, unsigned size,
                          bool is_store, IRExpr *guard)
{
    IRSB *out = translation->out;
    size =
        MIN_OF(size, SIM_LINE_BYTES); /* of a saved floating-point state, only the start counts */
    union sim_site site = {.pc = translation->pc, .size = size, .is_store = is_store};
    site.sp_correction = is_store ? sp_correction(translation, address, (int)size) : 0;
    IRExpr *word = ir_word(site.word);
    translation->has_loaded |= !is_store;

    enum sim_event event = is_store ? SIM_L1D_STORES : SIM_L1D_LOADS;
    if (sim_processor.counts[event]) {
        IRExpr *amount = guard ? ir_keep(out, IRExpr_Unop(Iop_1Uto64, guard)) : ir_word(1);
        IRExpr *overflowed = add_to_counter(out, event, amount);
        if (overflowed)
            IR_CALL(out, overflowed, sim_accesses_overflowed, mkIRExprVec_2(address, word));
    }

    /* Storing what was just loaded changes no cache. */
    if (translation->last_address && eqIRAtom(translation->last_address, address) &&
        size == translation->last_size)
        return;
    translation->last_address = guard ? NULL : address;
    translation->last_size = size;

    const struct sim_cache *cache = &sim_processor.caches[SIM_L1D];
    const struct sim_cache *tlb = &sim_processor.caches[SIM_DTLB];
    if (tlb->tags)
        IR_CALL(out, both(out, guard, is_not_recent(out, tlb, address, size)), sim_access_tlb,
                mkIRExprVec_2(address, word));
    if (cache->tags)
        IR_CALL(out, both(out, guard, is_not_recent(out, cache, address, size)), sim_access_cache,
                mkIRExprVec_2(address, word));
}

static unsigned size_of(const struct translation *translation, const IRExpr *value)
{
    return sizeofIRType(typeOfIRExpr(translation->in->tyenv, value));
}

static void note_accesses(struct translation *translation, const IRStmt *statement)
{
    switch (statement->tag) {
    case Ist_WrTmp: {
        const IRExpr *value = statement->Ist.WrTmp.data;
        if (value->tag == Iex_Load)
            access_memory(translation, value->Iex.Load.addr, size_of(translation, value), false,
                          NULL);
        break;
    }
    case Ist_Store:
        access_memory(translation, statement->Ist.Store.addr,
                      size_of(translation, statement->Ist.Store.data), true, NULL);
        break;
    case Ist_LoadG: {
        const IRLoadG *load = statement->Ist.LoadG.details;
        IRType widened, loaded;
        typeOfIRLoadGOp(load->cvt, &widened, &loaded);
        access_memory(translation, load->addr, sizeofIRType(loaded), false, load->guard);
        break;
    }
    case Ist_StoreG: {
        const IRStoreG *store = statement->Ist.StoreG.details;
        access_memory(translation, store->addr, size_of(translation, store->data), true,
                      store->guard);
        break;
    }
    case Ist_CAS: {
        /* VEX shows most atomic instructions as a load followed by this. */
        const IRCAS *swap = statement->Ist.CAS.details;
        unsigned size = size_of(translation, swap->dataLo) * (swap->dataHi ? 2 : 1);
        if (!translation->has_loaded)
            access_memory(translation, swap->addr, size, false, NULL);
        access_memory(translation, swap->addr, size, true, NULL);
        break;
    }
    case Ist_Dirty: {
        const IRDirty *call = statement->Ist.Dirty.details;
        if (call->mFx == Ifx_Read || call->mFx == Ifx_Modify)
            access_memory(translation, call->mAddr, call->mSize, false, call->guard);
        if (call->mFx == Ifx_Write || call->mFx == Ifx_Modify)
            access_memory(translation, call->mAddr, call->mSize, true, call->guard);
        break;
    }
    default:
        break;
    }
}

static void predict_direction(struct translation *translation, IRExpr *taken)
{
    IR_CALL(translation->out, NULL, sim_branch_conditionally,
            mkIRExprVec_2(taken, ir_word((union sim_site){.pc = translation->pc}.word)));
    translation->branch = NO_BRANCH;
}

/* VEX may leave the block when the branch is taken, or when it is not. */
static void note_exit(struct translation *translation, const IRStmt *exit)
{
    IRSB *out = translation->out;
    if (translation->branch != BRANCH_CONDITIONAL)
        return;
    IRExpr *leaves = ir_keep(out, IRExpr_Unop(Iop_1Uto64, exit->Ist.Exit.guard));
    bool inverted = exit->Ist.Exit.dst->Ico.U64 == translation->next_pc;
    predict_direction(translation, ir_apply(out, Iop_Xor64, leaves, ir_word(inverted)));
}

/* Returns and direct branches are taken to be predicted right. */
static void end_instruction(struct translation *translation, IRExpr *next)
{
    union sim_site site = {.pc = translation->pc};
    switch (translation->branch) {
    case BRANCH_CONDITIONAL: /* VEX knew the outcome, and made no exit */
        predict_direction(translation, ir_word(!eqIRAtom(next, ir_word(translation->next_pc))));
        break;
    case BRANCH_INDIRECT_CALL:
        site.sp_correction = sizeof(uint64_t);
        __attribute__((fallthrough));
    case BRANCH_INDIRECT_JUMP:
        IR_CALL(translation->out, NULL, sim_branch_indirectly,
                mkIRExprVec_2(next, ir_word(site.word)));
        break;
    default:
        break;
    }
}

static void begin_instruction(struct translation *translation, int index)
{
    const IRStmt *mark = translation->in->stmts[index];
    end_instruction(translation, ir_word(mark->Ist.IMark.addr));
    addStmtToIRSB(translation->out, translation->in->stmts[index]);
    translation->pc = mark->Ist.IMark.addr;
    translation->next_pc = translation->pc + mark->Ist.IMark.len;
    translation->branch =
        sim_processor.counts[SIM_BRANCH_MISSES] ? branch_kind_of(mark) : NO_BRANCH;
    translation->new_sp = NULL;
    translation->has_loaded = false;
    translation->accesses_are_real =
        !x86_64_is_bit_test_of_register((const uint8_t *)translation->pc, mark->Ist.IMark.len);
    if (!translation->left_in_run)
        begin_run(translation, index);
    translation->left_in_run--;
}

void sim_instrument(IRSB *out, const IRSB *in)
{
    struct translation translation = {.out = out, .in = in};
    for (int i = 0; i < in->stmts_used; i++) {
        IRStmt *statement = in->stmts[i];
        if (statement->tag == Ist_IMark) {
            begin_instruction(&translation, i);
            continue;
        }
        if (statement->tag == Ist_Exit)
            note_exit(&translation, statement);
        else if (statement->tag == Ist_Put && statement->Ist.Put.offset == GUEST_OFFSET(RSP))
            translation.new_sp = statement->Ist.Put.data;
        else if (translation.accesses_are_real)
            note_accesses(&translation, statement);
        addStmtToIRSB(out, statement);
    }
    end_instruction(&translation, in->next);
}
