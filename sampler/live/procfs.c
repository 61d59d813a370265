/* What /proc says about running processes. */
#include "sampler/live/procfs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/file.h"
#include "base/units.h"

#define MAX_PROC_FILE_BYTES ((size_t)1 << 30)

/* What the kernel lets root ask for, unless fs.nr_open was lowered. */
#define USUAL_MAX_OPEN_FILES ((rlim_t)1 << 20)

bool pid_list_has(const pid_list *pids, pid_t pid)
{
    VEC_FOREACH(listed, pids) {
        if (*listed == pid)
            return true;
    }
    return false;
}

void pid_list_add(pid_list *pids, pid_t pid)
{
    if (!pid_list_has(pids, pid))
        VEC_PUSH(pids, pid);
}

struct error *pid_list_parse(const char *text, pid_list *pids)
{
    /* pidof parts its numbers with spaces, and pgrep with line breaks. */
    static const char separators[] = ", \n";
    const char *at = text + strspn(text, separators);
    do {
        size_t length = strcspn(at, separators);
        AUTO_FREE char *word = alloc_copy(at, length);
        uint64_t pid;
        if (!units_parse_count(word, &pid) || pid == 0 || pid > INT_MAX)
            return error_usage("'%s' is not a list of process numbers, such as 1234,5678", text);
        pid_list_add(pids, (pid_t)pid);
        at += length + strspn(at + length, separators);
    } while (*at);
    return NULL;
}

static struct error *process_is_gone(pid_t pid)
{
    struct error *error = error_new("there is no process %d: it has ended, or never ran", pid);
    error->errnum = ESRCH;
    return error_hint(error, "pgrep NAME finds the number of a running process");
}

/* opendir() would take memory from the program's heap, which the library must not touch. */
static struct error *list_numbers(const char *folder, pid_list *numbers)
{
    AUTO_CLOSE int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return error_from_errno(errno, "cannot read %s", folder);
    struct dirent64 room[16];
    for (ssize_t size; (size = getdents64(fd, room, sizeof room)) > 0;) {
        for (const char *at = (char *)room; at < (char *)room + size;) {
            const struct dirent64 *entry = (const void *)at;
            uint64_t number;
            if (units_parse_count(entry->d_name, &number))
                VEC_PUSH(numbers, (pid_t)number);
            at += entry->d_reclen;
        }
    }
    return NULL;
}

static struct error *explain_absence(struct error *error, pid_t pid)
{
    if (!error || (error->errnum != ENOENT && error->errnum != ESRCH))
        return error;
    error_free(error);
    return process_is_gone(pid);
}

struct error *procfs_list_threads(pid_t pid, pid_list *tids)
{
    AUTO_FREE char *folder = alloc_format("/proc/%d/task", pid);
    return explain_absence(list_numbers(folder, tids), pid);
}

struct error *procfs_list_processes(pid_list *pids)
{
    return list_numbers("/proc", pids);
}

struct error *procfs_list_descriptors(pid_t pid, pid_list *numbers)
{
    AUTO_FREE char *folder = alloc_format("/proc/%d/fd", pid);
    return list_numbers(folder, numbers);
}

static struct error *read_entry(pid_t pid, const char *name, struct buffer *text)
{
    AUTO_FREE char *path = alloc_format("/proc/%d/%s", pid, name);
    return explain_absence(file_read(path, MAX_PROC_FILE_BYTES, text), pid);
}

char *procfs_read(pid_t pid, const char *name)
{
    AUTO_BUFFER struct buffer text = {0};
    struct error *error = read_entry(pid, name, &text);
    bool failed = error;
    error_free(error);
    return failed ? NULL : buffer_take(&text);
}

bool procfs_thread_name(pid_t pid, pid_t tid, char name[THREAD_NAME_BYTES])
{
    AUTO_FREE char *entry = alloc_format("task/%d/comm", tid);
    AUTO_FREE char *line = procfs_read(pid, entry);
    if (!line || !*line)
        return false;
    snprintf(name, THREAD_NAME_BYTES, "%.*s", (int)strlen(line) - 1, line);
    return true;
}

char *procfs_command_line(pid_t pid)
{
    AUTO_BUFFER struct buffer text = {0};
    error_free(read_entry(pid, "cmdline", &text));
    /* A process that sets its own title pads it. */
    while (text.size && (!text.data[text.size - 1] || text.data[text.size - 1] == ' '))
        text.size--;
    for (size_t i = 0; i < text.size; i++)
        if (!text.data[i])
            text.data[i] = ' ';
    return text.size ? buffer_take(&text) : NULL;
}

/* Each line is "NUMBER:CONTROLLERS:PATH", and version 2 has the number 0. */
char *procfs_cgroup(pid_t pid)
{
    AUTO_FREE char *text = procfs_read(pid, "cgroup");
    const char *longest = "";
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        const char *path = strchrnul(line, '/');
        if (line[0] == '0' && strlen(path) > 1)
            return alloc_string(path);
        if (strlen(path) > strlen(longest))
            longest = path;
    }
    return *longest ? alloc_string(longest) : NULL;
}

long procfs_status_number(pid_t pid, const char *field)
{
    AUTO_FREE char *status = procfs_read(pid, "status");
    AUTO_FREE char *label = alloc_format("\n%s:", field);
    char *line = status ? strstr(status, label) : NULL;
    if (!line)
        return -1;
    *strchrnul(++line, '\n') = '\0';
    const char *last = strrchr(line, '\t');
    return last ? strtol(last, NULL, 10) : -1;
}

bool procfs_stat_fields(pid_t pid, int field, uint64_t *values, size_t count)
{
    AUTO_FREE char *stat = procfs_read(pid, "stat");
    /* The second field is the name, which may hold spaces and parentheses. */
    const char *at = stat ? strrchr(stat, ')') : NULL;
    for (int place = 2; at && place < field; place++)
        at = strchr(at + 1, ' ');
    for (size_t i = 0; at && i < count; i++) {
        char *end;
        values[i] = strtoull(at, &end, 10);
        at = end;
    }
    return at;
}

bool procfs_stat_field(pid_t pid, int field, uint64_t *value)
{
    return procfs_stat_fields(pid, field, value, 1);
}

bool procfs_has_own_tmp(pid_t pid)
{
    AUTO_FREE char *path = alloc_format("/proc/%d/root/tmp", pid);
    struct stat its, ours;
    return stat(path, &its) == 0 &&
           (stat("/tmp", &ours) != 0 || its.st_dev != ours.st_dev || its.st_ino != ours.st_ino);
}

void procfs_list_children(pid_t tid, pid_list *children)
{
    AUTO_FREE char *entry = alloc_format("task/%d/children", tid);
    AUTO_FREE char *text = procfs_read(tid, entry);
    pid_t child;
    for (char *at = text; at && (child = (pid_t)strtol(at, &at, 10));)
        VEC_PUSH(children, child);
}

void procfs_list_all_children(pid_t pid, pid_list *children)
{
    AUTO_VEC pid_list tids = {0};
    error_free(procfs_list_threads(pid, &tids));
    VEC_FOREACH(tid, &tids)
        procfs_list_children(*tid, children);
}

/* "start-end rwxp offset major:minor inode   path" */
static bool parse_mapping(char *line, struct mapping_report *report)
{
    *report = (struct mapping_report){.start = strtoull(line, &line, 16)};
    if (*line != '-')
        return false;
    report->end = strtoull(line + 1, &line, 16);
    if (strnlen(line, 6) < 6)
        return false;
    report->executable = line[3] == 'x';
    report->offset = strtoull(line + 5, &line, 16);
    unsigned long major = strtoul(line, &line, 16);
    if (*line != ':')
        return false;
    unsigned long minor = strtoul(line + 1, &line, 16);
    report->device = makedev(major, minor);
    report->inode = strtoull(line, &line, 10);
    report->path = line + strspn(line, " ");
    return true;
}

/* Once the first thread has exited, only the others still show the process's memory. */
static struct error *read_maps_text(pid_t pid, struct buffer *text)
{
    TRY(read_entry(pid, "maps", text));
    AUTO_VEC pid_list tids = {0};
    if (!text->size)
        TRY(procfs_list_threads(pid, &tids));
    for (size_t i = 1; i < tids.count && !text->size; i++)
        error_free(read_entry(tids.items[i], "maps", text));
    return NULL;
}

struct error *procfs_read_maps(pid_t pid, struct mapping_list *maps)
{
    AUTO_BUFFER struct buffer text = {0};
    TRY(read_maps_text(pid, &text));
    char *rest = maps->text = buffer_take(&text);
    for (char *line; (line = strsep(&rest, "\n"));) {
        struct mapping_report report;
        if (parse_mapping(line, &report))
            VEC_PUSH(&maps->reports, report);
    }
    return NULL;
}

uint64_t raise_open_file_limit(void)
{
    struct rlimit limit, highest = {USUAL_MAX_OPEN_FILES, USUAL_MAX_OPEN_FILES};
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return 0;
    if (limit.rlim_max < highest.rlim_max && setrlimit(RLIMIT_NOFILE, &highest) == 0)
        return highest.rlim_cur;
    struct rlimit raised = {limit.rlim_max, limit.rlim_max};
    return setrlimit(RLIMIT_NOFILE, &raised) == 0 ? raised.rlim_cur : limit.rlim_cur;
}
