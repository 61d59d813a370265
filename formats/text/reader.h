/* Reads a profile in any text form that we know. */
#ifndef FORMATS_TEXT_READER_H
#define FORMATS_TEXT_READER_H

#include "base/error.h"
#include "base/notifier.h"
#include "formats/import/names.h"

/* Adds one source and its samples. Lines that cannot be read are told to `notifier`. If they are
 * most of the text, it is an error. */
struct error *text_read_profile(struct profile *profile, const char *name,
                                const struct buffer *bytes, name_demangler *demangle,
                                struct notifier *notifier) MUST_USE;

enum text_start {
    TEXT_START_PROFILE,
    TEXT_START_UNDECIDED, /* there is no whole line yet, but for comments and blank ones */
    TEXT_START_OTHER_TEXT,
    TEXT_START_BINARY,
};

/* What the first bytes of a longer input say of it. For the last two, `refusal` says why. */
enum text_start text_judge_start(const char *name, const struct buffer *bytes,
                                 struct error **refusal);

#endif
