/* From what the user writes to perf_event_attr. */
#include <linux/hw_breakpoint.h>
#include <stdio.h>

#include "base/alloc.h"
#include "base/buffer.h"
#include "base/cleanup.h"
#include "kernel-shim/linux/events/catalog.h"
#include "kernel-shim/linux/events/cpus.h"
#include "kernel-shim/linux/events/pmu.h"
#include "tests/kernel-shim/linux/events/fixture.h"
#include "tests/support/random.h"

/* perf leaves out the fields that are zero. */
static uint64_t perf_field(const char *dump, const char *label)
{
    AUTO_FREE char *line = alloc_format("\n  %s ", label);
    const char *found = strstr(dump, line);
    return found ? strtoull(found + strlen(line), NULL, 0) : 0;
}

/* One run of perf encodes them all. It prints an attribute again for each retry, but always
 * begins the next event with a different one, so each is looked for after the one before. */
static void assert_encoded_as_perf_does(const char *names)
{
    require_program("perf");
    require_that("[ $(cat /sys/bus/event_source/devices/*/cpus 2>/dev/null | wc -l) -le 1 ]",
                 "versions of perf differ in how they spread events over a hybrid CPU");
    require(HAS_PERF_EVENTS);

    const char *rest = shell("perf stat -vv -e '%s' true 2>&1", names).out;
    const struct event_list *list = parsed(names, NULL);
    VEC_FOREACH(event, &list->events) {
        const struct perf_event_attr *ours = &event->encodings.items->attr;
        for (bool same = false; !same;) {
            rest = strstr(rest, "perf_event_attr:");
            cr_assert_not_null(rest, "perf encodes %s differently", event->name);
            AUTO_FREE char *dump = alloc_copy(rest, (size_t)(strstr(rest, "\n---") - rest));
            rest++;
            same = ours->type == perf_field(dump, "type") &&
                   ours->config == perf_field(dump, "config") &&
                   ours->config1 == perf_field(dump, "{ bp_addr, config1 }") &&
                   ours->config2 == perf_field(dump, "{ bp_len, config2 }") &&
                   ours->bp_type == perf_field(dump, "bp_type") &&
                   ours->precise_ip == perf_field(dump, "precise_ip") &&
                   ours->exclude_user == perf_field(dump, "exclude_user") &&
                   (!event->levels_given ||
                    (ours->exclude_kernel == perf_field(dump, "exclude_kernel") &&
                     ours->exclude_hv == perf_field(dump, "exclude_hv")));
        }
    }
}

Test(event_syntax, every_generic_name_is_encoded_as_perf_does)
{
    AUTO_EVENT_CATALOG struct event_catalog catalog;
    event_catalog_init(&catalog, virtual_machine());
    AUTO_BUFFER struct buffer names = {0};
    VEC_FOREACH(entry, &catalog.entries)
        if (entry->section <= CATALOG_SOFTWARE)
            buffer_format(&names, ",%s", entry->name);
    VEC_FOREACH(entry, &catalog.entries)
        if (entry->other_name)
            buffer_format(&names, ",%s", entry->other_name);
    cr_assert_gt(catalog.entries.count, 50);
    assert_encoded_as_perf_does(buffer_text(&names) + 1);
}

Test(event_syntax, other_forms_are_encoded_as_perf_does)
{
    assert_encoded_as_perf_does(
        "r01c2,r1a8:u,cycles:u,instructions:uk,branches:up,cache-misses:upp,cycles:uppp,l1d-miss,"
        "LLC-write-miss,Data-TLB-read,mem:0x1000,mem:0x2000:w,mem:0x3000/8:rw:u,mem:0x4000:x,"
        "software/config=2/u,page-faults/period=7/");
}

Test(event_syntax, terms_fill_the_bits_that_sysfs_names)
{
    const struct event_source *source = server();
    const struct perf_event_attr *attr = attr_of("cpu/event=0x1c2,umask=0x3,inv/k", source);
    cr_assert_eq(attr->type, 4);
    cr_assert_eq(attr->config, 0x1008003c2);
    cr_assert(attr->exclude_user && !attr->exclude_kernel);
    assert_contains(parse_error("cpu/umask=0x100/", source), "does not fit in its 8 bits");
    assert_contains(parse_error("cpu/evnt=1/", source), "the terms are event, inv, ldlat, umask");
    assert_contains(parse_error("cpu/event=1,period=0/", source), "period must be at least 1");
}

Test(event_syntax, an_alias_works_with_or_without_its_pmu_and_can_be_adjusted)
{
    const struct event_source *source = server();
    cr_assert_eq(attr_of("mem-loads", source)->config, 0x1cd);
    cr_assert_eq(attr_of("mem-loads", source)->config1, 3);
    cr_assert_eq(attr_of("cpu/mem-loads,ldlat=30/pp", source)->config1, 30);
}

Test(event_syntax, terms_give_a_name_and_a_rate)
{
    const struct event_list *list = parsed("cpu/r3c,name=mine,period=9/,faults/freq=5/", server());
    cr_assert_str_eq(list->events.items[0].name, "mine");
    cr_assert_eq(list->events.items[0].period, 9);
    cr_assert_eq(list->events.items[1].frequency, 5);
}

Test(event_syntax, a_pmu_with_instances_is_opened_on_each)
{
    const struct event *event = parsed("imc/reads/", server())->events.items;
    cr_assert_eq(event->encodings.count, 2);
    cr_assert_eq(event->encodings.items[1].attr.type, 21);
    cr_assert(event->machine_wide && event->scale == 0.5);
    cr_assert_str_eq(event->unit, "MiB");
}

Test(event_syntax, a_hybrid_cpu_gets_the_event_on_every_kind_of_core)
{
    const struct event *events =
        parsed("instructions,r3c,cpu/event=5/,cpu_atom/cycles/,faults", hybrid_laptop())
            ->events.items;
    const struct event_encoding *atom = &events[0].encodings.items[0], *core = atom + 1;
    cr_assert_eq(atom->attr.config, 0xa00000001);
    cr_assert_eq(core->attr.config, 0x400000001);
    cr_assert(event_encoding_covers_cpu(atom, 18) && !event_encoding_covers_cpu(atom, 11));
    cr_assert(event_encoding_covers_cpu(core, 11) && !event_encoding_covers_cpu(core, 12));
    cr_assert_eq(events[1].encodings.items[0].attr.type, 10);
    cr_assert_eq(events[1].encodings.items[1].attr.type, 4);
    cr_assert_eq(events[2].encodings.count, 2);
    cr_assert_eq(events[3].encodings.count, 1);
    cr_assert_eq(events[3].encodings.items[0].attr.config, 0xa00000000);
    cr_assert_eq(events[4].encodings.count, 1);
    cr_assert_eq(event_leading_encoding(&events[0], &events[1].encodings.items[1]), core);
}

Test(event_syntax, a_group_shares_a_leader_and_its_modifiers)
{
    const struct event *events =
        parsed("cs, {cycles:p, cpu/event=1,umask=2/}:uD ,faults", server())->events.items;
    cr_assert(events[0].leader == 0 && events[1].leader == 1 && events[2].leader == 1);
    cr_assert_eq(events[3].leader, 3);
    cr_assert_str_eq(events[1].name, "cycles:puD");
    const struct perf_event_attr *leader = &events[1].encodings.items->attr;
    const struct perf_event_attr *member = &events[2].encodings.items->attr;
    cr_assert(leader->exclude_kernel && leader->precise_ip == 1 && leader->pinned);
    cr_assert(member->exclude_kernel && !member->precise_ip && !member->pinned);
    cr_assert_not(events[3].levels_given);
}

Test(event_syntax, tracepoints_are_found_by_name_or_pattern)
{
    const struct event_source *source = virtual_machine();
    cr_assert_eq(attr_of("sched:sched_switch:k", source)->config, 316);
    const struct event_list *list = parsed("sched:*", source);
    cr_assert_eq(list->events.count, 2);
    cr_assert_str_eq(list->events.items[1].name, "sched:sched_wakeup");
    cr_assert_eq(list->events.items[1].kind, EVENT_TRACEPOINT);
    shell_ok("rm -r tracing");
    assert_contains(parse_error("sched:sched_switch", source), "mount -t tracefs");
}

Test(event_syntax, a_breakpoint_keeps_its_slash_apart_from_the_next_event)
{
    const struct event_list *list = parsed("mem:0x1000/2:w,mem:4096/8", virtual_machine());
    cr_assert_eq(list->events.count, 2);
    cr_assert_eq(list->events.items[0].encodings.items->attr.bp_type, HW_BREAKPOINT_W);
    cr_assert_eq(list->events.items[1].encodings.items->attr.bp_len, 8);
}

Test(event_syntax, vendor_names_come_from_libpfm4)
{
    require(HAS_X86_64); /* libpfm4 knows Skylake only when it is built for x86. */
    setenv("LIBPFM_FORCE_PMU", "skl", 1);
    struct event_source source = *server();
    source.vendor = event_source_with_vendor_names.vendor;
    /* Event 0xd1 with unit mask 0x20, in Intel's manual. */
    cr_assert_eq(attr_of("mem_load_retired.l3_miss", &source)->config & 0xffff, 0x20d1);
    const struct perf_event_attr *attr = attr_of("MEM_LOAD_RETIRED:L3_MISS:upp", &source);
    cr_assert(attr->type == PERF_TYPE_RAW && attr->exclude_kernel && attr->precise_ip == 2);
    assert_contains(parse_error("mem_load_retired:l9_miss", &source), "list mem_load_retired");
    assert_contains(parse_error("mem_lod_retired:l3_miss", &source), "MEM_LOAD_RETIRED:L3_MISS");
}

Test(event_syntax, an_unknown_name_gets_the_nearest_ones)
{
    const struct event_source *source = server();
    assert_contains(parse_error("cycels", source), "did you mean cycles");
    assert_contains(parse_error("cache-miss:u", source), "did you mean cache-misses");
    assert_contains(parse_error("sched_switch", source), "sched:sched_switch");
    assert_contains(parse_error("iTLB-stores", source), "dTLB-stores");
    assert_lacks(parse_error("zzzzzzzz", source), "did you mean");
}

Test(event_syntax, malformed_lists_are_refused_with_their_fault)
{
    static const char *const cases[][2] = {
        {"", "a name is missing"},
        {"cycles,", "a name is missing"},
        {"{cycles", "'{' is not closed"},
        {"cycles}", "'}' closes nothing"},
        {"{cycles,{cs}}", "a group is in a group"},
        {"cycles cs", "a comma is missing"},
        {"software/config=1", "'/' is not closed"},
        {"cycles:z", "unknown modifier ':z'"},
        {"cycles:pppp", "unknown modifier"},
        {"{cs}:q", "unknown modifier"},
        {"mem:main:w", "not a breakpoint"},
        {"mem:0x10:wx", "not a breakpoint"},
        {"r11112222333344445", "unknown event"},
        {"cs,cs", "named twice"},
        {"cpu/event=1/", "virtual machine has no PMU"},
        {"gpu/event=1/", "its PMUs are: software"},
    };
    const struct event_source *source = virtual_machine();
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_contains(parse_error(cases[i][0], source), cases[i][1]);
}

Test(event_syntax, any_mix_of_tokens_is_an_error_or_whole_events)
{
    static const char *const tokens[] = {"cycles", "cpu", "mem:", "0x8", "{", "}",     ",",
                                         "/",      ":",   "u",    "=",   "*", "event", "sched"};
    const struct event_source *source = server();
    uint64_t seed = 1;
    for (int round = 0; round < 1000; round++) {
        AUTO_BUFFER struct buffer text = {0};
        for (uint64_t left = random_below(&seed, 8); left; left--)
            buffer_append_text(&text, tokens[random_below(&seed, COUNT_OF(tokens))]);
        AUTO_EVENT_LIST struct event_list list = {0};
        struct error *error = event_list_parse(&list, buffer_text(&text), source);
        cr_assert(error || list.events.count);
        VEC_FOREACH(event, &list.events)
            cr_assert(*event->name && event->encodings.count && event->leader < list.events.count);
        error_free(error);
    }
}

Test(event_syntax, cpu_lists_are_sorted_and_checked)
{
    const struct event_source *source = virtual_machine();
    machine_has("sys/devices/system/cpu/online", "0-3,8\n");
    AUTO_VEC cpu_list cpus = {0};
    cr_assert_null(cpu_list_online("8,1-2,2", source, &cpus));
    cr_assert_eq(cpus.count, 3);
    cr_assert_arr_eq(cpus.items, ((int[]){1, 2, 8}), 3 * sizeof(int));
    assert_contains(error_text(cpu_list_online("4", source, &cpus)), "CPU 4 is not online");
    static const char *const bad[] = {"", "1,", "3-1", "-1", "1-", "a", "0-99999999999"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_contains(error_text(cpu_list_parse(bad[i], &cpus)), "not a list of CPUs");
}
