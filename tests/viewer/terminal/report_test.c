/* Reports of made-up profiles, whose right numbers are known. */
#include <math.h>

#include "tests/support/random.h"
#include "tests/support/shell.h"
#include "viewer/terminal/report/write.h"

static struct profile profile;
static struct report report;
static struct rows rows;

static void set_up(void)
{
    profile_init(&profile);
    profile_thread(&profile, &(struct profile_thread){.process_name = "app", .pid = 7, .tid = 7});
}

TestSuite(report_rows, .init = set_up);

/* Each letter of `stack` is a function, outermost first. */
static void add(const char *event, const char *stack, unsigned samples, uint64_t weight)
{
    struct profile_sample sample = {
        .weight = weight,
        .event = (uint16_t)profile_event(&profile, &(struct event_description){.name = event})};
    for (; *stack; stack++) {
        uint32_t function = profile_function(&profile, 0, (char[]){*stack, '\0'});
        sample.stack =
            profile_stack(&profile, sample.stack, profile_function_location(&profile, function));
    }
    while (samples--)
        VEC_PUSH(&profile.samples, sample);
}

static void make(struct report_options options)
{
    options.view.event = TRUST_ALL_EVENTS;
    rows_deinit(&rows);
    report_deinit(&report);
    report_init(&report, &options);
    report_add(&report, &profile);
    rows_init(&rows, &report);
}

static const struct row *row_of(const char *name)
{
    VEC_FOREACH(row, &rows.list)
        if (strcmp(row->place->name, name) == 0)
            return row;
    cr_assert_fail("no row for %s", name);
    return NULL;
}

/* "DEPTH NAME TOTAL" for each row. */
static const char *outline(void)
{
    static struct buffer text;
    text.size = 0;
    VEC_FOREACH(row, &rows.list)
        buffer_format(&text, "%u%s%llu ", row->depth, row->place->name,
                      (unsigned long long)rows_cost(&rows, row, 0)->total.weight);
    return buffer_text(&text);
}

Test(report_rows, self_and_total_match_a_plain_count_over_random_recursive_stacks)
{
    uint64_t seed = 3, self[5] = {0}, total[5] = {0};
    for (int i = 0; i < 500; i++) {
        char stack[10] = "";
        size_t depth = 1 + random_below(&seed, sizeof stack - 1);
        for (size_t level = 0; level < depth; level++)
            stack[level] = (char)('a' + random_below(&seed, COUNT_OF(self)));
        uint64_t weight = 1 + random_below(&seed, 100);
        add("cycles", stack, 1, weight);
        self[stack[depth - 1] - 'a'] += weight;
        for (size_t function = 0; function < COUNT_OF(total); function++)
            total[function] += strchr(stack, (int)('a' + function)) ? weight : 0;
    }
    make((struct report_options){0});
    cr_assert_eq(rows.list.count, COUNT_OF(self));
    for (size_t i = 0; i < COUNT_OF(self); i++) {
        const struct cost *cost = rows_cost(&rows, row_of((char[]){(char)('a' + i), '\0'}), 0);
        cr_assert_eq(cost->self.weight, self[i]);
        cr_assert_eq(cost->total.weight, total[i]);
    }
}

Test(report_rows, the_order_is_by_events_and_not_by_samples)
{
    add("cycles", "mw", 100, 1);
    add("cycles", "mh", 2, 1000);
    make((struct report_options){0});
    cr_assert_str_eq(outline(), "0h2000 0w100 0m2100 ");
}

Test(report_rows, trees_run_from_callers_or_to_them)
{
    add("cycles", "max", 6, 1);
    add("cycles", "mbx", 3, 1);
    add("cycles", "mbxy", 1, 1);
    make((struct report_options){.shape = SHAPE_TREE});
    cr_assert_str_eq(outline(), "0app10 1m10 2a6 3x6 2b4 3x4 4y1 ");
    make((struct report_options){.shape = SHAPE_CALLERS, .max_depth = 2});
    cr_assert_str_eq(outline(), "0x9 1a6 1b3 0y1 1x1 ");
    cr_assert_eq(rows.hidden, 3);
    make((struct report_options){.shape = SHAPE_TREE, .root = "x"});
    cr_assert_str_eq(outline(), "0x10 1y1 ");
    make((struct report_options){.shape = SHAPE_CALLERS, .root = "x", .max_depth = 2});
    cr_assert_str_eq(outline(), "0x10 1a6 1b4 ");
}

Test(report_rows, events_stay_apart_and_get_their_ratio)
{
    add("instructions", "a", 900, 1000);
    add("instructions", "c", 100, 1000);
    add("instructions", "r", 2, 1000);
    add("cache-misses", "c", 400, 10);
    add("cache-misses", "r", 1, 10);
    make((struct report_options){0});
    cr_assert_eq(report.events.items[1].whole.weight, 4010);
    cr_assert_str_eq(rows.list.items[0].place->name, "c");
    cr_assert_eq(rows.ratios.count, 1);
    cr_assert_str_eq(rows.ratios.items->meaning, "cache-misses per 1,000 instructions");

    double value, margin;
    cr_assert(rows_ratio(&rows, row_of("c"), rows.ratios.items, &value, &margin));
    cr_assert_float_eq(value, 40, 1e-9);
    cr_assert_float_eq(margin, 40 * 1.96 * sqrt(1.0 / 400 + 1.0 / 100), 1e-9);
    cr_assert_not(rows_ratio(&rows, row_of("r"), rows.ratios.items, &value, &margin));
}

Test(report_rows, a_ratio_allows_for_a_counter_that_took_turns)
{
    add("cycles", "a", 100, 1000);
    add("instructions", "a", 100, 1000);
    profile.events.items[1].enabled_ns = 1000;
    profile.events.items[1].running_ns = 500;
    make((struct report_options){0});
    double value, margin;
    cr_assert(rows_ratio(&rows, NULL, rows.ratios.items, &value, &margin));
    cr_assert_str_eq(rows.ratios.items->heading, "IPC");
    cr_assert_float_eq(value, 2, 1e-9);
}

Test(report_rows, user_misses_are_not_set_against_kernel_loads)
{
    add("LLC-loads:k", "a", 100, 1);
    add("LLC-load-misses:u", "a", 10, 1);
    add("LLC-loads:u", "a", 50, 1);
    make((struct report_options){0});
    cr_assert_eq(rows.ratios.count, 1);
    cr_assert_str_eq(rows.ratios.items->meaning, "LLC-load-misses:u per 100 LLC-loads:u");
}

Test(report_rows, a_second_profile_adds_to_the_first_after_that_is_gone)
{
    add("cycles", "ma", 3, 1);
    make((struct report_options){0});
    profile_deinit(&profile);
    set_up();
    add("cycles", "mb", 5, 1);
    add("cycles", "ma", 1, 1);
    report_add(&report, &profile);
    rows_deinit(&rows);
    rows_init(&rows, &report);
    cr_assert_str_eq(outline(), "0b5 0a4 0m9 ");
}
