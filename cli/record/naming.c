/* The names and descriptions that a recording session makes up. */
#include "cli/record/naming.h"

#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/buffer.h"
#include "base/cleanup.h"
#include "base/text.h"
#include "base/units.h"

#define EXTENSION ".mshot"

static bool is_plain(const char *word)
{
    for (const char *at = word; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr("_-+=.,/:@%", *at))
            return false;
    return *word;
}

char *quote_for_shell(const char *word)
{
    if (is_plain(word))
        return alloc_string(word);
    struct buffer quoted = {0};
    buffer_append_byte(&quoted, '\'');
    for (; *word; word++) {
        if (*word == '\'')
            buffer_append_text(&quoted, "'\\'");
        buffer_append_byte(&quoted, *word);
    }
    buffer_append_byte(&quoted, '\'');
    return buffer_take(&quoted);
}

static char *describe_service(const struct record_options *options)
{
    struct buffer text = {0};
    buffer_append_text(&text, "processes");
    for (size_t i = 0; i < options->names.count; i++)
        buffer_format(&text, "%s%s", i ? " or " : " named ", options->names.items[i]);
    if (options->user)
        buffer_format(&text, " of the user %s", options->user);
    return buffer_take(&text);
}

char *describe_target(const struct route_request *request, const struct record_options *options)
{
    if (request->cgroup)
        return alloc_format("the cgroup %s", request->cgroup);
    if (request->adopts && !request->pids.count)
        return describe_service(options);
    if (request->whole_machine)
        return request->cpus ? alloc_format("CPUs %s", request->cpus)
                             : alloc_string("the whole machine");
    struct buffer text = {0};
    const pid_list *chosen = request->tids.count ? &request->tids : &request->pids;
    VEC_FOREACH(id, chosen) {
        char name[THREAD_NAME_BYTES] = "";
        procfs_thread_name(*id, *id, name);
        buffer_format(&text, "%s%s (%s %d)", text.size ? ", " : "", name,
                      request->tids.count ? "thread" : "process", *id);
    }
    if (request->adopts)
        buffer_append_text(&text, ", with descendants");
    for (char *const *word = request->command; !request->pids.count && *word; word++) {
        AUTO_FREE char *quoted = quote_for_shell(*word);
        buffer_format(&text, "%s%s", text.size ? " " : "", quoted);
        if (options->no_command_lines)
            break;
    }
    return buffer_take(&text);
}

/* All of a snapshot's path that comes before its number. */
static char *snapshot_prefix(const char *output)
{
    size_t stem = strlen(output) - (text_ends_with(output, EXTENSION) ? strlen(EXTENSION) : 0);
    return alloc_format("%.*s.snapshot-", (int)stem, output);
}

char *next_snapshot_path(const char *output, unsigned *number)
{
    AUTO_FREE char *prefix = snapshot_prefix(output);
    for (;;) {
        char *path = alloc_format("%s%u" EXTENSION, prefix, ++*number);
        struct stat status;
        if (lstat(path, &status) != 0)
            return path;
        free(path);
    }
}

struct snapshot_survey survey_snapshots(const char *output)
{
    AUTO_FREE char *prefix = snapshot_prefix(output);
    const char *start = text_base_name(prefix);
    AUTO_FREE char *path = alloc_format("%.*s.", (int)(start - prefix), prefix);
    struct snapshot_survey survey = {0};
    DIR *folder = opendir(path);
    if (!folder)
        return survey;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        struct stat status;
        if (!text_starts_with(entry->d_name, start) || !text_ends_with(entry->d_name, EXTENSION) ||
            fstatat(dirfd(folder), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0)
            continue;
        survey.count++;
        survey.newest_unix_ns =
            MAX_OF(survey.newest_unix_ns, (uint64_t)status.st_mtime * NS_PER_SECOND);
    }
    closedir(folder);
    return survey;
}
