/* What would give a runtime's functions their names. */
#ifndef CLI_RECORD_RUNTIMES_ADVICE_H
#define CLI_RECORD_RUNTIMES_ADVICE_H

#include "base/buffer.h"
#include "sampler/assembler/runtimes.h"

enum runtime_start {
    STARTED_PLAINLY,
    STARTED_WITH_RUNTIMES,
    STARTED_BY_ANOTHER, /* we attached, so only its own flags can help */
};

/* Appends a clause for the closing line. There must be a runtime. */
void runtime_advise(struct buffer *line, struct nameless_runtime nameless,
                    enum runtime_start start);

#endif
