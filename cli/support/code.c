/* Finds the machine code of a function that is to be annotated. */
#include "cli/support/code.h"

/* A function has several runs of code if it was split, cloned or inlined. */
bool code_add_to_annotation(struct annotation *annotation, struct symbolizer *symbolizer,
                            bool intel_syntax)
{
    struct profile *profile = annotation->profile;
    const struct profile_module *module =
        &profile->modules.items[profile->functions.items[annotation->function].module];
    uint64_t done = 0;
    bool has_all = true;
    VEC_FOREACH(site, &annotation->sites) {
        struct function_code code;
        if (site->address < done)
            continue;
        if (symbolizer && symbolizer_function_code(symbolizer, module, site->address, &code) &&
            code.start >= done && site->address - code.start < code.bytes.size) {
            annotation_add_code(annotation, symbolizer_module_elf(symbolizer, module), code.bytes,
                                code.start, intel_syntax);
            done = code.start + code.bytes.size;
        } else {
            annotation_add_bare_site(annotation, site);
            has_all = false;
        }
    }
    return has_all;
}
