/* A place for a recording that the user did not ask to keep. */
#include "cli/record/scratch.h"

#include <errno.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/file.h"

struct error *scratch_recording_init(struct scratch_recording *scratch)
{
    const char *base = file_temporary_folder();
    AUTO_FREE char *folder = alloc_format("%s/microshot-XXXXXX", base);
    if (!mkdtemp(folder))
        return error_hint(error_from_errno(errno, "cannot make a folder in %s", base),
                          "set TMPDIR to one that you may write");
    scratch->path = alloc_format("%s/profile.mshot", folder);
    scratch->folder = TAKE(folder);
    return NULL;
}

void scratch_recording_remove(const struct scratch_recording *scratch)
{
    if (scratch->folder) {
        unlink(scratch->path);
        rmdir(scratch->folder);
    }
}

void scratch_recording_keep(struct scratch_recording *scratch)
{
    free(TAKE(scratch->folder));
}

void scratch_recording_deinit(struct scratch_recording *scratch)
{
    scratch_recording_remove(scratch);
    free(TAKE(scratch->folder));
    free(TAKE(scratch->path));
}
