/* What `doctor` has found out: for each thing, whether it works, and what would help. */
#ifndef CLI_DOCTOR_FINDINGS_H
#define CLI_DOCTOR_FINDINGS_H

#include <stdio.h>

#include "base/error.h"
#include "base/vec.h"

enum verdict {
    VERDICT_WORKS,
    VERDICT_LIMITED,
    VERDICT_FAILS,
};

struct finding {
    const char *topic;
    enum verdict verdict;
    char *text, *remedy; /* the remedy may be NULL */
};

/* A zeroed one is empty. */
struct findings {
    VEC(struct finding) list;
};

/* `topic` must outlive the findings. `remedy` may be NULL. */
void findings_add(struct findings *findings, const char *topic, enum verdict verdict,
                  const char *remedy, const char *format, ...) PRINTF_LIKE(5, 6);

/* Adds that it works, with `text`, or else the error, which is freed. Returns whether it works. */
bool findings_add_outcome(struct findings *findings, const char *topic, struct error *error,
                          const char *text);

void findings_print(const struct findings *findings, bool color, FILE *out);
void findings_print_json(const struct findings *findings, FILE *out);
void findings_deinit(struct findings *findings);

#define AUTO_FINDINGS CLEANUP(findings_deinit)

#endif
