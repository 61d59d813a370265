/* One command on the simulated PMU. */
#include "sampler/sim/simulation.h"

#include <inttypes.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "base/alloc.h"
#include "base/buffer.h"
#include "base/cleanup.h"
#include "base/text.h"
#include "formats/elf/file.h"
#include "sampler/route/companion.h"

#define TOOL_NAME "microshot-sim"

#ifdef __x86_64__
#define SIMULATOR_RUNS_HERE true
#else
#define SIMULATOR_RUNS_HERE false
#endif

/* Valgrind prepares for each at its start, so more would slow down every exec. */
#define MAX_THREADS 1024

/* Valgrind follows `ulimit -s` up to the first of these, and reserves whatever it is told. */
#define USUAL_STACK_LIMIT (UINT64_C(16) << 20)
#define MAX_STACK_BYTES   (UINT64_C(4) << 30)

static struct error *plan_event(struct sim_plan *plan, const struct event *event)
{
    enum sim_event code = sim_event_find(event);
    if (code == SIM_EVENTS)
        return error_hint(error_new("the simulated PMU has no event %s", event->name),
                          "it models caches and branches, and no time; try: -e instructions   "
                          "(microshot list sim shows its events)");
    if (event->encodings.items->attr.exclude_user)
        return error_hint(error_new("cannot simulate %s: only user code is simulated", event->name),
                          "try: -e %s", sim_events[code].name);
    for (size_t i = 0; i < plan->event_count; i++)
        if (plan->events[i].code == code)
            return error_usage("the simulated PMU has one counter of %s: name it once",
                               sim_events[code].name);
    plan->events[plan->event_count++].code = code;
    return NULL;
}

struct error *simulation_plan(struct sim_plan *plan, const struct event_list *list,
                              const char *caches)
{
    *plan = (struct sim_plan){0};
    TRY(sim_caches_parse(plan->caches, caches));
    VEC_FOREACH(event, &list->events)
        TRY(plan_event(plan, event));
    return NULL;
}

char *simulation_describe(const struct sim_plan *plan)
{
    bool with_tlb = false;
    for (size_t i = 0; i < plan->event_count; i++)
        with_tlb |= plan->events[i].code == SIM_DTLB_LOAD_MISSES;
    return sim_caches_describe(plan->caches, with_tlb);
}

static struct error *find_tool(char **path)
{
    if (!SIMULATOR_RUNS_HERE)
        return error_hint(error_new("the simulated PMU runs only on x86-64"),
                          "use this machine's own events: microshot list shows them");
    static const char *const folders[] = {".", "../libexec/microshot", NULL};
    *path = companion_find(TOOL_NAME, folders);
    if (*path)
        return NULL;
    return error_hint(error_new("this microshot has no simulated PMU: " TOOL_NAME
                                " is neither beside it nor in ../libexec/microshot"),
                      "install Debian's valgrind and pkgconf, then build microshot again");
}

struct error *simulation_check_tool(void)
{
    AUTO_FREE char *path = NULL;
    return find_tool(&path);
}

struct error *simulation_suggest(struct error *refusal, const struct event_list *list)
{
    struct sim_plan plan;
    struct error *lack = simulation_plan(&plan, list, NULL);
    if (SIMULATOR_RUNS_HERE && refusal && refusal->errnum && list->events.count && !lack)
        error_hint(refusal,
                   "%s%s--via sim -- COMMAND   (a simulated PMU, which needs no permission)",
                   refusal->hint ? refusal->hint : "", refusal->hint ? "\n  or: " : "try: ");
    error_free(lack);
    return refusal;
}

/* What is no ELF file is for Valgrind to judge. */
static struct error *check_program(const char *program)
{
    struct stat status;
    if ((stat(program, &status) == 0 && status.st_mode & (S_ISUID | S_ISGID)) ||
        getxattr(program, "security.capability", NULL, 0) > 0)
        return error_hint(
            error_new("cannot simulate %s: it is setuid or setgid, or has capabilities", program),
            "run a copy of it that has no such privilege");
    if (access(program, R_OK) != 0)
        return error_from_errno(errno, "cannot simulate %s, which must be read for that", program);
    AUTO_ELF struct elf_file *file = NULL;
    error_free(elf_file_open(program, ELF_COPY, &file));
    if (file && (file->machine != EM_X86_64 || file->word_bytes != sizeof(uint64_t)))
        return error_hint(error_new("cannot simulate %s: it is no x86-64 program", program),
                          "build it for x86-64, or record it with --via perf");
    return NULL;
}

static void add_word(struct simulation *simulation, char *word)
{
    VEC_PUSH(&simulation->words, word);
}

static void add_valgrind_options(struct simulation *simulation)
{
    static const char *const options[] = {
        "--tool=microshot",
        "--quiet",
        "--command-line-only=yes", /* a user's .valgrindrc is meant for other tools */
        "--vgdb=no",
        "--num-callers=1", /* it has no symbols, so a longer trace of a crash would say nothing */
        "--trace-children=yes",
        "--fair-sched=try", /* or a thread that spins can keep the others from ever running */
    };
    for (size_t i = 0; i < COUNT_OF(options); i++)
        add_word(simulation, alloc_string(options[i]));
    add_word(simulation, alloc_format("--max-threads=%d", MAX_THREADS + 1));
    struct rlimit stack;
    if (getrlimit(RLIMIT_STACK, &stack) == 0 && stack.rlim_cur > USUAL_STACK_LIMIT)
        add_word(simulation, alloc_format("--main-stacksize=%" PRIu64,
                                          (uint64_t)MIN_OF(stack.rlim_cur, MAX_STACK_BYTES)));
}

struct error *simulation_init(struct simulation *simulation, const struct sim_plan *plan,
                              char *const *command, const char *program)
{
    *simulation = (struct simulation){.plan = *plan};
    AUTO_FREE char *tool = NULL;
    TRY(find_tool(&tool));
    TRY(check_program(program));
    struct channel *channel;
    AUTO_FREE char *address = NULL;
    TRY(channel_create_larger(&channel, sizeof(*simulation->shared), &address));
    simulation->shared = CONTAINER_OF(channel, struct sim_channel, channel);
    simulation->shared->plan = *plan;
    channel_open(channel);

    add_word(simulation, TAKE(tool));
    add_valgrind_options(simulation);
    add_word(simulation, alloc_format(SIM_CHANNEL_OPTION "%s", address));
    add_word(simulation, alloc_format(SIM_ARGV0_OPTION "%s", command[0]));
    add_word(simulation, alloc_string("--"));
    return NULL;
}

void simulation_deinit(struct simulation *simulation)
{
    if (simulation->shared) {
        channel_close(&simulation->shared->channel);
        munmap(simulation->shared, sizeof(*simulation->shared));
    }
    VEC_FOREACH(word, &simulation->words)
        free(*word);
    VEC_FREE(&simulation->words);
    simulation->shared = NULL;
}

void simulation_prepare_child(const struct simulation *simulation, struct route_child *child)
{
    VEC_FOREACH(word, &simulation->words)
        VEC_PUSH(&child->runner, *word);
}

uint64_t simulation_count(const struct simulation *simulation, size_t event)
{
    return __atomic_load_n(&simulation->shared->counts[event], __ATOMIC_RELAXED);
}

uint64_t simulation_missed_programs(const struct simulation *simulation)
{
    return __atomic_load_n(&simulation->shared->troubles[SIM_RAN_NATIVELY].count, __ATOMIC_RELAXED);
}

static void tell_trouble(enum sim_trouble_kind kind, const struct sim_trouble *trouble,
                         struct notifier *notifier)
{
    AUTO_BUFFER struct buffer path = {0};
    text_append_printable(&path, trouble->path, strnlen(trouble->path, sizeof(trouble->path)));
    if (kind == SIM_RAN_NATIVELY) {
        notify(notifier,
               "%s program%s ran outside the simulator, uncounted, such as %s\n"
               "  it cannot run one that is setuid, another user's, in a chroot, or not for x86-64",
               units_count(trouble->count).text, trouble->count == 1 ? "" : "s",
               buffer_text(&path));
        return;
    }
    AUTO_BUFFER struct buffer code = {0};
    text_append_hex(&code, trouble->code, sizeof(trouble->code));
    notify(notifier,
           "the program got SIGILL from an instruction that Valgrind, which runs the simulator, "
           "does not have: %s at 0x%" PRIx64 " in %s (its bytes begin %s)\n"
           "  build it without -march=native%s, as with -march=x86-64-v3",
           kind == SIM_LACKS_AVX512 ? "one of AVX-512's" : "the one", trouble->address,
           buffer_text(&path), buffer_text(&code), kind == SIM_LACKS_AVX512 ? " or -mavx512f" : "");
}

void simulation_tell_troubles(const struct simulation *simulation, struct notifier *notifier)
{
    if (!simulation->shared->has_started)
        notify(notifier, "nothing was simulated: Valgrind's core did not get the command started\n"
                         "  it needs a TMPDIR that it can write, and no tight ulimit -v");
    for (enum sim_trouble_kind kind = 0; kind < SIM_TROUBLE_KINDS; kind++) {
        struct sim_trouble trouble = simulation->shared->troubles[kind];
        if (trouble.count)
            tell_trouble(kind, &trouble, notifier);
    }
}
