/* One name for a function, whichever of its runtime's compilers made the code. */
#include "formats/jit/tiers.h"

#include <string.h>

#include "base/alloc.h"
#include "base/text.h"

static size_t length_without(const char *name, const char *const *suffixes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (text_ends_with(name, suffixes[i]) && strlen(name) > strlen(suffixes[i]))
            return strlen(name) - strlen(suffixes[i]);
    return strlen(name);
}

/* V8 writes KIND:TIERname. The kind tells only what caused the compilation, and changes when the
 * function is optimised. An "o" marks code that is entered in a loop, and "'" a special copy. */
static char *of_v8(const char *name)
{
    static const char *const kinds[] = {
        "JS:", "LazyCompile:", "Function:", "InterpretedFunction:", "Script:", "Eval:"};
    static const char *const wasm_tiers[] = {"-liftoff", "-turbofan"};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (!text_starts_with(name, kinds[i]))
            continue;
        const char *rest = name + strlen(kinds[i]);
        if (*rest == ':')
            return NULL; /* C++, as in JS::Call */
        rest += text_starts_with(rest, "o+") || text_starts_with(rest, "o*");
        if (*rest && strchr("~^+*", *rest))
            rest += rest[1] == '\'' ? 2 : 1;
        return alloc_format("JS:%.*s", (int)length_without(rest, wasm_tiers, COUNT_OF(wasm_tiers)),
                            rest);
    }
    return NULL;
}

char *jit_name_without_tier(const char *name)
{
    static const char *const suffixes[] = {
        /* .NET */
        "[PreJIT]", "[ReadyToRun]", "[MinOptJitted]", "[QuickJitted]", "[Optimized]",
        "[OptimizedTier1]", "[OptimizedTier1OSR]", "[InstrumentedTier]",
        "[InstrumentedTierOptimized]", "[OptimizedTier1Instrumented]", "[QuickJittedInstrumented]",
        /* Erlang's entry to a function */
        "-CodeInfoPrologue"};
    size_t length = length_without(name, suffixes, COUNT_OF(suffixes));
    return name[length] ? alloc_copy(name, length) : of_v8(name);
}
