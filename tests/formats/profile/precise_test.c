/* A precise PC joins the stack without inventing a caller. */
#include "formats/profile/precise.h"
#include "formats/text/folded.h"
#include "tests/support/shell.h"

static const char *stack_with_precise_pc_in(const char *function)
{
    static char text[256];
    AUTO_PROFILE struct profile profile;
    profile_init(&profile);
    CLEANUP(lines_deinit) struct lines lines;
    lines_init(&lines, "in", "main;caller;leaf 1", strlen("main;caller;leaf 1"));
    folded_read(&profile, &lines, NULL);
    uint32_t location =
        profile_function_location(&profile, profile_function(&profile, 0, function));
    VEC_PUSH(&profile.extras, (struct profile_extra){.precise_location = location});
    profile.samples.items[0].extra = 1;
    profile_apply_precise_pcs(&profile);

    AUTO_CALLTREE struct calltree tree;
    calltree_init(&tree, &profile, &(struct profile_view){0});
    FILE *out = fmemopen(text, sizeof text, "w");
    folded_write(&tree, false, out);
    fclose(out);
    return text;
}

Test(precise, a_pc_near_the_top_takes_its_frame_and_any_other_is_marked_as_skid)
{
    cr_assert_str_eq(stack_with_precise_pc_in("leaf"), "main;caller;leaf 1\n");
    cr_assert_str_eq(stack_with_precise_pc_in("caller"), "main;caller 1\n");
    cr_assert_str_eq(stack_with_precise_pc_in("returned"), "main;caller;leaf;[skid];returned 1\n");
}
