/* The simulator, a tool for Valgrind's core: joins the core's events to the simulated processor and
 * to the sampler. The core is under the GPL, so this program is too; see docs/simulator.md. */
#include "base/hash.h"
#include "kernel-shim/sim/valgrind/instrument.h"
#include "kernel-shim/sim/valgrind/ir.h"
#include "kernel-shim/sim/valgrind/x86_64.h"
#include "sampler/sim/tool/heap.h"
#include "sampler/sim/tool/link.h"
#include "sampler/sim/tool/sample.h"
#include "sampler/sim/tool/stack.h"
#include "sampler/sim/tool/startup.h"

/* With the instrumentation; it sizes the core's store of translations. */
#define AVERAGE_TRANSLATION_BYTES 400

static const char *channel_address, *argv0;
static struct sim_plan plan;
static bool samples_data;

/* It follows from the forks and execs that led to this program, and never from a process ID. */
static uint64_t seed;
static uint64_t forks;

static Bool take_option(const HChar *word)
{
    const struct {
        const char *name, **value;
    } options[] = {{SIM_CHANNEL_OPTION, &channel_address}, {SIM_ARGV0_OPTION, &argv0}};
    if (VG_(Clo_Mode)() != cloP)
        return False;
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        size_t length = VG_(strlen)(options[i].name);
        if (VG_(strncmp)(word, options[i].name, length) == 0) {
            *options[i].value = word + length;
            return True;
        }
    }
    if (VG_(strncmp)(word, SIM_SEED_OPTION, sizeof(SIM_SEED_OPTION) - 1) != 0)
        return False;
    seed = VG_(strtoull16)(word + sizeof(SIM_SEED_OPTION) - 1, NULL);
    return True;
}

static void print_usage(void)
{
    VG_(printf)("    This tool is started by: microshot record --via sim -- COMMAND\n");
}

static void start_counting(void)
{
    sim_processor_start(seed + link_channel->earlier_runs);
    link_process_began();
}

static void before_fork(ThreadId thread)
{
    forks++;
}

static void in_forked_child(ThreadId thread)
{
    seed = hash_u64(seed + forks);
    forks = 0;
    start_counting();
}

static void before_exec(const char *const *arguments)
{
    char text[2 * sizeof(seed) + 1];
    VG_(sprintf)(text, "%llx", (ULong)hash_u64(~seed));
    startup_pass_on(SIM_SEED_OPTION, text);
    bool is_named = VG_(am_is_valid_for_client)((Addr)arguments, sizeof(char *), VKI_PROT_READ) &&
                    VG_(am_is_valid_for_client)((Addr)arguments[0], 1, VKI_PROT_READ);
    startup_pass_on(SIM_ARGV0_OPTION, is_named ? arguments[0] : "");
}

static void before_system_call(ThreadId thread, UInt number, UWord *arguments, UInt count)
{
    if (number == __NR_execve || number == __NR_execveat)
        before_exec((const char *const *)arguments[number == __NR_execve ? 1 : 2]);
}

static void after_system_call(ThreadId thread, UInt number, UWord *arguments, UInt count,
                              SysRes result)
{
    if (sr_isError(result))
        return;
    if (number == __NR_mmap && arguments[2] & VKI_PROT_EXEC)
        modules_add(sr_Res(result), (int)arguments[4]);
    else if (number == __NR_mprotect && arguments[2] & VKI_PROT_EXEC &&
             !modules_have_code(arguments[0], arguments[1]))
        modules_add(arguments[0], -1);
    else if (number == __NR_prctl)
        link_thread_changed();
}

static void mapped_at_start(Addr start, SizeT size, Bool reads, Bool writes, Bool runs,
                            ULong handle)
{
    modules_add(start, -1);
}

static void unmapped(Addr start, SizeT size)
{
    modules_remove(start, size);
    heap_forget(start, size);
}

static void mapped(Addr start, SizeT size, Bool reads, Bool writes, Bool runs, ULong handle)
{
    modules_remove(start, size);
}

static void break_raised(Addr start, SizeT size, ThreadId thread)
{
    sample_note_break(start, size);
}

static void thread_resumes(ThreadId thread, ULong blocks)
{
    heap_switch_thread(thread);
}

/* This comes before each system call and after each time slice, so SIGKILL can take little. */
static void thread_pauses(ThreadId thread, ULong blocks)
{
    link_send_counts();
}

static void thread_begins(ThreadId thread)
{
    heap_forget_thread(thread);
    link_thread_changed();
}

/* The core goes on to raise SIGILL, which the program may be ready for. */
static void reached_undecoded(uint64_t pc)
{
    struct sim_trouble trouble = {.address = pc};
    for (size_t i = 0; i < sizeof(trouble.code); i++)
        if (VG_(am_is_valid_for_client)(pc + i, 1, VKI_PROT_READ))
            trouble.code[i] = ((const uint8_t *)pc)[i];
    const struct module *module = modules_find_code(pc);
    VG_(strncpy)(trouble.path, module ? module->path : "generated code", sizeof(trouble.path) - 1);
    trouble.address -= module ? module->mapping.bias : 0;
    enum undecoded_kind kind = x86_64_undecoded_kind(trouble.code);
    if (kind != UNDECODED_TRAP)
        link_report_trouble(kind == UNDECODED_AVX512 ? SIM_LACKS_AVX512 : SIM_LACKS_INSTRUCTION,
                            &trouble);
}

static IRSB *instrument(VgCallbackClosure *closure, IRSB *in, const VexGuestLayout *layout,
                        const VexGuestExtents *extents, const VexArchInfo *host, IRType guest_word,
                        IRType host_word)
{
    IRSB *out = deepCopyIRSBExceptStmts(in);
    if (samples_data)
        heap_watch_entry(out, closure->readdr);
    sim_instrument(out, in);
    if (samples_data)
        heap_watch_return(out);
    if (out->jumpkind == Ijk_NoDecode)
        IR_CALL(out, NULL, reached_undecoded, mkIRExprVec_1(out->next));
    return out;
}

static void start(void)
{
    if (!channel_address) {
        print_usage();
        VG_(exit)(1);
    }
    startup_restore_program(argv0);
    link_join(channel_address);
    plan = link_channel->plan;
    for (unsigned i = 0; i < plan.event_count; i++)
        samples_data |= plan.events[i].period && sim_event_has_data(plan.events[i].code);
    sim_processor_init(&plan, sample_take);
    modules_init(samples_data);
    stack_init();
    heap_init();
    start_counting();
}

static void finish(Int status)
{
    link_send_counts();
}

static void describe_tool(void)
{
    VG_(details_name)("microshot");
    VG_(details_version)(MICROSHOT_VERSION);
    VG_(details_description)("a simulated PMU");
    VG_(details_copyright_author)("Copyright (c) The microshot authors, and GNU GPL'd.");
    VG_(details_bug_reports_to)("the microshot authors");
    VG_(details_avg_translation_sizeB)(AVERAGE_TRANSLATION_BYTES);
    VG_(basic_tool_funcs)(start, instrument, finish);
    VG_(needs_command_line_options)(take_option, print_usage, print_usage);
    VG_(needs_syscall_wrapper)(before_system_call, after_system_call);
    VG_(track_new_mem_startup)(mapped_at_start);
    VG_(track_new_mem_mmap)(mapped);
    VG_(track_die_mem_munmap)(unmapped);
    VG_(track_new_mem_brk)(break_raised);
    VG_(track_start_client_code)(thread_resumes);
    VG_(track_stop_client_code)(thread_pauses);
    VG_(track_pre_thread_first_insn)(thread_begins);
    VG_(atfork)(before_fork, NULL, in_forked_child);
    sim_instrument_init();
}

VG_DETERMINE_INTERFACE_VERSION(describe_tool)
