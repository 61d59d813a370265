/* Building and running firmware from a test. */
#include "tests/firmware/boards.h"

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/text.h"

void build_firmware(const char *board, const char *folder, const char *name, const char *arguments)
{
    shell_ok("out=$BUILD/tests/firmware-builds/%s; mkdir -p $out; exec 9>$out/lock; flock 9; "
             "MAKEFLAGS= make -s -C $SOURCE -f examples/firmware/Makefile BOARD=%s OUT=$out "
             "MICROSHOT=$BUILD/microshot WERROR=1 QUIET=1 NAME=%s %s && "
             "cp $out/{%s.elf,%s.bin,board.sh} .",
             folder, board, name, arguments, name, name);
}

void build_demo(const char *board)
{
    build_firmware(board, board, "demo", "");
}

void build_cases(const char *board)
{
    build_firmware(board, board, "cases",
                   "PROGRAM='tests/firmware/programs/cases.c tests/firmware/programs/cases_asm.S' "
                   "LINK_FLAGS=-Wl,--wrap=cpu_describe_task,--wrap=mshot_hook_current_task");
}

void run_firmware(const char *name, const char *qemu_options)
{
    shell_ok("$SOURCE/examples/firmware/run.sh ./%s.bin %s && "
             "microshot recover ram.bin --elf %s.elf -o r.mshot",
             name, qemu_options, name);
}

void run_demo(const char *board)
{
    build_demo(board);
    run_firmware("demo", "");
}

unsigned long symbol_address(const char *name, const char *symbol)
{
    const char *hex =
        shell_ok(". board.sh; ${tools}nm %s.elf | awk '$3 == \"%s\" { print $1 }'", name, symbol);
    cr_assert(*hex, "%s.elf has no %s", name, symbol);
    return strtoul(hex, NULL, 16);
}

const char *scenario_option(const char *name, unsigned scenario)
{
    static char option[80];
    snprintf(option, sizeof option, "-device loader,addr=%lu,data=%u,data-len=1",
             symbol_address(name, "scenario"), scenario);
    return option;
}

void run_case(const char *board, enum scenario scenario)
{
    build_cases(board);
    run_firmware("cases", scenario_option("cases", scenario));
}

void run_program(const char *board, const char *name, const char *arguments, unsigned scenario)
{
    AUTO_FREE char *all = alloc_format("PROGRAM=tests/firmware/programs/%s.c %s", name, arguments);
    build_firmware(board, board, name, all);
    run_firmware(name, scenario_option(name, scenario));
}

const char *task_summary(const char *name)
{
    AUTO_FREE char *filter = alloc_format(
        ".crash.tasks[] | select(.thread.name == \"%s\") | "
        "[.state // empty] + .stack + [select(.truncated) | \"[truncated]\"] | join(\" \")",
        name);
    return info_json(filter);
}

const char *info_json(const char *filter)
{
    return shell_ok("microshot info --json r.mshot | jq -j '%s'", filter);
}

const char *crash_stack(void)
{
    return info_json(".crash.stack | join(\" \")");
}

void assert_only_true_calls(const char *folded, const char *calls)
{
    AUTO_FREE char *copy = alloc_string(folded), *allowed = alloc_format(" %s ", calls);
    char *lines = copy;
    for (char *line; (line = strsep(&lines, "\n")) && *line;) {
        *strrchr(line, ' ') = '\0';
        AUTO_FREE char *stack = alloc_string(line);
        const char *caller = strsep(&line, ";");
        for (const char *callee; (callee = strsep(&line, ";")); caller = callee) {
            if (text_starts_with(caller, "mshot_"))
                break;
            AUTO_FREE char *call = alloc_format(" %s>%s ", caller, callee);
            cr_assert(strstr(allowed, call) || !strcmp(callee, "[truncated]") ||
                          !strcmp(caller, "[truncated]"),
                      "%sis no true call, in %s", call, stack);
        }
    }
}
