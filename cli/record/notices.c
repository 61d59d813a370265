/* Passes each notice on only the first time. */
#include "cli/record/notices.h"

#include <ctype.h>

#include "base/buffer.h"

static void pass_if_new(struct notifier *self, const char *text)
{
    struct new_notices *notices = CONTAINER_OF(self, struct new_notices, notifier);
    AUTO_BUFFER struct buffer words = {0};
    for (const char *at = text; *at; at++)
        if (!isdigit((unsigned char)*at))
            buffer_append_byte(&words, *at);
    pthread_mutex_lock(&notices->lock);
    bool is_new =
        string_set_number(&notices->given, buffer_text(&words), words.size) == notices->count;
    notices->count += is_new;
    pthread_mutex_unlock(&notices->lock);
    if (is_new)
        notify(notices->next, "%s", text);
}

void new_notices_init(struct new_notices *notices, struct notifier *next)
{
    *notices = (struct new_notices){
        .notifier.notice = pass_if_new, .next = next, .lock = PTHREAD_MUTEX_INITIALIZER};
}

void new_notices_deinit(struct new_notices *notices)
{
    string_set_deinit(&notices->given);
}
