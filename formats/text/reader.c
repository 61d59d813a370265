/* Reads a profile in any text form that we know. */
#include "formats/text/reader.h"

#include <string.h>

#include "base/cleanup.h"
#include "formats/text/folded.h"
#include "formats/text/perf_script.h"

static struct error *refuse_other_kinds(const char *name, const struct buffer *bytes)
{
    static const struct {
        const char *magic, *what, *way_out;
    } others[] = {
        {"PERFILE2", "perf's own file",
         "turn it into text: perf script -i FILE | microshot flame -"},
        {"\177ELF", "an ELF file",
         "for a core file use microshot recover; to profile a program, put -- before it"},
        {"\037\213", "compressed with gzip", "unpack it: zcat FILE | microshot flame -"},
        {"\050\265\057\375", "compressed with zstd", "unpack it: zstdcat FILE | microshot flame -"},
    };
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        size_t size = strlen(others[i].magic);
        if (bytes->size >= size && memcmp(bytes->data, others[i].magic, size) == 0)
            return error_hint(error_new("%s is not a recording: it is %s", name, others[i].what),
                              "%s", others[i].way_out);
    }
    return NULL;
}

static void read_lines(struct profile *profile, struct lines *lines)
{
    if (perf_script_detect(lines))
        perf_script_read(profile, lines);
    else
        folded_read(profile, lines);
}

struct error *text_read_profile(struct profile *profile, const char *name,
                                const struct buffer *bytes, struct notifier *notifier)
{
    TRY(refuse_other_kinds(name, bytes));
    CLEANUP(lines_deinit) struct lines lines;
    lines_init(&lines, name, bytes->data, bytes->size);
    read_lines(profile, &lines);
    return lines_report(&lines, notifier);
}

enum text_start text_judge_start(const char *name, const struct buffer *bytes,
                                 struct error **refusal)
{
    CLEANUP(lines_deinit) struct lines lines;
    lines_init(&lines, name, bytes->data, bytes->size);
    bool is_binary = memchr(lines.all.at, '\0', span_size(lines.all));
    const char *last_break = memrchr(lines.all.at, lines.line_break, span_size(lines.all));
    lines.all.end = last_break ? last_break : lines.all.at;
    lines_rewind(&lines);

    AUTO_PROFILE struct profile trial;
    profile_init(&trial);
    read_lines(&trial, &lines);
    if (lines.good && lines.good >= lines.bad)
        return TEXT_START_PROFILE;
    if (!lines.bad && !is_binary)
        return TEXT_START_UNDECIDED;
    *refusal = refuse_other_kinds(name, bytes);
    if (!*refusal)
        *refusal = lines_refuse(&lines, is_binary);
    return is_binary ? TEXT_START_BINARY : TEXT_START_OTHER_TEXT;
}
