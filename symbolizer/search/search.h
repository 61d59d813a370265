/* Finds a module's binary and debug files. A file of another build is never returned. */
#ifndef SYMBOLIZER_SEARCH_SEARCH_H
#define SYMBOLIZER_SEARCH_SEARCH_H

#include "symbolizer/symbolizer.h"

struct path_list {
    char **items;
    size_t count, capacity;
};

void path_list_deinit(struct path_list *paths);

#define AUTO_PATHS CLEANUP(path_list_deinit)

/* Each may be NULL, and one file may be several of them. */
struct module_files {
    struct elf_file *code, *symbols, *dwarf;
    struct elf_file *supplement; /* what dwz moved out of `dwarf` */
    VEC(struct elf_file *) opened;

    /* What went wrong, for the user. */
    char *obstacle;    /* why the file in the module's own place was no use */
    char *stale_debug; /* a debug file in the right place, but cut or of another build */
    bool unchecked;    /* the recording has nothing to tell one build from another */
    bool lacks_supplement;
};

void module_files_deinit(struct module_files *files);

/* One that was written to since it was opened, and so may hold another build by now; or NULL. */
const struct elf_file *module_files_changed(const struct module_files *files);

struct search;

/* `options` must outlive the search. */
struct search *search_new(const struct symbolizer_options *options);
void search_free(struct search *search);

void search_module(struct search *search, const struct profile_module *module,
                   struct module_files *files);

/* A file with the module's code, for the caller to close; or NULL. No server is asked. Without a
 * build ID it is taken on the user's word: one of that name from --elf, or the one in --sysroot. */
struct elf_file *search_binary(struct search *search, const struct module_description *module);

/* For a file that the user named, which `files` takes over. `path` is its own, without links. */
void search_from_file(struct search *search, const char *path, struct elf_file *file,
                      struct module_files *files);

/* The debug file of `from`, which is at `path`, if it is in a usual place on this machine and has a
 * .debug_frame; or NULL. The caller closes it. */
struct elf_file *search_debug_frames(struct elf_file *from, const char *path);

/* Where a file that belongs to the module at `module_path` may be, if it once was `name` in
 * `folder`. `folder` may be NULL. */
void search_list_companions(const struct search *search, const char *module_path,
                            const char *folder, const char *name, struct path_list *paths);

#endif
