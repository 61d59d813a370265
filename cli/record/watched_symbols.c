/* Finds the addresses of the breakpoints that are given by a symbol's name. */
#include "cli/record/watched_symbols.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/personality.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/text.h"
#include "cli/record/launcher.h"
#include "formats/elf/symbols.h"
#include "kernel-shim/linux/events/syntax/name.h"
#include "sampler/live/procfs.h"

#define WIDEST_WATCH      8
#define QUERY_PERSONALITY 0xffffffff

struct search {
    const char *name;
    struct elf_symbol found;
    bool is_found;
};

static struct error *search_file(struct search *search, struct elf_file *file, uint64_t bias)
{
    static const uint32_t tables[] = {SHT_SYMTAB, SHT_DYNSYM};
    for (size_t table = 0; table < COUNT_OF(tables); table++) {
        struct elf_symbols symbols;
        TRY(elf_symbols_init(&symbols, file, tables[table]));
        for (size_t i = 0; i < symbols.count; i++) {
            struct elf_symbol symbol = elf_symbols_get(&symbols, i);
            if (symbol.section == SHN_UNDEF || symbol.type == STT_FILE ||
                strcmp(symbol.name, search->name) != 0)
                continue;
            symbol.address += bias;
            if (symbol.type == STT_TLS)
                return error_new("it is thread-local, so it has no one address");
            if (search->is_found && search->found.address != symbol.address)
                return error_hint(error_new("several symbols have that name"),
                                  "give the address of the one that you mean; nm lists them");
            search->found = symbol;
            search->is_found = true;
        }
    }
    return NULL;
}

/* The program comes first, since it holds its own copy of a library's variable that it uses. */
static struct error *search_process(struct search *search, pid_t pid)
{
    CLEANUP(mapping_list_deinit) struct mapping_list maps = {0};
    TRY(procfs_read_maps(pid, &maps));
    AUTO_FREE char *link = alloc_format("/proc/%d/exe", pid), *program = realpath(link, NULL);
    for (int programs = 1; programs >= 0; programs--) {
        VEC_FOREACH(report, &maps.reports) {
            bool is_program = program && strcmp(report->path, program) == 0;
            if (search->is_found || report->offset || *report->path != '/' ||
                is_program != programs)
                continue;
            AUTO_FREE char *path = alloc_format("/proc/%d/root%s", pid, report->path);
            AUTO_ELF struct elf_file *file = NULL;
            error_free(elf_file_open(path, ELF_MAP, &file));
            const struct elf_segment *first = file ? elf_file_segment(file, PT_LOAD) : NULL;
            if (first)
                TRY(search_file(search, file, report->start - (first->address - first->offset)));
        }
    }
    return NULL;
}

/* Without randomisation the kernel loads a program at the same address each time. To learn which,
 * we have it loaded once, and end it before its first instruction. */
static struct error *search_trial_run(struct search *search, const char *program,
                                      char *const *command)
{
    if (personality((unsigned long)personality(QUERY_PERSONALITY) | ADDR_NO_RANDOMIZE) < 0)
        return error_from_errno(errno, "cannot turn address randomisation off");
    pid_t pid = fork();
    if (pid == 0) {
        if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0)
            execv(program, command);
        _exit(EXIT_FAILURE);
    }
    int status;
    if (pid < 0 || waitpid(pid, &status, 0) != pid || !WIFSTOPPED(status))
        return error_new("cannot learn where the program is loaded, which needs ptrace");
    struct error *error = search_process(search, pid);
    kill(pid, SIGKILL);
    waitpid(pid, NULL, 0);
    return error;
}

static struct error *search_command(struct search *search, const struct watched_target *target)
{
    AUTO_FREE char *program = NULL;
    AUTO_ELF struct elf_file *file = NULL;
    TRY(launcher_find_program(target->command[0], &program, &(int){0}));
    TRY(elf_file_open(program, ELF_MAP, &file));
    TRY(search_file(search, file, 0));
    if (!search->is_found || file->type != ET_DYN)
        return NULL;
    search->is_found = false;
    if (!(personality(QUERY_PERSONALITY) & ADDR_NO_RANDOMIZE))
        notify(target->notifier,
               "the command runs without address randomisation, so that %s has "
               "a known address",
               search->name);
    return error_hint(search_trial_run(search, program, target->command),
                      "link it with -no-pie, or start it yourself and use -p PID");
}

static struct error *find(struct search *search, const struct watched_target *target)
{
    if (target->pids->count == 1)
        TRY(search_process(search, target->pids->items[0]));
    else if (!target->pids->count && target->command)
        TRY(search_command(search, target));
    else
        return error_usage("a symbol's name needs a command, or one process with -p");
    if (search->is_found)
        return NULL;
    return error_hint(error_new("the program has no such symbol"),
                      "nm PROGRAM lists them; for a library's, start the program and use -p PID");
}

static struct error *append_place(struct buffer *out, const char *name, bool has_length,
                                  const struct watched_target *target)
{
    struct search search = {.name = name};
    TRY(error_wrap(find(&search, target), "cannot watch %s", name));
    uint64_t length = WIDEST_WATCH;
    while (length > MAX_OF(search.found.size, 1) || search.found.address % length)
        length /= 2;
    if (search.found.type == STT_FUNC)
        length = 0;
    else if (length < search.found.size && !has_length)
        notify(target->notifier,
               "only the first %" PRIu64 " of the %" PRIu64 " bytes of %s are watched", length,
               search.found.size, name);
    buffer_format(out, "%c0x%" PRIx64 "+%" PRIu64, BREAKPOINT_PLACE_MARK, search.found.address,
                  length);
    return NULL;
}

struct error *watched_symbols_resolve(const char *events, const struct watched_target *target,
                                      char **resolved)
{
    AUTO_BUFFER struct buffer out = {0};
    for (const char *at = events; *at;) {
        bool is_breakpoint =
            text_starts_with(at, BREAKPOINT_PREFIX) && (at == events || strchr(",{ \t", at[-1]));
        const char *name = is_breakpoint ? at + strlen(BREAKPOINT_PREFIX) : at + 1;
        size_t length = is_breakpoint ? strcspn(name, "/:,} \t") : 0;
        buffer_append(&out, at, (size_t)(name - at) + length);
        at = name + length;
        AUTO_FREE char *symbol = alloc_copy(name, length);
        if (length && !isdigit((unsigned char)*symbol) && !strchr(symbol, BREAKPOINT_PLACE_MARK))
            TRY(append_place(&out, symbol, *at == '/', target));
    }
    *resolved = buffer_take(&out);
    return NULL;
}
