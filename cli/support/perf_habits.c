/* Answers to what someone who comes from perf types, where microshot has another way. */
#include "cli/support/perf_habits.h"

#include <stdbool.h>
#include <string.h>

#include "base/macros.h"

#define RECORDERS "record flame top"
#define READERS   "report annotate script diff fold flame info export top"
#define LEAVE_OUT "leave it out: "

/* The first row that fits is taken. A row may not list a letter that takes a value in that command,
 * unless it is for perf's use of that letter without one. */
static const struct {
    const char *commands, *options, *advice;
} options[] = {
    {"report top", "-s", "--by function, line, module, thread or process says what a row is"},
    {"report top", "-n", LEAVE_OUT "the samples are always shown, and -n ROWS limits the rows"},
    {"top", "--stdio", "--batch prints each update below the last"},
    {"top", "-E --entries", "-n ROWS limits a printed table"},
    {"top", "-z --zero",
     LEAVE_OUT "each update shows the latest samples, unless --cumulative is given"},
    {"top", "--children --no-children",
     "both costs are shown; --sort self or total sets the order"},
    {"top", "-K -U --hide_kernel_symbols --hide_user_symbols",
     "add :u or :k to the event, as in -e cycles:u"},
    {RECORDERS, "--switch-output --switch-output-event --switch-max-files --timestamp-filename",
     "send the recorder SIGUSR2 for a snapshot, or use --snapshot-on; readers take a span of one "
     "recording with --from and --to"},
    {RECORDERS " stat", "--control",
     "--duration ends it after a time, and a recording can begin late (-D) or be made by the "
     "program itself, with mshot_start() and mshot_pause()"},
    {RECORDERS, "--overwrite --max-size --tail-synthesize",
     "a recording is always a ring that keeps the newest samples; --ring SIZE sets its size"},
    {RECORDERS, "-m --mmap-pages", "--buffer SIZE sets the kernel's buffer for each CPU"},
    {RECORDERS, "--compression-level", LEAVE_OUT "a recording is always compressed"},
    {RECORDERS, "-N -B --no-buildid-cache --no-buildid",
     "--no-cache keeps no copies of the binaries"},
    {RECORDERS, "-T --timestamp -P --period -k --clockid -s --stat --buildid-all --buildid-mmap",
     LEAVE_OUT "every sample has its thread, time and period, and every binary its build ID"},
    {RECORDERS " stat", "--all-user --all-kernel", "add :u or :k to the event, as in -e cycles:u"},
    {RECORDERS, "--off-cpu --switch-events", "-e wall-clock shows where threads wait"},
    {"record stat", "-i --no-inherit",
     "children are always followed; a recording's readers choose with --pid"},
    {"record", "--tid", "-t TID records one thread"},
    {RECORDERS,
     "--per-thread --threads --aio --no-buffering --no-bpf-event --strict-freq --namespaces "
     "--kcore",
     LEAVE_OUT "microshot has no such setting"},
    {"record flame",
     "-b -j --branch-any --branch-filter -W --weight -R --raw-samples -I --intr-regs --user-regs",
     "microshot does not record that; it reads the samples of a perf.data that has it"},
    {"report", "-g --call-graph -G --inverted --hierarchy",
     "--callers shows what calls each hot spot, and --tree what each function calls"},
    {"report", "-t --field-separator -F --fields", "--json writes the rows for a program to read"},
    {"report", "-T", "--by thread makes a row of each thread"},
    {"report", "--group", LEAVE_OUT "several events always stand side by side"},
    {"report script", "--stats --header --header-only", "microshot info describes the recording"},
    {"script",
     "-G --hide-call-graph --max-stack --ns --reltime --deltatime -s --script --show-mmap-events "
     "--show-task-events --show-switch-events --show-lost-events",
     "script prints only samples with whole stacks, and -F chooses their fields"},
    {"info pack", "-i --input", "name the file without that option"},
    {"annotate", "-l --print-line --source",
     LEAVE_OUT "source lines are shown unless --no-source is given"},
    {"report", "--percent-limit", "--min-percent leaves out smaller rows"},
    {"report", "--show-nr-samples --show-total-period", LEAVE_OUT "the samples are always shown"},
    {"report annotate", "--tui --gtk",
     "microshot flame makes a page to explore, and microshot top is live"},
    {"annotate", "-s --symbol",
     "the function is the last word: microshot annotate [FILE] FUNCTION"},
    {READERS, "-f --force", LEAVE_OUT "a file is read whoever owns it"},
    {READERS, "--inline", LEAVE_OUT "inlined functions are shown unless --no-inline is given"},
    {READERS, "--symfs", "--sysroot DIR names the root of the machine that recorded"},
    {READERS, "--time", "--from and --to choose a span"},
    {"report annotate script diff fold export", "-c --comms",
     "--comm NAME chooses processes by name"},
    {READERS, "-k --vmlinux", "--elf FILE names a binary, which is matched by its build ID"},
    {READERS, "-d -S --symbols --dsos",
     "--focus REGEX chooses stacks, and report --by module shows modules"},
    {READERS, "--no-demangle", "--full-names keeps parameters and templates"},
    {"stat", "-t --tid", "-p PID counts a process with all its threads"},
    {"stat", "-j --json-output", "--json writes JSON"},
    {"stat", "--interval-print", "-I TIME prints the counts of each interval"},
    {"stat", "-B --big-num --no-big-num", "the table always groups digits; -x and --json never do"},
    {"stat", "--append --log-fd",
     "-o FILE or -o - says where to write, and the shell's >> appends"},
    {"stat", "--timeout --interval-count", "--duration TIME stops the count"},
    {"stat", "-A --no-aggr --per-core --per-socket --per-thread",
     "counts are always added up; -C CPU counts one CPU"},
    {"stat", "-M --metrics --topdown",
     "name the events with -e; their usual ratios are shown beside them"},
};

static const struct {
    const char *names, *advice;
} commands[] = {
    {"archive", "microshot pack makes a copy of a recording with its names inside"},
    {"evlist buildid-list", "microshot info lists a recording's events and build IDs"},
    {"buildid-cache", "microshot cache shows and shrinks the build-ID cache"},
    {"mem c2c", "microshot record -d takes data addresses, and report --by data shows them"},
    {"sched lock timechart", "microshot record -e wall-clock shows where threads wait"},
    {"trace probe ftrace",
     "tracepoints are sampled or counted with -e, as in -e syscalls:sys_enter_read"},
    {"inject", "jitdump files are read while recording; see microshot record --runtimes"},
    {"data", "microshot export converts a recording for other tools"},
};

static bool is_among(const char *word, const char *words)
{
    size_t length = strlen(word);
    for (const char *at = words; *at; at += strspn(at, " ")) {
        size_t size = strcspn(at, " ");
        if (size == length && memcmp(at, word, length) == 0)
            return true;
        at += size;
    }
    return false;
}

const char *perf_habits_advise_option(const char *command, const char *option)
{
    for (size_t i = 0; i < COUNT_OF(options); i++)
        if (is_among(command, options[i].commands) && is_among(option, options[i].options))
            return options[i].advice;
    return NULL;
}

const char *perf_habits_advise_command(const char *command)
{
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (is_among(command, commands[i].names))
            return commands[i].advice;
    return NULL;
}
