/* The environment variables by which language runtimes are asked to name their code. */
#include "cli/record/runtimes/variables.h"

#include <string.h>

#include "base/alloc.h"

static const struct setting {
    enum runtime runtime;
    const char *name, *value;
    bool is_list;          /* of flags, of which a later one prevails */
    const char *others[3]; /* where the user may have said the same, or the opposite */
} settings[] = {
    {RUNTIME_PYTHON, "PYTHONPERFSUPPORT", "1", false, {"PYTHON_PERF_JIT_SUPPORT"}},
    {RUNTIME_NODE,
     "NODE_OPTIONS",
     "--perf-basic-prof --interpreted-frames-native-stack",
     true,
     {0}},
    /* A JVM that is too old for the map would otherwise refuse to start. */
    {RUNTIME_JVM,
     "JAVA_TOOL_OPTIONS",
     "-XX:+IgnoreUnrecognizedVMOptions -XX:+PreserveFramePointer -XX:+UnlockDiagnosticVMOptions "
     "-XX:+DumpPerfMapAtExit",
     true,
     {"JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"}},
    {RUNTIME_DOTNET, "DOTNET_PerfMapEnabled", "3", false, {"COMPlus_PerfMapEnabled"}},
    /* Of Erlang's three, this one goes first on its command line. */
    {RUNTIME_ERLANG, "ERL_AFLAGS", "+JPperf map", true, {"ERL_FLAGS", "ERL_ZFLAGS"}},
};

unsigned runtimes_asked_by(const char *word)
{
    unsigned asked = 0;
    if (strstr(word, "perf-basic-prof") || strstr(word, "perf_basic_prof"))
        asked |= RUNTIME_BIT(RUNTIME_NODE);
    if (strstr(word, "+DumpPerfMapAtExit"))
        asked |= RUNTIME_BIT(RUNTIME_JVM);
    /* erl passes each +JPperf on to its emulator as -JPperf, and the first of those is ours. */
    const char *passed_on = strstr(word, "-JPperf");
    if (strstr(word, "+JPperf") || (passed_on && strstr(passed_on + 1, "-JPperf")))
        asked |= RUNTIME_BIT(RUNTIME_ERLANG);
    if (strstr(word, "-Xperf") || strstr(word, "-X perf") || strstr(word, "PYTHONPERFSUPPORT="))
        asked |= RUNTIME_BIT(RUNTIME_PYTHON);
    if (strstr(word, "_PerfMapEnabled="))
        asked |= RUNTIME_BIT(RUNTIME_DOTNET);
    return asked;
}

static bool was_decided_in(const struct setting *setting, const char *name)
{
    const char *value = name ? getenv(name) : NULL;
    return value && *value &&
           (!setting->is_list || runtimes_asked_by(value) & RUNTIME_BIT(setting->runtime));
}

void runtime_variables_init(struct runtime_variables *variables)
{
    *variables = (struct runtime_variables){0};
    for (const struct setting *setting = settings; setting < settings + COUNT_OF(settings);
         setting++) {
        bool was_decided = was_decided_in(setting, setting->name);
        for (size_t i = 0; i < COUNT_OF(setting->others); i++)
            was_decided |= was_decided_in(setting, setting->others[i]);
        if (!was_decided)
            variables->switched_on |= RUNTIME_BIT(setting->runtime);
        /* Erlang adds up its +JPperf flags, so ours could not be undone. */
        if (was_decided && (!setting->is_list || setting->runtime == RUNTIME_ERLANG))
            continue;
        const char *given = getenv(setting->name);
        bool has_own = given && *given;
        VEC_PUSH(&variables->assignments, alloc_format("%s=%s%s%s", setting->name, setting->value,
                                                       has_own ? " " : "", has_own ? given : ""));
    }
}

void runtime_variables_deinit(struct runtime_variables *variables)
{
    VEC_FOREACH(assignment, &variables->assignments)
        free(*assignment);
    VEC_FREE(&variables->assignments);
}
