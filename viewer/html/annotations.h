/* All that the page is told besides stacks and samples: events, caveats, marks and crashes. */
#ifndef VIEWER_HTML_ANNOTATIONS_H
#define VIEWER_HTML_ANNOTATIONS_H

#include <jansson.h>

#include "viewer/graph/picture.h"

/* Each returns a new reference. viewer/html/app/model/payload.js gives the types. */
json_t *annotations_describe(const struct picture *picture);
json_t *annotations_thread(const struct profile *profile, uint32_t number); /* which may be none */

/* Whether the moment appears on the timeline. */
bool annotations_show_moment(const struct profile_moment *moment);

#endif
