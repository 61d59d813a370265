/* What has no sample, in the JSON of `info` and `report`. */
#ifndef VIEWER_STATISTICS_TRUST_JSON_H
#define VIEWER_STATISTICS_TRUST_JSON_H

#include <jansson.h>

#include "formats/profile/trust.h"

/* Sets `unsampled_seconds`, `unsampled_by` and `unsampled_events`. Each is null where the
 * recording cannot tell. */
void trust_json_put_unsampled(json_t *object, const struct trust *trust);

/* That, and the counts of what is lost, truncated, unnamed, overwritten or damaged. */
void trust_json_put_losses(json_t *object, const struct trust *trust);

#endif
