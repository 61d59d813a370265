/* Crashes of many dumps, grouped by their signatures. */
#ifndef VIEWER_TRIAGE_GROUPS_H
#define VIEWER_TRIAGE_GROUPS_H

#include <stdio.h>

#include "base/map.h"
#include "formats/profile/profile.h"

/* A zeroed one is empty. It copies all text. */
struct triage {
    VEC(struct crash_group) groups;
    VEC(struct other_dump) others;
    struct string_set strings;
    struct map by_signature;
};

void triage_deinit(struct triage *triage);

/* A dump's crashes are added one after the other. The profile is named. */
void triage_add_crash(struct triage *triage, const char *dump, const char *signature,
                      const struct profile *profile, const struct profile_moment *crash);

/* A dump that is in no group, and why. */
void triage_add_other(struct triage *triage, const char *dump, const char *reason);

/* Both put the largest group first, after which nothing more may be added. JSON has no room for the
 * other dumps. */
void triage_write_text(struct triage *triage, FILE *out);
void triage_write_json(struct triage *triage, FILE *out);

#endif
