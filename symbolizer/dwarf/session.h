/* Asks one module's DWARF about addresses.
 *
 * The reading is done by child processes. libdwarf cannot share its work between threads, and
 * damaged input can crash it or keep it busy for ever, which must cost no more than that module. */
#ifndef SYMBOLIZER_DWARF_SESSION_H
#define SYMBOLIZER_DWARF_SESSION_H

#include "symbolizer/frame.h"
#include "symbolizer/search/search.h"

/* What the members point to must outlive the session. */
struct dwarf_source {
    const char *module_path;
    const struct module_files *files;
    const struct search *search;
    uint64_t first_function_end; /* if a function begins at address 0, as in firmware; else 0 */
};

struct dwarf_question {
    uint64_t address;
    bool in_function;          /* as far as is known; the search for it is then more thorough */
    struct frame_chain answer; /* empty if DWARF has none; lives as long as the session */
};

struct dwarf_session;

/* Decompresses the sections that it needs. On failure `session` is NULL. */
struct error *dwarf_session_new(const struct dwarf_source *source,
                                struct dwarf_session **session) MUST_USE;
void dwarf_session_free(struct dwarf_session *session); /* NULL is allowed */

/* An error says why some answers are missing or incomplete. The others hold. */
struct error *dwarf_session_ask(struct dwarf_session *session, struct dwarf_question *questions,
                                size_t count, struct notifier *notifier) MUST_USE;

/* Ends the child processes, which otherwise wait for more questions. */
void dwarf_session_rest(struct dwarf_session *session);

#endif
