/* Tells which language runtimes were hot and gave their functions no names. */
#include "sampler/assembler/runtimes.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "formats/ring/freestanding/layout.h"

enum {
    ALL_COUNTED = 512,
    ONE_IN = 61, /* after those; a prime, so as not to keep step with the threads */
    HOT_PERCENT = 20,
    FEWEST_HOT_SAMPLES = 10,
    FIRST_PYTHON_WITH_NAMES = 12,
};

/* `version` follows "python". Where the name has none, the newer kind is taken. */
static enum runtime python_of(const char *version)
{
    bool is_old = *version == '2' || (text_starts_with(version, "3.") &&
                                      strtol(version + 2, NULL, 10) < FIRST_PYTHON_WITH_NAMES);
    return is_old && !text_starts_with(version, "3.so") ? RUNTIME_OLD_PYTHON : RUNTIME_PYTHON;
}

enum runtime runtime_of_file(const char *path)
{
    static const struct {
        const char *stem;
        enum runtime runtime;
    } known[] = {
        {"python", RUNTIME_PYTHON}, {"node", RUNTIME_NODE},   {"nodejs", RUNTIME_NODE},
        {"jvm", RUNTIME_JVM},       {"java", RUNTIME_JVM},    {"coreclr", RUNTIME_DOTNET},
        {"beam", RUNTIME_ERLANG},   {"ruby", RUNTIME_RUBY},   {"php", RUNTIME_PHP},
        {"php-fpm", RUNTIME_PHP},   {"php-cgi", RUNTIME_PHP}, {"perl", RUNTIME_PERL},
        {"luajit", RUNTIME_LUAJIT}, {"lua", RUNTIME_LUA},
    };
    const char *name = text_base_name(path);
    name += text_starts_with(name, "lib") ? strlen("lib") : 0;
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (!text_starts_with(name, known[i].stem))
            continue;
        const char *rest = name + strlen(known[i].stem), *version = rest + (*rest == '-');
        if (!*rest || text_starts_with(rest, ".so") || text_starts_with(rest, ".smp") ||
            (*version >= '0' && *version <= '9'))
            return known[i].runtime == RUNTIME_PYTHON ? python_of(version) : known[i].runtime;
    }
    return RUNTIME_NONE;
}

static enum runtime runtime_of_stack(const struct ring_frame *frames, size_t depth)
{
    enum runtime found = RUNTIME_NONE;
    for (size_t i = 0; i < depth && found <= RUNTIME_OTHER_JIT; i++) {
        const struct ring_module *module = frames[i].module;
        if (!module || (i && module == frames[i - 1].module))
            continue;
        enum runtime runtime = module->description.kind == MSHOT_MODULE_JIT
                                   ? RUNTIME_OTHER_JIT
                                   : runtime_of_file(module->description.path);
        /* A trampoline far up the stack, as of libffi, hides nothing that matters. */
        if (runtime > RUNTIME_OTHER_JIT || (runtime && i == 0))
            found = runtime;
    }
    return found;
}

void runtime_census_count(struct runtime_census *census, struct runtime_use *use,
                          const struct ring_frame *frames, size_t depth)
{
    bool is_early = ++census->samples <= ALL_COUNTED;
    if (!is_early && census->samples % ONE_IN)
        return;
    enum runtime runtime = runtime_of_stack(frames, depth);
    if (!runtime)
        return;
    use->samples += is_early ? 1 : ONE_IN;
    if (use->runtime <= RUNTIME_OTHER_JIT)
        use->runtime = runtime;
}

void runtime_census_enter_nameless(struct runtime_census *census, struct runtime_use use, pid_t pid)
{
    census->nameless[use.runtime] += use.samples;
    census->latest_pid[use.runtime] = pid;
}

struct nameless_runtime runtime_census_hottest(const struct runtime_census *census)
{
    enum runtime hottest = RUNTIME_NONE;
    for (enum runtime runtime = RUNTIME_OTHER_JIT; runtime < RUNTIME_COUNT; runtime++)
        if (census->nameless[runtime] > census->nameless[hottest])
            hottest = runtime;
    uint64_t samples = census->nameless[hottest];
    if (samples < FEWEST_HOT_SAMPLES || samples * 100 < census->samples * HOT_PERCENT)
        return (struct nameless_runtime){0};
    return (struct nameless_runtime){hottest, census->latest_pid[hottest]};
}
