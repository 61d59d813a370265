/* Tells which language runtimes were hot and gave their functions no names. */
#ifndef SAMPLER_ASSEMBLER_RUNTIMES_H
#define SAMPLER_ASSEMBLER_RUNTIMES_H

#include <sys/types.h>

#include "formats/ring/writer.h"

enum runtime {
    RUNTIME_NONE,
    RUNTIME_OTHER_JIT, /* generated code of a runtime that we do not know */
    RUNTIME_PYTHON,
    RUNTIME_OLD_PYTHON, /* before 3.12 */
    RUNTIME_NODE,
    RUNTIME_JVM,
    RUNTIME_DOTNET,
    RUNTIME_ERLANG,
    RUNTIME_RUBY,
    RUNTIME_PHP,
    RUNTIME_PERL,
    RUNTIME_LUA,
    RUNTIME_LUAJIT,
    RUNTIME_COUNT
};

/* The one that a program or a library of that path is, or RUNTIME_NONE. */
enum runtime runtime_of_file(const char *path);

/* Of one process, until its exec or its end. */
struct runtime_use {
    enum runtime runtime;
    uint64_t samples; /* with the runtime in their stack; an estimate */
};

/* A zeroed one is empty. */
struct runtime_census {
    uint64_t samples;
    uint64_t nameless[RUNTIME_COUNT];
    pid_t latest_pid[RUNTIME_COUNT];
};

/* For every sample. It looks at only some of those of a long recording. */
void runtime_census_count(struct runtime_census *census, struct runtime_use *use,
                          const struct ring_frame *frames, size_t depth);

/* For a process that is over, and none of whose generated frames got a name. */
void runtime_census_enter_nameless(struct runtime_census *census, struct runtime_use use,
                                   pid_t pid);

struct nameless_runtime {
    enum runtime runtime; /* RUNTIME_NONE if none was hot */
    pid_t pid;            /* one of its processes */
};

struct nameless_runtime runtime_census_hottest(const struct runtime_census *census);

#endif
