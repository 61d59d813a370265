/* A packed recording of firmware, read without the firmware. */
#include "tests/firmware/boards.h"

static void pack_keeps_the_stacks_and_the_crash(const char *board)
{
    run_demo(board);
    struct ran ran =
        shell("views() { microshot fold $1; microshot info --json $1 | jq .crash; }\n"
              "views r.mshot >before && microshot pack r.mshot -o packed && "
              "rm -rf demo.elf $XDG_CACHE_HOME && views packed | diff before - && cat before");
    cr_assert_eq(ran.status, 0, "%s%s", ran.out, ran.err);
    assert_contains(ran.out, "read_sensor;filter");
    assert_contains(ran.out, "\"parse_header\"");
    assert_lacks(ran.err, "no names");
}

ON_BOARD(pack, pack_keeps_the_stacks_and_the_crash, m3, "mps2-an385")
ON_BOARD(pack, pack_keeps_the_stacks_and_the_crash, sparc, "leon3")
