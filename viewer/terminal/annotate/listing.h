/* An annotation as text: the function's source lines, then its instructions. */
#ifndef VIEWER_TERMINAL_ANNOTATE_LISTING_H
#define VIEWER_TERMINAL_ANNOTATE_LISTING_H

#include "base/notifier.h"
#include "viewer/terminal/annotate/annotation.h"
#include "viewer/terminal/annotate/source.h"

struct listing_options {
    bool source, instructions, jumps;
    bool everything; /* also the long stretches that have no samples */
    bool color;
    struct sources *sources;
    struct notifier *notifier; /* hears of sources that are missing or have changed */
};

/* The profile must have been named since the annotation's code was added. */
void listing_write(const struct annotation *annotation, const struct listing_options *options,
                   struct buffer *out);

#endif
