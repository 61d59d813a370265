/* Files from the servers that $DEBUGINFOD_URLS names. Without it, nothing is loaded or asked. */
#ifndef SYMBOLIZER_SEARCH_DEBUGINFOD_H
#define SYMBOLIZER_SEARCH_DEBUGINFOD_H

#include "base/notifier.h"
#include "formats/elf/file.h"

enum debuginfod_kind {
    DEBUGINFOD_DEBUG_FILE,
    DEBUGINFOD_BINARY,
};

struct debuginfod;

/* NULL if no server is named, or libdebuginfod is missing. The others accept that. */
struct debuginfod *debuginfod_new(struct notifier *notifier);
void debuginfod_free(struct debuginfod *debuginfod);

/* The file, mapped, or NULL. The caller checks that it is what was asked for, and closes it. */
struct elf_file *debuginfod_fetch(struct debuginfod *debuginfod, const struct build_id *id,
                                  enum debuginfod_kind kind);

#endif
