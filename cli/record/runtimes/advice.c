/* What would give a runtime's functions their names. */
#include "cli/record/runtimes/advice.h"

static const struct advice {
    const char *functions;
    /* For a runtime that --runtimes knows: its own flags, and why asking may have failed. */
    const char *flags, *obstacle;
    const char *otherwise;
} advice_for[RUNTIME_COUNT] = {
    [RUNTIME_OTHER_JIT] = {"generated functions",
                           .otherwise = "have the runtime write /tmp/perf-PID.map or a jitdump"},
    [RUNTIME_PYTHON] = {"Python's functions", .flags = "-X perf",
                        .obstacle = "it ignores --runtimes under -E, -I or PYTHONPERFSUPPORT=0"},
    [RUNTIME_OLD_PYTHON] = {"Python's functions",
                            .otherwise = "this version has none, and 3.12 or later gives them "
                                         "with --runtimes"},
    [RUNTIME_NODE] = {"JavaScript's functions",
                      .flags = "--perf-basic-prof --interpreted-frames-native-stack",
                      .obstacle = "NODE_OPTIONS did not reach it, or it cannot write to /tmp"},
    [RUNTIME_JVM] = {"Java's methods", .flags = "-XX:+DumpPerfMapAtExit",
                     .obstacle =
                         "a JVM gives them only from version 17 on, and only if it ends in order"},
    [RUNTIME_DOTNET] = {".NET's methods", .flags = "DOTNET_PerfMapEnabled=3",
                        .obstacle =
                            "DOTNET_PerfMapEnabled is 0 for it, or it cannot write to /tmp"},
    [RUNTIME_ERLANG] = {"Erlang's functions", .flags = "+JPperf map",
                        .obstacle = "ERL_AFLAGS did not reach it, or it has no JIT"},
    [RUNTIME_RUBY] = {"Ruby's methods",
                      .otherwise = "its interpreter has none, and from 3.3 on --yjit-perf names "
                                   "those that are compiled"},
    [RUNTIME_PHP] = {"PHP's functions",
                     .otherwise = "its interpreter has none, and -d opcache.jit_debug=16 names "
                                  "those that are compiled"},
    [RUNTIME_PERL] = {"Perl's subroutines", .otherwise = "this interpreter has none to give"},
    [RUNTIME_LUA] = {"Lua's functions", .otherwise = "this interpreter has none to give"},
    [RUNTIME_LUAJIT] = {"Lua's functions",
                        .otherwise = "this build has none, and one with -DLUAJIT_USE_PERFTOOLS "
                                     "names its traces"},
};

void runtime_advise(struct buffer *line, struct nameless_runtime nameless, enum runtime_start start)
{
    const struct advice *advice = &advice_for[nameless.runtime];
    buffer_format(line, "%s have no names: ", advice->functions);
    if (advice->otherwise)
        buffer_append_text(line, advice->otherwise);
    else if (start == STARTED_PLAINLY)
        buffer_append_text(line, "record with --runtimes");
    else if (start == STARTED_WITH_RUNTIMES)
        buffer_format(line, "%s (its own flag is %s)", advice->obstacle, advice->flags);
    else if (nameless.runtime == RUNTIME_JVM)
        buffer_format(line, "run jcmd %d Compiler.perfmap before you read the recording",
                      nameless.pid);
    else
        buffer_format(line, "start it with %s, or under record --runtimes", advice->flags);
}
