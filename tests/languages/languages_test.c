/* Programs in Go, Rust and Lua, from recording to names. */
#include "tests/languages/shares.h"

#define COMPARE_PY "$SOURCE/tests/symbolizer/oracle/compare.py"

/* One cache for all tests, as the first build compiles Go's runtime. */
#define GO_BUILD "GOCACHE=$BUILD/go-cache GOFLAGS=-buildvcs=false CGO_ENABLED=0 go build -o app "

static void assert_whole(const char *folded)
{
    cr_assert_leq(folded_count(folded, "[truncated]"), 0.05 * folded_count(folded, ""), "%.3000s",
                  folded);
}

static const char *profile_go(const char *flags)
{
    require_program("go");
    return shell_ok(GO_BUILD "%s " PROGRAMS "/grid.go && " RECORD "./app && microshot fold", flags);
}

Test(go, stacks_are_whole_with_inlined_calls)
{
    const char *folded = profile_go("");
    assert_whole(folded);
    assert_share(folded, "app;runtime.goexit;main.main.", 0.8);
    assert_share(folded, ";main.cold;main.(*grid).step;main.mix", 0.1);
}

Test(go, stripped_program_keeps_its_names)
{
    assert_share(profile_go("-ldflags='-s -w'"), ";main.cold;main.(*grid).step ", 0.8);
}

Test(go, its_own_profiles_have_the_totals_that_pprof_gives)
{
    require_program("go");
    shell_ok(GO_BUILD PROGRAMS "/profiled.go && ./app");
    const struct {
        const char *file, *type, *unit;
    } cases[] = {
        {"cpu", "cpu", "ns"}, {"heap", "inuse_space", "B"}, {"heap", "alloc_objects", "count"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *folded =
            shell_ok("microshot fold %s.pprof -e %s --weight events", cases[i].file, cases[i].type);
        assert_contains(folded, "runtime.main;main.main;main.work");
        cr_assert_eq(folded_count(folded, ""),
                     shell_number("go tool pprof -top -sample_index=%s -unit=%s %s.pprof | "
                                  "sed -n 's/.* of \\([0-9]*\\).* total/\\1/p'",
                                  cases[i].type, cases[i].unit, cases[i].file));
    }
}

static void assert_rust_named(const char *flags, const char *method)
{
    require_program("rustc");
    const char *folded = shell_ok("rustc -O -g %s " PROGRAMS "/grid.rs -o app && " RECORD
                                  "./app >/dev/null && microshot fold",
                                  flags);
    assert_whole(folded);
    assert_share(folded, method, 0.8);
    assert_share(folded, ";grid::world::mix", 0.1);
    cr_assert_geq(
        shell_number(COMPARE_PY " pick app 2000 >addresses && " COMPARE_PY " check app addresses"),
        99.9);
}

Test(rust, default_mangling)
{
    assert_rust_named("", ";grid::main;<grid::world::Grid as grid::world::Step>::step");
}

Test(rust, v0_mangling)
{
    assert_rust_named("-Csymbol-mangling-version=v0",
                      ";grid::main;<grid::world::Grid as grid::world::Step>::step");
}

Test(luajit, traces_lead_back_to_the_call_that_entered_the_interpreter)
{
    require(HAS_X86_64);
    require_program("luajit");
    const char *folded = shell_ok("microshot record --via signal -- luajit " PROGRAMS
                                  "/spills.lua && microshot fold");
    assert_whole(folded);
    assert_share(folded, ";lua_pcall;[jit", 0.7);
    /* A wrong size of frame that passed the check would leave some of these out. */
    assert_lacks(shell_ok("microshot fold | { grep -vE ';main;lua_cpcall;([^;]*;){3}lua_pcall;"
                          "|truncated' || true; }"),
                 "[jit");
}
