/* What went wrong at the end of a profile's runs, in a few words, for a picture. */
#ifndef VIEWER_INFO_ENDING_H
#define VIEWER_INFO_ENDING_H

#include "formats/profile/profile.h"

struct ending_note {
    const char *lead; /* such as "Crashed" */
    char *text;
    bool is_grave; /* else the end was asked for, or is the program's own */
};

struct ending {
    VEC(const struct profile_moment *) crashes; /* also exits by such a signal that have no other */
    VEC(struct ending_note) notes;              /* none if all ended well */
};

void ending_init(struct ending *ending, const struct profile *profile);
void ending_deinit(struct ending *ending);

#define AUTO_ENDING CLEANUP(ending_deinit)

/* Whether the signal of an exit came from the recorder, which was told to stop. */
bool exit_ended_the_recording(const struct profile_moment *end);

/* Appends why the program ended, for a moment that is a crash. */
void crash_describe(const struct profile_moment *crash, struct buffer *out);

#endif
