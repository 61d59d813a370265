/* Names from a perf map that was written after the recording, as by jcmd PID Compiler.perfmap. */
#ifndef SYMBOLIZER_LATE_MAP_H
#define SYMBOLIZER_LATE_MAP_H

#include "formats/profile/profile.h"

/* Names those of the locations, which are of one module of generated code, that the map of its
 * very process names. Returns how many. */
size_t late_map_name(struct profile *profile, uint32_t module, const uint32_t *locations,
                     size_t count);

#endif
