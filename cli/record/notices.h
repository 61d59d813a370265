/* Passes each notice on only the first time, since every run of a command would repeat it.
 * Notices that differ only in their figures count as one. */
#ifndef CLI_RECORD_NOTICES_H
#define CLI_RECORD_NOTICES_H

#include <pthread.h>

#include "base/intern.h"
#include "base/notifier.h"

struct new_notices {
    struct notifier notifier;
    struct notifier *next;
    pthread_mutex_t lock;
    struct string_set given;
    uint32_t count;
};

void new_notices_init(struct new_notices *notices, struct notifier *next);
void new_notices_deinit(struct new_notices *notices);

#endif
