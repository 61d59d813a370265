/* How the assembler reaches what is recorded. A live target answers from /proc
 * (sampler/live/target.h). For events that were saved earlier, or on another machine, a target
 * has only the files: every member may be NULL, which answers that nothing is known. */
#ifndef SAMPLER_ASSEMBLER_TARGET_H
#define SAMPLER_ASSEMBLER_TARGET_H

#include <time.h>

#include "base/vec.h"
#include "formats/elf/file.h"
#include "formats/jit/process.h"
#include "sampler/assembler/events.h"

#define THREAD_NAME_BYTES 64 /* a kernel thread's name is longer than a user thread's 16 */

/* Released with VEC_FREE or AUTO_VEC. */
typedef VEC(pid_t) pid_list;

/* The paths point into `text`. A zeroed one is empty. */
struct mapping_list {
    VEC(struct mapping_report) reports;
    char *text;
};

static inline void mapping_list_deinit(struct mapping_list *list)
{
    VEC_FREE(&list->reports);
    free(list->text);
}

enum file_location {
    FILE_MISSING,
    FILE_NOT_ELF,
    FILE_FOUND,
    FILE_SAME_BUILD, /* another file with its build ID */
    FILE_IN_MEMORY,  /* only what the process has loaded: enough to unwind, but no symbols */
};

/* Where a process's runtime names its generated code. The receiver releases the last two. */
struct jit_map_place {
    struct jit_process process;
    struct jit_process parent; /* if the process still runs its parent's program; else zeroed */
    char *folder;              /* its working directory, or NULL */
    int tmp_fd;                /* its /tmp if that is not ours, and so would go with it; or -1 */
};

/* Embed it to keep state. Processes and threads have the numbers of the recorder's namespace. */
struct target {
    /* Finds the very file behind a mapping, or the vDSO. `path` is the report's without
     * " (deleted)". A report with neither inode nor build ID stands for whatever is at that path.
     * `*file` is NULL, or the caller's to close. */
    enum file_location (*open_file)(struct target *self, pid_t pid,
                                    const struct mapping_report *report, const char *path,
                                    struct elf_file **file);
    /* A separate file with the .debug_frame of `file`, for the caller to close; or NULL. */
    struct elf_file *(*open_debug_frames)(struct elf_file *file, const char *path);
    /* A sample lies in this file, so its names will be wanted even after it has changed. */
    void (*keep_file)(struct target *self, const struct elf_file *file, const char *path);

    /* Both append. A process that is gone is an error with errnum ESRCH. */
    struct error *(*list_mappings)(pid_t pid, struct mapping_list *mappings);
    struct error *(*list_threads)(pid_t pid, pid_list *tids);

    bool (*thread_name)(pid_t pid, pid_t tid, char name[THREAD_NAME_BYTES]); /* false: it is gone */
    bool (*is_alive)(pid_t tid);
    /* Each for the caller to free, or NULL. The first is asked only of a target with the second. */
    char *(*command_line)(pid_t pid);
    char *(*cgroup)(pid_t pid);
    bool (*read_memory)(pid_t pid, uint64_t address, void *bytes, size_t size); /* all, or false */
    void (*find_jit_map)(pid_t pid, struct jit_map_place *place);

    /* Our numbers for a process of another namespace that was alive at `time_ns`, and for one of
     * its threads; 0 if it is gone. */
    pid_t (*find_process)(uint32_t pid_namespace, pid_t inner_pid, uint64_t time_ns);
    pid_t (*find_thread)(pid_t pid, pid_t inner_tid);

    const char *kernel_symbols; /* the path of a file like /proc/kallsyms */
};

static inline enum file_location target_open_file(struct target *target, pid_t pid,
                                                  const struct mapping_report *report,
                                                  const char *path, struct elf_file **file)
{
    *file = NULL;
    return target->open_file ? target->open_file(target, pid, report, path, file) : FILE_MISSING;
}

#endif
