/* /tmp/perf-PID.map as runtimes write it. */
#include "sampler/assembler/jit_map.h"

#include <stdio.h>
#include <unistd.h>

#include "base/units.h"
#include "sampler/live/target.h"
#include "tests/support/shell.h"

static char path[32];
static FILE *file;
static struct jit_map *map;

static void create(void)
{
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    cr_assert((file = fopen(path, "w")));
    map = jit_map_new(&live_processes, getpid());
}

static void destroy(void)
{
    fclose(file);
    unlink(path);
    cr_assert_null(jit_map_finish(map, NULL, &(bool){0}));
}

static const char *name_at(uint64_t address)
{
    static uint64_t time_ns;
    fflush(file);
    struct ring_frame frame = jit_map_frame(map, address, time_ns += NS_PER_SECOND);
    return frame.symbol ? frame.symbol->name : "";
}

TestSuite(jit_map, .init = create, .fini = destroy);

Test(jit_map, reads_the_spellings_of_node_java_and_windows_and_skips_the_rest)
{
    fputs("\xef\xbb\xbf"
          "1000 10 JS:*first app.js:1:2\n"
          "0x0000000000002000 0x0000000000000010 int Second.run(int, int)\r\n"
          "\nno line of a map\n3000 0 empty\nffffffffffffffff 10 wraps\n4000 10\n",
          file);
    fprintf(file, "5000 10 %0200000d 7000 10 tail\n6000\t10\tafter a long line\n", 1);
    cr_assert_str_eq(name_at(0x100f), "JS:*first app.js:1:2");
    cr_assert_str_eq(name_at(0x2000), "int Second.run(int, int)");
    cr_assert_str_eq(name_at(0x6000), "after a long line");
    static const uint64_t unnamed[] = {0x1010, 0x3000, 0x4000, 0x7000, 1};
    for (size_t i = 0; i < COUNT_OF(unnamed); i++)
        cr_assert_str_empty(name_at(unnamed[i]));
}

Test(jit_map, new_code_replaces_all_that_it_overlaps)
{
    fputs("1000 100 one\n1100 100 two\n1200 100 three\n", file);
    cr_assert_str_eq(name_at(0x1000), "one");
    fputs("1080 100 new\n", file);
    cr_assert_str_eq(name_at(0x1100), "new");
    cr_assert_str_empty(name_at(0x1000));
    cr_assert_str_eq(name_at(0x1200), "three");
}

Test(jit_map, a_line_counts_once_it_is_whole)
{
    fputs("1000 100 ha", file);
    cr_assert_str_empty(name_at(0x1000));
    fputs("lves\n", file);
    cr_assert_str_eq(name_at(0x1000), "halves");
}

Test(jit_map, the_file_of_an_earlier_process_is_not_used)
{
    fputs("1000 100 stale\n", file);
    fflush(file);
    shell_ok("touch -d yesterday %s", path);
    cr_assert_str_empty(name_at(0x1000));
}
