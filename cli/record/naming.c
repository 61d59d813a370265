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

char *describe_target(const struct route_request *request, bool with_arguments)
{
    if (request->whole_machine)
        return request->cpus ? alloc_format("CPUs %s", request->cpus)
                             : alloc_string("the whole machine");
    struct buffer text = {0};
    VEC_FOREACH(pid, &request->pids) {
        char name[THREAD_NAME_BYTES] = "";
        procfs_thread_name(*pid, *pid, name);
        buffer_format(&text, "%s%s (process %d)", text.size ? ", " : "", name, *pid);
    }
    for (char *const *word = request->command; !request->pids.count && *word; word++) {
        AUTO_FREE char *quoted = quote_for_shell(*word);
        buffer_format(&text, "%s%s", text.size ? " " : "", quoted);
        if (!with_arguments)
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
