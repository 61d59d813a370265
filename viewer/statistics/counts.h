/* Counts as a reader sees them. Decimal ones from folded text are held as whole thousandths, so
 * each function takes the `unit` that profile_count_unit() gives. */
#ifndef VIEWER_STATISTICS_COUNTS_H
#define VIEWER_STATISTICS_COUNTS_H

#include <jansson.h>

#include "base/units.h"

/* For json_dump(): all the digits that a double holds exactly. */
#define COUNTS_JSON_PRECISION JSON_REAL_PRECISION(15)

/* As in 1,234 or 1,234.5. */
struct units_text counts_text(uint64_t count, unsigned unit);

/* An integer where the count is whole. */
json_t *counts_json(uint64_t count, unsigned unit);

#endif
