/* An address space against a plain table of pages, and against this very process. */
#include "sampler/assembler/address_space.h"

#include <link.h>
#include <unistd.h>

#include "sampler/live/target.h"
#include "tests/support/random.h"
#include "tests/support/shell.h"

enum {
    PAGE = 4096,
    PAGES = 48,
};

static struct live_target live;

static void prepare(void)
{
    live_target_init(&live, NULL);
}

TestSuite(address_space, .init = prepare);

Test(address_space, every_page_belongs_to_the_last_mapping_over_it)
{
    static const char *const paths[] = {"/no/such/a.so", "/no/such/b.so", "/no/such/c.so"};
    struct module_table modules = {.target = &live.target};
    struct address_space space = {.modules = &modules}, child = {.modules = &modules};
    struct {
        const char *path;
        uint64_t offset;
    } pages[PAGES] = {{0}};

    uint64_t seed = 1;
    for (int round = 0; round < 500; round++) {
        uint64_t first = random_below(&seed, PAGES - 8), count = 1 + random_below(&seed, 8);
        struct mapping_report report = {
            .start = first * PAGE,
            .end = (first + count) * PAGE,
            .offset = (first + random_below(&seed, 2)) * PAGE,
            .path = paths[random_below(&seed, COUNT_OF(paths))],
            .executable = true,
        };
        bool changes = false;
        for (uint64_t i = 0; i < count; i++) {
            __auto_type page = &pages[first + i];
            changes |= page->path &&
                       (page->path != report.path || page->offset != report.offset + i * PAGE);
            page->path = report.path;
            page->offset = report.offset + i * PAGE;
        }
        cr_assert_eq(address_space_map(&space, 0, &report), changes);

        address_space_copy(&child, &space);
        for (uint64_t page = 0; page < PAGES; page++) {
            struct ring_frame frame = address_space_frame(&child, page * PAGE + 7);
            if (pages[page].path ? !frame.module || frame.address != pages[page].offset + 7 ||
                                       strcmp(frame.module->description.path, pages[page].path) != 0
                                 : frame.module != NULL)
                cr_assert_fail("round %d, page %lu", round, page);
        }
    }
    address_space_clear(&child);
    address_space_clear(&space);
    cr_assert_eq(modules.unused, modules.modules.count, "a reference was kept");
    module_table_deinit(&modules);
}

Test(address_space, touching_anonymous_memory_does_not_pile_up)
{
    struct module_table modules = {.target = &live.target};
    struct address_space space = {.modules = &modules};
    for (uint64_t page = 1; page < 1000; page++)
        address_space_map(
            &space, 0, &(struct mapping_report){page * PAGE, (page + 1) * PAGE, .path = "//anon"});
    cr_assert_eq(space.mappings.count, 1);
    address_space_clear(&space);
    module_table_deinit(&modules);
}

static int note_first_bias(struct dl_phdr_info *info, size_t size, void *bias)
{
    (void)size;
    *(uint64_t *)bias = info->dlpi_addr;
    return 1;
}

Test(address_space, code_and_the_far_end_of_bss_get_the_addresses_that_the_loader_knows)
{
    static char zeroed[1 << 20];
    uint64_t bias;
    dl_iterate_phdr(note_first_bias, &bias);
    struct module_table modules = {.target = &live.target};
    struct address_space space = {.modules = &modules};
    cr_assert_null(address_space_load(&space, getpid(), true));

    const uint64_t addresses[] = {(uintptr_t)note_first_bias,
                                  (uintptr_t)&zeroed[sizeof zeroed - 1]};
    for (size_t i = 0; i < COUNT_OF(addresses); i++) {
        struct ring_frame frame = address_space_frame(&space, addresses[i]);
        cr_assert_eq(frame.module->description.kind, MSHOT_MODULE_PROGRAM);
        cr_assert_eq(frame.address, addresses[i] - bias);
    }
    address_space_clear(&space);
    module_table_deinit(&modules);
}
