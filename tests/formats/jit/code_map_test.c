/* Generated code as jitdump files describe it. */
#include "formats/jit/code_map.h"

#include <unistd.h>

#include "tests/support/jitdump_writer.h"
#include "tests/support/shell.h"

#define NOW_NS 1000

static struct dump_writer out;
static struct code_map map;

static void create(void)
{
    cr_assert((out.file = tmpfile()));
    map.dump.fd = fileno(out.file);
}

static void destroy(void)
{
    code_map_deinit(&map);
    fclose(out.file);
}

/* "NAME FILE:LINE", "NAME" or "". */
static const char *shown_at(uint64_t address, uint64_t time_ns)
{
    static char text[100];
    fflush(out.file);
    while (code_map_advance(&map, time_ns, NOW_NS))
        continue;
    struct jit_function *function = function_tree_find(&map.functions, address);
    const struct ring_symbol *symbol = function ? code_symbol_at(function, address) : NULL;
    if (!symbol || !symbol->line)
        return symbol ? symbol->name : "";
    snprintf(text, sizeof text, "%s %s:%u", symbol->name, symbol->file, symbol->line);
    return text;
}

TestSuite(code_map, .init = create, .fini = destroy);

static void check_history(void)
{
    dump_header(&out, 7);
    out.time_ns = 10;
    dump_lines(&out, 0x1000, (struct dump_line[]){{0x1004, 5, "a.x"}, {0x1010, 6, "\xff"}}, 2);
    dump_load(&out, 0x1000, 0x20, "first", NULL);
    dump_record(&out, 99, 0);
    out.time_ns = 20;
    dump_move(&out, 0x1000, 0x2000, 0x20);
    out.time_ns = 30;
    dump_load(&out, 0x1000, 0x10, "second", NULL);

    cr_assert_str_empty(shown_at(0x1000, 9));
    cr_assert_str_eq(shown_at(0x1003, 10), "first");
    cr_assert_str_eq(shown_at(0x100f, 19), "first a.x:5");
    cr_assert_str_empty(shown_at(0x100f, 20));
    cr_assert_str_eq(shown_at(0x201f, 20), "first a.x:6");
    cr_assert_str_eq(shown_at(0x100f, 30), "second");
    cr_assert_eq(map.dump.pid, 7);
    cr_assert_null(map.dump.damage);
}

Test(code_map, an_address_has_the_function_and_line_of_its_time)
{
    check_history();
}

Test(code_map, the_other_byte_order_gives_the_same)
{
    out.big_endian = true;
    check_history();
}

Test(code_map, lines_that_were_shifted_for_perf_are_shifted_back)
{
    dump_header(&out, 7);
    dump_lines(&out, 0x1000, (struct dump_line[]){{0x1040, 5, "a.x"}, {0x1050, 6, "b.x"}}, 2);
    dump_load(&out, 0x1000, 0x20, "llvm", NULL);
    cr_assert_str_eq(shown_at(0x1000, 0), "llvm a.x:5");
    cr_assert_str_eq(shown_at(0x1010, 0), "llvm b.x:6");
}

Test(code_map, a_record_counts_once_it_is_whole)
{
    char bytes[200];
    struct dump_writer whole = {.file = fmemopen(bytes, sizeof bytes, "w")};
    dump_header(&whole, 7);
    dump_load(&whole, 0x1000, 4, "slow", "code");
    long size = ftell(whole.file);
    fclose(whole.file);
    for (long i = 0; i < size; i++) {
        cr_assert_str_empty(shown_at(0x1000, 0));
        fputc(bytes[i], out.file);
    }
    cr_assert_str_eq(shown_at(0x1000, 0), "slow");
}

Test(code_map, times_of_another_clock_hold_nothing_back)
{
    dump_header(&out, 7);
    out.time_ns = UINT64_C(1) << 60;
    dump_load(&out, 0x1000, 4, "calendar", NULL);
    cr_assert_str_eq(shown_at(0x1000, 5), "calendar");
}

Test(code_map, damage_is_told_and_what_came_before_it_holds)
{
    dump_header(&out, 7);
    dump_load(&out, 0x1000, 4, "sound", NULL);
    dump_record(&out, 0, JITDUMP_MAX_RECORD_BYTES);
    cr_assert_str_eq(shown_at(0x1000, 0), "sound");
    assert_contains(map.dump.damage, "longer than 64 MiB");
}
