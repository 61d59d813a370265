/* The names and descriptions that a recording session makes up. */
#include "cli/record/naming.h"

#include <ctype.h>
#include <string.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/buffer.h"
#include "base/cleanup.h"
#include "base/text.h"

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

char *next_snapshot_path(const char *output, unsigned *number)
{
    static const char extension[] = ".mshot";
    size_t stem = strlen(output) - (text_ends_with(output, extension) ? strlen(extension) : 0);
    for (;;) {
        char *path = alloc_format("%.*s.snapshot-%u%s", (int)stem, output, ++*number, extension);
        struct stat status;
        if (lstat(path, &status) != 0)
            return path;
        free(path);
    }
}
