/* The event tables and the text that picks from them. */
#include <strings.h>

#include "kernel-shim/freestanding/drivers/x86.h"
#include "kernel-shim/registry.h"
#include "tests/kernel-shim/drivers/rig.h"

static const char *const generic_names[] = {"cycles", "instructions", "cache-misses",
                                            "branch-misses"};

static struct signal signal_of(const struct family *family,
                               const struct mshot_pmu_named_event *named)
{
    if (named->code == X86_TSC)
        return (struct signal){.code = SIGNAL_TSC};
    if (family->names == &mshot_p4_names)
        return (struct signal){.code = named->code & 0xffffff, .unit = named->code >> 24};
    return (struct signal){.code = named->code, .unit = named->unit};
}

/* Some events need an ESCR that one of two threads lacks, and one needs the later model. */
static bool needs_the_other_p4(const struct family *family, const char *name)
{
    if (family == &p4_threaded_family)
        return strstr(name, "_active_entries") || strcmp(name, "bsq_allocation") == 0;
    return family == &p4_family && strcmp(name, "instr_completed") == 0;
}

Test(tables, every_listed_event_is_counted_on_the_fullest_chip_of_its_family)
{
    const struct family *const families[] = {
        &m1_family,      &armv7_pmuv2_family, &pj4b_family,      &armv8_family,
        &riscv_family,   &k8_family,          &pentium_m_family, &sbi_family,
        &p4_family,      &p4_threaded_family, &p5_mmx_family,    &l4stat_family,
        &niagara_family, &niagara2_family,    &vfalls_family,    &kt_family,
    };
    for (size_t i = 0; i < COUNT_OF(families); i++) {
        const struct mshot_pmu_named_event *named;
        for (size_t j = 0; (named = mshot_pmu_event_at(families[i]->names, j)); j++) {
            if (needs_the_other_p4(families[i], named->name))
                continue;
            rig_build(families[i]);
            rig_add(named->name, 0);
            rig_start();
            /* Each is followed by a cycle without it, for the events whose edges are counted. */
            struct signal signal = signal_of(families[i], named), gap = signal;
            gap.absent = true;
            for (int times = 0; times < 42; times++) {
                rig_run(signal, 1);
                if (families[i]->names == &mshot_p4_names && signal.code != SIGNAL_TSC)
                    rig_run(gap, 1);
            }
            cr_assert_eq(rig_total(0), 42, "%s %s", families[i]->label, named->name);
        }
    }
}

Test(tables, names_are_unique_and_described)
{
    const struct mshot_pmu_names *names;
    for (size_t i = 0; (names = driver_registry_at(i)); i++) {
        const struct mshot_pmu_named_event *named;
        for (size_t j = 0; (named = mshot_pmu_event_at(names, j)); j++) {
            bool repeated = false;
            for (size_t k = 0; k < j; k++)
                repeated |= strcasecmp(named->name, mshot_pmu_event_at(names, k)->name) == 0;
            if (repeated || !*named->description)
                cr_assert_fail("%s %s", names->driver, named->name);
        }
    }
}

static void check_generic_events(const struct family *family)
{
    for (size_t i = 0; i < MSHOT_PMU_GENERIC_CODES; i++) {
        uint32_t listed = PMU_NO_EVENT;
        const struct mshot_pmu_named_event *named;
        for (size_t j = 0; (named = mshot_pmu_event_at(family->names, j)); j++)
            if (strcmp(named->name, generic_names[i]) == 0)
                listed = named->code;
        cr_assert_eq(listed, family->driver->generic[i], "%s %s", family->label, generic_names[i]);
    }
}

Test(tables, generic_names_and_generic_codes_agree)
{
#define CHECK(label) check_generic_events(&label##_family);
    EACH_FAMILY(CHECK)
}

Test(tables, an_unknown_driver_is_refused_with_the_list)
{
    const struct mshot_pmu_names *names;
    cr_assert_null(driver_registry_find("vfalls", &names));
    cr_assert_eq(names, &mshot_vfalls_names);
    struct error *error = driver_registry_find("z80", &names);
    cr_assert(error && error->usage && strstr(error->hint, "pj4b"));
    error_free(error);
}

Test(tables, modifiers_are_read_from_text)
{
    struct mshot_pmu_event event;
    cr_assert_eq(mshot_pmu_parse_event(&mshot_p6_names,
                                       "L2_RQSTS:umask=0x8:u:inv:threshold=2:counter=1", &event),
                 MSHOT_PMU_OK);
    cr_assert_eq(event.code, 0x082e);
    cr_assert_eq(event.flags, MSHOT_PMU_USER_ONLY | MSHOT_PMU_INVERT | MSHOT_PMU_ONE_COUNTER);
    cr_assert(event.threshold == 2 && event.counter == 1);
    cr_assert_eq(mshot_pmu_parse_event(&mshot_armv8_names, "r40Af", &event), MSHOT_PMU_OK);
    cr_assert(event.code == 0x40af && event.flags == 0);

    const char *const no_events[] = {"", "cycle", "cyclesx", "r", "rg", "r123456789", ":u"};
    for (size_t i = 0; i < COUNT_OF(no_events); i++)
        cr_assert_eq(mshot_pmu_parse_event(&mshot_p6_names, no_events[i], &event),
                     MSHOT_PMU_BAD_EVENT, "%s", no_events[i]);
    const char *const no_modifiers[] = {
        "mul:",          "mul:x",      "mul:threshold=", "mul:threshold=256",
        "mul:umask=256", "mul:tag=1a", "mul:counter=-1"};
    for (size_t i = 0; i < COUNT_OF(no_modifiers); i++)
        cr_assert_eq(mshot_pmu_parse_event(&mshot_p6_names, no_modifiers[i], &event),
                     MSHOT_PMU_BAD_MODIFIER, "%s", no_modifiers[i]);
    cr_assert_eq(mshot_pmu_parse_event(&mshot_armv8_names, "br_pred:umask=1", &event),
                 MSHOT_PMU_BAD_MODIFIER);
}
