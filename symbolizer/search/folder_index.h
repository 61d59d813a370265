/* The ELF files under some folders, by build ID, for those that have been renamed. */
#ifndef SYMBOLIZER_SEARCH_FOLDER_INDEX_H
#define SYMBOLIZER_SEARCH_FOLDER_INDEX_H

#include "base/vec.h"
#include "formats/ring/description.h"

struct folder_index_entry {
    struct build_id id;
    char *path;
};

/* A zeroed one is empty. */
struct folder_index {
    VEC(struct folder_index_entry) entries;
};

/* Looks at a limited number of names, those nearest to `folder` first. */
void folder_index_add(struct folder_index *index, const char *folder);
void folder_index_deinit(struct folder_index *index);

#endif
