/* The ELF files under some folders, by build ID. */
#include "symbolizer/search/folder_index.h"

#include <dirent.h>
#include <string.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "formats/elf/file.h"
#include "symbolizer/search/search.h"

enum {
    MAX_NAMES = 20000
};

static void add_file(struct folder_index *index, const char *path)
{
    AUTO_ELF struct elf_file *file = NULL;
    error_free(elf_file_open(path, ELF_COPY, &file));
    if (file && file->build_id.size)
        VEC_PUSH(&index->entries, (struct folder_index_entry){file->build_id, alloc_string(path)});
}

void folder_index_add(struct folder_index *index, const char *folder)
{
    AUTO_PATHS struct path_list folders = {0};
    VEC_PUSH(&folders, alloc_string(folder));
    for (size_t i = 0, names = 0; i < folders.count; i++) {
        DIR *listing = opendir(folders.items[i]);
        for (struct dirent *item; listing && (item = readdir(listing)) && names++ < MAX_NAMES;) {
            if (strcmp(item->d_name, ".") == 0 || strcmp(item->d_name, "..") == 0)
                continue;
            AUTO_FREE char *path = alloc_format("%s/%s", folders.items[i], item->d_name);
            struct stat status;
            if (lstat(path, &status) == 0 && S_ISDIR(status.st_mode))
                VEC_PUSH(&folders, TAKE(path));
            else
                add_file(index, path);
        }
        if (listing)
            closedir(listing);
    }
}

void folder_index_deinit(struct folder_index *index)
{
    VEC_FOREACH(entry, &index->entries)
        free(entry->path);
    VEC_FREE(&index->entries);
}
