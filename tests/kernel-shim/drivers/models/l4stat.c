/* Gaisler's statistics unit, after L3STAT's design. The first six counters have a maximum. */
#include "tests/kernel-shim/drivers/models/model.h"

#define ENABLE   BIT(12)
#define DURATION BIT(16)

#define IS_BARE      (world.quirks & L4STAT_BARE)
#define IS_NEWER     (world.variant == L3STAT_REVISION_1)
#define COUNTERS     (IS_BARE ? 2u : IS_NEWER ? 40u : 8u)
#define WITH_MAXIMUM (IS_BARE ? 0u : 6u)
#define STRIDE       (IS_NEWER ? 0x100u : 0x80u)

static struct {
    uint32_t controls[64], counts[64], maxima[64];
    uint32_t clock, timestamp;
} unit;

static void power_on(bool whole_chip)
{
    for (unsigned n = 0; whole_chip && n < COUNTERS; n++) {
        unit.controls[n] = 0;
        unit.counts[n] = (uint32_t)model_noise();
        unit.maxima[n] = (uint32_t)model_noise();
    }
}

static unsigned counter_at(uint32_t offset)
{
    unsigned n = offset % STRIDE / 4;
    REQUIRE(offset % 4 == 0 && n < COUNTERS && offset <= 3 * STRIDE, "offset %#x", offset);
    REQUIRE(offset < 2 * STRIDE || !IS_BARE, "without a latch, %#x is a counter's own", offset);
    return n;
}

static uint64_t read_register(void *context, uint32_t offset)
{
    (void)context;
    model_access(false);
    unsigned n = counter_at(offset);
    uint32_t processors = IS_NEWER || IS_BARE ? 0 : 3;
    switch (offset / STRIDE) {
    case 0:
        return unit.controls[n] & DURATION ? unit.maxima[n] : unit.counts[n];
    case 1:
        return processors << 28 | (COUNTERS - 1) << 23 | (n < WITH_MAXIMUM) << 22 |
               (IS_BARE ? 0 : BITS(21, 18)) | unit.controls[n];
    case 2:
        return unit.maxima[n];
    }
    return unit.timestamp;
}

static void write_register(void *context, uint32_t offset, uint64_t value)
{
    (void)context;
    model_access(true);
    unsigned n = counter_at(offset);
    if (offset >= 2 * STRIDE) {
        unit.timestamp = unit.clock;
        for (unsigned i = 0; i < WITH_MAXIMUM; i++)
            if (!(unit.controls[i] & DURATION))
                unit.maxima[i] = unit.counts[i];
    } else if (offset >= STRIDE) {
        REQUIRE_ONLY(value, BITS(n < WITH_MAXIMUM ? 17 : 15, 0), "CCTRL");
        REQUIRE(!(value & BIT(13)), "clearing on a read would lose counts");
        unit.controls[n] = (uint32_t)(value & ~(IS_BARE ? BIT(11) : 0));
    } else {
        REQUIRE(!(unit.controls[n] & ENABLE), "a running counter was loaded");
        unit.counts[n] = unit.maxima[n] = (uint32_t)value;
    }
}

static bool watches(uint32_t control, struct signal signal)
{
    unsigned aimed_at = FIELD(control, 3, 0), filter = FIELD(control, 15, 14);
    if (signal.code == 0x18)
        return true;
    if (signal.code == 0x17 || signal.code >= 0x80)
        return aimed_at == signal.source;
    if (signal.code >= 0x40)
        return filter < 2 || aimed_at == signal.source;
    return aimed_at == world.cpu && filter != (signal.kernel ? 2 : 1);
}

static void happen(struct signal signal, uint64_t cycles)
{
    unit.clock += (uint32_t)cycles;
    for (unsigned n = 0; n < COUNTERS; n++) {
        uint32_t control = unit.controls[n];
        if (!(control & ENABLE) || FIELD(control, 11, 4) != signal.code ||
            !watches(control, signal))
            continue;
        if (!(control & DURATION)) {
            unit.counts[n] += signal.absent ? 0 : (uint32_t)cycles;
            continue;
        }
        bool at_level = !signal.absent == !!(control & BIT(17));
        unit.counts[n] = at_level ? unit.counts[n] + (uint32_t)cycles : 0;
        unit.maxima[n] = MAX_OF(unit.maxima[n], unit.counts[n]);
    }
}

static bool is_quiet(void)
{
    for (unsigned n = 0; n < COUNTERS; n++)
        if (unit.controls[n] & ENABLE)
            return false;
    return true;
}

const struct model l4stat_model = {
    {read_register, write_register, NULL, NULL}, power_on, happen, NULL, is_quiet, NULL,
};
