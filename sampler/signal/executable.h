/* Whether the program that an exec would run can take the library. The recorder asks about its
 * command, and the library about each program that follows. Nothing here allocates or takes a
 * lock, so all but executable_note_own_loader() may run in the child of a vfork. */
#ifndef SAMPLER_SIGNAL_EXECUTABLE_H
#define SAMPLER_SIGNAL_EXECUTABLE_H

#include <stdbool.h>

enum executable_obstacle {
    EXECUTABLE_NO_OBSTACLE, /* also for a file that cannot be read, or is of an unknown format */
    EXECUTABLE_STATIC,
    EXECUTABLE_MUSL,
    EXECUTABLE_OLD_LIBC,
    EXECUTABLE_OTHER_MACHINE,
    EXECUTABLE_SETUID,
    EXECUTABLE_SETGID,
    EXECUTABLE_CAPABILITIES,
    EXECUTABLE_LIBRARY_OUT_OF_REACH, /* for the caller to find, who knows the library's path */
};

struct executable {
    bool is_missing; /* or its interpreter is, or it may not be run: the exec will fail */
    enum executable_obstacle obstacle;
    bool loads_asan; /* as a shared library, which refuses to start behind ours */
};

/* What ASAN_OPTIONS must end with to let that runtime start. */
#define EXECUTABLE_ASAN_OPTION "verify_asan_link_order=0"

/* Whether the user wants the library left in LD_PRELOAD of a program that has this obstacle, for
 * the sake of what it starts. `environment` is the one that the program gets. */
#define EXECUTABLE_THROUGH_STATIC "MICROSHOT_THROUGH_STATIC=1"
bool executable_passes_library_on(enum executable_obstacle obstacle, char *const environment[]);

/* Call it before the process can change its root. Programs that use the same dynamic loader as
 * this one are then judged without reading the loader. */
void executable_note_own_loader(void);

/* `folder` and `path` are as for execveat(); an empty path means the descriptor itself. A script is
 * judged by its interpreter. */
struct executable executable_examine(int folder, const char *path);

/* The same for a name that execvp() would look for in $PATH. */
struct executable executable_search(int folder, const char *name);

/* Whether a library's name, or a value of LD_PRELOAD, has AddressSanitizer's runtime in it. */
bool executable_names_asan(const char *libraries);

/* Words such as "it is statically linked", or NULL for a number that is no obstacle. */
const char *executable_obstacle_text(unsigned obstacle);

#endif
