/* One build of one module, with all that can be learnt of its addresses, which are the ELF's own.
 */
#ifndef SYMBOLIZER_BINARY_H
#define SYMBOLIZER_BINARY_H

#include "base/map.h"
#include "symbolizer/frame.h"
#include "symbolizer/search/search.h"
#include "symbolizer/symbols/table.h"
#include "unwind/hosted/file.h"

/* A function that is known only from its instructions. It may go on after `last`. */
struct derived_function {
    uint64_t start, last;
};

/* Zero it, and set the first four members. All that it returns lives as long as it does. */
struct binary {
    const char *path; /* where the module was when it ran */
    struct search *search;
    struct notifier *notifier;
    struct module_files files;

    bool is_vdso, is_go, is_ada;
    const char *symbols_kind; /* for the user: the best kind of table that was read */
    const struct elf_file *symbols_from;
    bool has_all_symbols; /* not only the exported ones */
    bool used_dwarf;
    char *trouble; /* the one warning that was given, or NULL */

    /* Private. */
    struct symbol_table functions, stubs, variables;
    struct elf_file *minidebug;
    struct unwind_file unwind;
    VEC(struct derived_function) derived; /* ascending */
    struct dwarf_session *dwarf;
    bool functions_read, stubs_read, variables_read, unwind_read, dwarf_opened;
    struct map chains; /* by address */
    struct arena arena;
};

void binary_deinit(struct binary *binary);

/* The file with the code, or else any of its files, or NULL. */
struct elf_file *binary_elf(const struct binary *binary);

/* Looks up those that are new. Many at once cost far less than one at a time. */
void binary_look_up(struct binary *binary, const uint64_t *addresses, size_t count);

/* Stops the processes that look-ups keep ready. The next starts them again. */
void binary_rest(struct binary *binary);

/* For an address that was looked up. It has at least one frame. */
const struct frame_chain *binary_frames(const struct binary *binary, uint64_t address);

/* Appends a name from its frames or its variables, as people know it. */
void binary_show_name(const struct binary *binary, const char *name, bool full, struct buffer *out);

/* The run of code that holds `address`. Leaves the results alone if it is unknown. */
bool binary_function_range(struct binary *binary, uint64_t address, uint64_t *start, uint64_t *end);

/* Its start alone, which the instructions may also tell. */
bool binary_function_start(struct binary *binary, uint64_t address, uint64_t *start);

/* The name of the variable that holds `address`, or NULL. */
const char *binary_variable(struct binary *binary, uint64_t address);

#endif
