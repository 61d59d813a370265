/* One name for a function, whatever its tier. */
#include "formats/jit/tiers.h"

#include "base/cleanup.h"
#include "tests/support/shell.h"

Test(tiers, only_the_mark_of_a_tier_is_taken_off)
{
    static const char *const cases[][2] = {
        {"JS:~run app.js:1:2", "JS:run app.js:1:2"},
        {"JS:^run app.js:1:2", "JS:run app.js:1:2"},
        {"JS:+run app.js:1:2", "JS:run app.js:1:2"},
        {"JS:*'run app.js:1:2", "JS:run app.js:1:2"},
        {"JS:o*open app.js:1:2", "JS:open app.js:1:2"},
        {"JS:open app.js:1:2", "JS:open app.js:1:2"},
        {"LazyCompile:*run app.js:1", "JS:run app.js:1"},
        {"JS:wasm-function[3]-3-turbofan", "JS:wasm-function[3]-3"},
        {"void [App] A::B()[OptimizedTier1]", "void [App] A::B()"},
        {"JS::Call", NULL},
        {"int A.run(int[])", NULL},
        {"py::run:/app.py", NULL},
        {"[Optimized]", NULL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_FREE char *name = jit_name_without_tier(cases[i][0]);
        cr_assert_str_eq(name ?: "none", cases[i][1] ?: "none");
    }
}
