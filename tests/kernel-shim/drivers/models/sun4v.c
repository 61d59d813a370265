/* The sun4v hypervisor's getperf and setperf, over the units of the T1, T2, T2+ and T3. */
#include "tests/kernel-shim/drivers/models/model.h"

enum {
    DRAM,
    JBUS,
    LPU,
    GPD,
    ASU,
    KINDS
};
enum {
    EOK = 0,
    EINVAL = 6,
    EBADTRAP = 7,
    EWOULDBLOCK = 9,
    ENOACCESS = 10,
    ENOTSUPPORTED = 13
};

static struct instance {
    uint64_t control, pics[2];
} instances[KINDS][16];

/* -1 if the chip has no such instance. */
static int control_number(unsigned kind, unsigned i)
{
    unsigned banks = world.variant <= SUN_T2 ? 4 : 8;
    if (kind == DRAM && i < banks)
        return (int)(world.variant == SUN_T2   ? 1 + 2 * i
                     : world.variant == SUN_T3 ? 2 + 3 * i
                                               : 2 + 2 * i);
    if (kind == JBUS && world.variant == SUN_T1 && i == 0)
        return 0;
    if (kind < LPU || world.variant != SUN_T2_PLUS || (kind != LPU && i >= 4))
        return -1;
    unsigned chip = kind == LPU ? i / 4 : i, place = kind == LPU ? i % 4 : kind == GPD ? 4 : 5;
    return (int)(0x12 + 18 * chip + 3 * place);
}

static bool is_fitted(unsigned kind, unsigned i)
{
    return !(world.quirks & SUN_HALF_FITTED && kind != JBUS && i % 2 == 0) &&
           !(world.quirks & SUN_NO_ZAMBEZI && kind >= LPU);
}

static uint64_t select_of(unsigned kind, uint64_t control, unsigned pic)
{
    if (kind >= LPU)
        return control >> 8 * pic & (kind == LPU ? 0xff : 0xf);
    return control >> 4 * (world.variant == SUN_T3 ? pic : !pic) & 0xf;
}

static void power_on(bool whole_chip)
{
    for (unsigned i = 0; whole_chip && i < KINDS * 16; i++) {
        unsigned shift = i / 16 >= LPU ? 0 : 33;
        instances[i / 16][i % 16] =
            (struct instance){i / 16 >= LPU ? 0 : model_noise() & 0xff,
                              {model_noise() >> shift, model_noise() >> shift}};
    }
}

/* `part` is 0 for the control register. */
static int access_instance(unsigned kind, unsigned i, unsigned part, bool writes, uint64_t *value)
{
    struct instance *it = &instances[kind][i];
    if (!is_fitted(kind, i))
        return i % 4 ? EINVAL : ENOTSUPPORTED;
    if (world.quirks & SUN_STAYS_BUSY || (kind >= LPU && model_noise() % 3 == 0)) {
        *value = model_noise();
        return EWOULDBLOCK;
    }
    if (writes) {
        REQUIRE(part == 0, "a count was written");
        REQUIRE_ONLY(*value,
                     kind == LPU  ? 0xffff
                     : kind > LPU ? 0x0f0f
                                  : 0xff,
                     "a control register");
        it->control = *value;
    } else if (part == 0 || kind >= LPU) {
        *value = part ? it->pics[part - 1] : it->control;
    } else { /* the bit above each count is no part of it */
        bool first_is_low = world.variant == SUN_T3;
        *value = it->pics[first_is_low] << 32 | it->pics[!first_is_low] |
                 (model_noise() & (BIT(63) | BIT(31)));
    }
    return EOK;
}

static int call(void *context, uint32_t function, uint32_t number, uint64_t *value)
{
    (void)context;
    static const uint32_t getperf[] = {0x100, 0x104, 0x106, 0x122};
    bool writes = function & 1;
    model_access(writes);
    if ((function & ~1u) != getperf[world.variant])
        return EBADTRAP;
    if (world.quirks & SUN_DENIES || (writes && world.quirks & SUN_DENIES_WRITES))
        return ENOACCESS;
    for (unsigned i = 0; i < KINDS * 16; i++) {
        int control = control_number(i / 16, i % 16);
        if (control >= 0 && number - (unsigned)control <= (i / 16 >= LPU ? 2 : 1))
            return access_instance(i / 16, i % 16, number - (unsigned)control, writes, value);
    }
    model_reject("register %#x is none of these units'", number);
}

static void happen(struct signal signal, uint64_t cycles)
{
    struct instance *it = &instances[signal.unit][signal.source];
    for (unsigned pic = 0; pic < 2; pic++)
        if (select_of(signal.unit, it->control, pic) == signal.code)
            model_count(&it->pics[pic], signal.unit >= LPU ? 64 : 31, cycles);
}

static bool is_quiet(void)
{
    for (unsigned i = LPU * 16; i < KINDS * 16; i++)
        if (instances[i / 16][i % 16].control)
            return false;
    return true;
}

const struct model sun4v_model = {{NULL, NULL, NULL, call}, power_on, happen, NULL, is_quiet, NULL};
