/* The samples of one function, address by address. */
#ifndef VIEWER_TERMINAL_ANNOTATE_ANNOTATION_H
#define VIEWER_TERMINAL_ANNOTATE_ANNOTATION_H

#include "viewer/statistics/sampling_error.h"
#include "viewer/terminal/annotate/disassembler.h"

/* A function longer than this, in lines or in instructions, is shown only around its samples. */
#define SHORT_FUNCTION_LINES 100
#define SOURCE_CONTEXT       3
#define CODE_CONTEXT         6

/* Each sample counts once, at the function's innermost frame on its stack. */
struct site_cost {
    struct tally self;  /* in the instruction, which may have been inlined from elsewhere */
    struct tally calls; /* in what it called */
};

/* An address that has samples. */
struct site {
    uint64_t address;
    uint32_t location;
    struct site_cost *costs; /* for each of the annotation's events */
};

/* An instruction, or a site whose code is not at hand. */
struct code_line {
    uint64_t address;                   /* as shown */
    const char *text;                   /* or NULL */
    uint32_t location, target_location; /* the second is where it branches to, or 0 */
    bool begins_run;
    bool jumps;
    uint64_t jump_address;         /* as shown */
    struct site_cost *costs;       /* or NULL if it has no samples */
    size_t first_site, site_count; /* whose costs those are */
};

struct annotated_event {
    uint32_t number;      /* in the profile */
    struct tally whole;   /* of the profile */
    struct site_cost sum; /* of the function */
};

struct annotation {
    struct profile *profile; /* which gains the locations of instructions, still to be named */
    uint32_t function;
    VEC(struct annotated_event) events;
    VEC(struct site) sites; /* by address */
    VEC(struct code_line) code;
    bool undecoded; /* the architecture is not known to the disassembler */
    struct arena arena;
};

typedef VEC(uint32_t) function_list;

/* The functions with samples that have that name, one for each module. Failing that, those of the
 * one name that contains it. The error suggests others. */
struct error *annotation_find_functions(const struct profile *profile, const char *name,
                                        function_list *functions) MUST_USE;

/* Takes each event that has samples. */
void annotation_init(struct annotation *annotation, struct profile *profile, uint32_t function);
void annotation_deinit(struct annotation *annotation);

#define AUTO_ANNOTATION CLEANUP(annotation_deinit)

/* Adds one run of code, whose first byte is the location address `start`. */
void annotation_add_code(struct annotation *annotation, struct elf_file *file,
                         struct elf_bytes bytes, uint64_t start, bool intel_syntax);

/* Adds a site that no run holds. */
void annotation_add_bare_site(struct annotation *annotation, const struct site *site);

/* The location's innermost line in the annotated function, or NULL. */
const struct profile_line *annotation_line(const struct annotation *annotation, uint32_t location);

/* The instruction, and the function to which it branches. The caller frees it. */
char *annotation_instruction_text(const struct annotation *annotation,
                                  const struct code_line *code);

/* Whether a line of the code is worth showing: of a long function, only what is near samples. */
bool annotation_shows(const struct annotation *annotation, size_t index, bool everything);

/* Adds `more` to `*sum`, which is first made in `arena` if it is NULL. */
void annotation_add_costs(const struct annotation *annotation, struct arena *arena,
                          struct site_cost **sum, const struct site_cost *more);

#endif
