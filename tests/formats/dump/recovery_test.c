/* Whatever happens to a dump's bytes, what comes back is true and the loss is told. */
#include <inttypes.h>
#include <sys/mman.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "formats/dump/recovery.h"
#include "tests/support/device_ring.h"
#include "tests/support/random.h"
#include "tests/support/shell.h"

enum {
    SAMPLES = 2000,
    MOST_IN_A_BLOCK = 500,
};

static const struct device_firmware firmware = {{1, {7}}, 0x100, {0x200, 0x300, 0x400}};
static struct device_ring ring;
static unsigned losses_told;

static void count_losses(struct notifier *self, const char *text)
{
    (void)self;
    losses_told += strstr(text, "damaged") || strstr(text, "lacked");
}

static void set_up(void)
{
    scratch();
    device_ring_init(&ring, &firmware, (struct event_description){.name = "timer", .period = 1});
    for (unsigned i = 0; i < SAMPLES; i++)
        device_ring_add(&ring, firmware.functions[i % DEVICE_FUNCTIONS], 1, false);
}

TestSuite(dump, .init = set_up);

/* 0 after an error. */
static uint64_t recovered_samples(const void *bytes, size_t size)
{
    AUTO_CLOSE int fd = memfd_create("dump", 0);
    cr_assert_eq(file_write_at(fd, bytes, size, 0), 0);
    CLEANUP(dump_deinit) struct dump dump;
    cr_assert_null(dump_read(&dump, fd));
    struct recovery recovery;
    struct notifier notifier = {.notice = count_losses};
    losses_told = 0;
    error_free(recovery_make(&recovery, &dump,
                             &(struct recovery_options){.name = "dump", .notifier = &notifier}));
    buffer_deinit(&recovery.recording);
    return recovery.samples;
}

Test(dump, a_flipped_bit_costs_one_block_at_most_and_is_told)
{
    uint64_t seed = 2;
    for (int round = 0; round < 300; round++) {
        size_t bit = random_below(&seed, ring.sealed_end * 8);
        ring.memory[bit / 8] ^= 1 << bit % 8;
        uint64_t samples = recovered_samples(ring.memory, sizeof ring.memory);
        cr_assert(samples <= SAMPLES && samples >= SAMPLES - MOST_IN_A_BLOCK, "bit %zu", bit);
        cr_assert(samples == SAMPLES || losses_told, "bit %zu", bit);
        ring.memory[bit / 8] ^= 1 << bit % 8;
    }
}

Test(dump, every_flip_in_the_newest_blocks_header_is_harmless_or_told)
{
    uint8_t *header = (uint8_t *)ring.lane.header;
    for (size_t bit = 0; bit < 8 * sizeof *ring.lane.header; bit++) {
        header[bit / 8] ^= 1 << bit % 8;
        uint64_t samples = recovered_samples(ring.memory, sizeof ring.memory);
        cr_assert(samples == SAMPLES || losses_told, "bit %zu", bit);
        header[bit / 8] ^= 1 << bit % 8;
    }
}

Test(dump, a_longer_cut_never_gives_less)
{
    uint64_t before = 0;
    for (size_t size = 0; size < ring.sealed_end + 61; size += 61) {
        uint64_t samples = recovered_samples(ring.memory, size);
        cr_assert_geq(samples, before);
        cr_assert(!samples || losses_told);
        before = samples;
    }
    cr_assert_eq(before, SAMPLES);
}

Test(dump, scraps_of_every_text_form_are_survived)
{
    static const char *const scraps[] = {
        "mshot1:",  ":",        "S3",    "0x",    "ffffffffffffffff",
        "00000000", "5a2a4d18", "02",    "<",     ">: ",
        ": ",       " = ",      " ",     "  ",    "\n",
        "\n*\n",    "\x1b",     "\x1b[", "\x1b]", ":00000001FF\n",
    };
    uint64_t seed = 3;
    for (int round = 0; round < 100; round++) {
        AUTO_BUFFER struct buffer text = {0};
        for (int i = 0; i < 500; i++)
            buffer_append_text(&text, scraps[random_below(&seed, COUNT_OF(scraps))]);
        cr_assert_eq(recovered_samples(text.data, text.size), 0);
    }
}

Test(dump, repeated_rows_cannot_make_a_small_listing_endless)
{
    AUTO_BUFFER struct buffer text = {0};
    for (uint64_t line = 0; line < 20000; line++)
        buffer_format(&text, "%016" PRIx64 ": 00\n*\n", line << 30);
    cr_assert_eq(recovered_samples(text.data, text.size), 0);
}

Test(dump, memory_gives_back_the_last_write_and_counts_its_gaps)
{
    enum {
        SPAN = 20000,
        BASE = 0x7fff0123
    };
    static uint8_t expected[SPAN], written[SPAN], actual[SPAN];
    CLEANUP(dump_memory_deinit) struct dump_memory memory = {0};
    uint64_t seed = 4, missing = SPAN;
    for (int i = 0; i < 400; i++) {
        size_t size = random_below(&seed, 100), at = random_below(&seed, SPAN - size);
        for (size_t j = at; j < at + size; j++) {
            expected[j] = (uint8_t)random_next(&seed);
            missing -= !written[j];
            written[j] = 1;
        }
        dump_memory_write(&memory, BASE + at, expected + at, size);
    }
    dump_memory_read(&memory, BASE, actual, SPAN);
    cr_assert_arr_eq(actual, expected, SPAN);
    cr_assert_eq(dump_memory_missing(&memory, (struct dump_range){BASE, SPAN}), missing);
}
