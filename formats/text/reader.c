/* Reads a profile in any text form that we know. */
#include "formats/text/reader.h"

#include <string.h>

#include "base/cleanup.h"
#include "formats/import/other_formats.h"
#include "formats/text/folded.h"
#include "formats/text/perf_script.h"

static void read_lines(struct profile *profile, struct lines *lines, name_demangler *demangle)
{
    if (perf_script_detect(lines))
        perf_script_read(profile, lines, demangle);
    else
        folded_read(profile, lines, demangle);
}

struct error *text_read_profile(struct profile *profile, const char *name,
                                const struct buffer *bytes, name_demangler *demangle,
                                struct notifier *notifier)
{
    TRY(other_formats_refuse(name, bytes));
    CLEANUP(lines_deinit) struct lines lines;
    lines_init(&lines, name, bytes->data, bytes->size);
    read_lines(profile, &lines, demangle);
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
    read_lines(&trial, &lines, NULL);
    if (lines.good && lines.good >= lines.bad)
        return TEXT_START_PROFILE;
    if (!lines.bad && !is_binary)
        return TEXT_START_UNDECIDED;
    *refusal = other_formats_refuse(name, bytes);
    if (!*refusal)
        *refusal = lines_refuse(&lines, is_binary);
    return is_binary ? TEXT_START_BINARY : TEXT_START_OTHER_TEXT;
}
