/* Kernel addresses get the name of the function that holds them, or none. */
#include "sampler/assembler/kernel_names.h"

#include "tests/support/shell.h"

static struct kernel_names *load(const char *text)
{
    write_text("kallsyms", text);
    struct kernel_names *names = kernel_names_new("kallsyms");
    cr_assert_null(kernel_names_frame(names, 1).symbol);
    cr_assert_null(kernel_names_catch_up(names, NULL, true));
    return names;
}

Test(kernel_names, an_address_never_borrows_the_name_before_it)
{
    struct kernel_names *names = load("ffff800000001000 T first\n"
                                      "ffff800000001000 t alias\n"
                                      "ffff800000001100 d marker\n"
                                      "ffff800000001100 t second\n"
                                      "ffff800000001200 T _etext\n"
                                      "ffff800000002000 D some_data\n"
                                      "ffff900000009000 t last\t[fuse]\n"
                                      "ffff900000001000 t reads\t[ext4]\n");
    static const struct {
        uint64_t address;
        const char *module, *name;
    } cases[] = {
        {0xffff800000000fff, "[kernel]", ""},       {0xffff8000000010ff, "[kernel]", "first"},
        {0xffff800000001100, "[kernel]", "second"}, {0xffff800000001200, "[kernel]", ""},
        {0xffff800000002008, "[kernel]", ""},       {0xffff900000001010, "[ext4]", "reads"},
        {0xffff900000005000, "[kernel]", ""},       {0xffff900000009010, "[fuse]", "last"},
        {0xffff90000000a000, "[kernel]", ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct ring_frame frame = kernel_names_frame(names, cases[i].address);
        cr_assert_str_eq(frame.module->description.path, cases[i].module);
        cr_assert_str_eq(frame.symbol ? frame.symbol->name : "", cases[i].name);
    }
    cr_assert_not(kernel_names_are_hidden(names));
    kernel_names_free(names);
}

Test(kernel_names, hidden_addresses_name_nothing)
{
    struct kernel_names *names = load("0000000000000000 T first\n0000000000000000 T second\n");
    cr_assert(kernel_names_are_hidden(names));
    cr_assert_null(kernel_names_frame(names, 0xffff800000001000).symbol);
    kernel_names_free(names);
}

Test(kernel_names, a_module_that_loads_later_is_named_and_so_is_its_successor)
{
    struct kernel_names *names = load("ffff800000001000 T first\n");
    struct ring_writer *writer;
    struct event_description event = {.name = "cpu-clock", .period = 1};
    cr_assert_null(ring_writer_open(
        &(struct ring_options){.path = "profile.mshot", .events = &event, .event_count = 1},
        &writer));
    const uint64_t address = 0xffff900000001010;

    shell_ok("echo 'fuse 4096 0 - Live 0xffff900000001000' >modules; "
             "printf 'ffff900000001000 t fuse_read\\t[fuse]\\n' >>kallsyms");
    struct ring_frame frame = kernel_names_frame(names, address);
    struct ring_thread thread = {.process_name = "p"};
    cr_assert_null(ring_writer_add_sample(
        writer, &(struct ring_sample){.thread = &thread, .frames = &frame, .depth = 1}));
    cr_assert_null(kernel_names_catch_up(names, writer, true));
    cr_assert_str_eq(kernel_names_frame(names, address).module->description.path, "[fuse]");

    shell_ok("sed -i s/fuse/xfs/g modules kallsyms");
    kernel_names_frame(names, 1);
    cr_assert_null(kernel_names_catch_up(names, writer, true));
    cr_assert_str_eq(kernel_names_frame(names, address).symbol->name, "xfs_read");

    cr_assert_null(ring_writer_close(writer, NULL));
    kernel_names_free(names);
    cr_assert_str_eq(shell_ok("microshot fold"), "p;fuse_read_[k] 1\n");
}
