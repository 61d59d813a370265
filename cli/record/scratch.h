/* A place for a recording that the user did not ask to keep. */
#ifndef CLI_RECORD_SCRATCH_H
#define CLI_RECORD_SCRATCH_H

#include "base/error.h"

/* A zeroed one is nowhere. */
struct scratch_recording {
    char *folder, *path;
};

/* Makes a private folder in $TMPDIR. */
struct error *scratch_recording_init(struct scratch_recording *scratch) MUST_USE;

/* From now on the recording is not removed. */
void scratch_recording_keep(struct scratch_recording *scratch);

/* Both remove the recording and the folder. */
void scratch_recording_remove(const struct scratch_recording *scratch);
void scratch_recording_deinit(struct scratch_recording *scratch);

#endif
