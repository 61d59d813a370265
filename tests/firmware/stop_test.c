/* The ring is valid after every instruction. QEMU's gdb stub stops the processor a random number of
 * instructions into each function that changes the ring. */
#include <signal.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/alloc.h"
#include "base/buffer.h"
#include "base/cleanup.h"
#include "formats/ring/reader.h"
#include "tests/firmware/boards.h"
#include "tests/support/random.h"

enum {
    RING_BYTES = 16384,
    READ_BYTES = 1024
};

static const struct {
    const char *function;
    unsigned most_steps, weight;
} places[] = {
    {"timer_handler", 60, 3},         {"mshot_sample_counter", 600, 4},
    {"mshot_lane_commit", 30, 2},     {"mshot_open_next_lane", 120, 2},
    {"mshot_open_next_lane", 900, 1}, {"mshot_count_overwritten", 30, 1},
    {"mshot_encode", 100, 1},         {"mshot_block_publish", 60, 1},
};

static struct {
    pid_t pid;
    FILE *replies;
    unsigned long place_addresses[COUNT_OF(places)], ring, samples_taken;
} target;

static void start_target(void)
{
    build_cases("mps2-an385");
    for (size_t i = 0; i < COUNT_OF(places); i++)
        target.place_addresses[i] = symbol_address("cases", places[i].function);
    target.ring = symbol_address("cases", "mshot_ring");
    target.samples_taken = symbol_address("cases", "samples_taken");

    /* A slower processor takes more samples in the same number of instructions. */
    AUTO_FREE char *command =
        alloc_format("exec timeout 3600 qemu-system-arm -M mps2-an385 -icount shift=9 -kernel "
                     "cases.bin -nic none "
                     "-display none -serial none -monitor none -S -gdb stdio %s 2>/dev/null",
                     scenario_option("cases", CASE_FOREVER));
    int ends[2];
    cr_assert_eq(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends), 0);
    target.pid = fork();
    if (!target.pid) {
        dup2(ends[1], STDIN_FILENO);
        dup2(ends[1], STDOUT_FILENO);
        execlp("sh", "sh", "-c", command, NULL);
        _exit(127);
    }
    close(ends[1]);
    target.replies = fdopen(ends[0], "r");
}

static void stop_target(void)
{
    if (target.pid > 0) {
        kill(target.pid, SIGTERM);
        waitpid(target.pid, NULL, 0);
    }
}

/* Sends a packet of gdb's remote protocol. The reply lives until the next. */
static PRINTF_LIKE(1, 2) const char *ask(const char *format, ...)
{
    static char reply[2 * READ_BYTES + 1];
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *packet = alloc_vformat(format, arguments);
    va_end(arguments);
    uint8_t sum = 0;
    for (const char *at = packet; *at; at++)
        sum += (uint8_t)*at;
    dprintf(fileno(target.replies), "+$%s#%02x", packet, sum);
    if (fscanf(target.replies, "%*[^$]$%2048[^#]#%*2c", reply) != 1)
        cr_assert_fail("QEMU did not answer %s", packet);
    return reply;
}

static void read_target(unsigned long address, void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        size_t part = MIN_OF(size - done, READ_BYTES);
        const char *hex = ask("m%lx,%zx", address + done, part);
        for (size_t i = 0; i < part; i++, hex += 2)
            ((uint8_t *)bytes)[done++] = (uint8_t)strtoul((char[]){hex[0], hex[1], 0}, NULL, 16);
    }
}

static void run_to(unsigned long address)
{
    ask("s");
    ask("Z0,%lx,2", address);
    ask("c");
    ask("z0,%lx,2", address);
}

static void stop_at_random(uint64_t *seed)
{
    size_t place;
    do
        place = random_below(seed, COUNT_OF(places));
    while (random_below(seed, 10) >= places[place].weight);
    run_to(target.place_addresses[place]);
    for (uint64_t steps = random_below(seed, places[place].most_steps); steps; steps--)
        ask("s");
}

/* Of the run that is under way. */
static void assert_ring_lacks_at_most_one_sample(unsigned stop, uint32_t run)
{
    static uint8_t ring[RING_BYTES];
    uint32_t taken;
    read_target(target.ring, ring, sizeof ring);
    read_target(target.samples_taken, &taken, sizeof taken);

    AUTO_PROFILE struct profile profile;
    struct ring_scan scan;
    struct ring_read_options options = {.name = "ring", .has_run = true, .run = run};
    profile_init(&profile);
    cr_assert_null(ring_scan_init(&scan, ring, sizeof ring), "stop %u", stop);
    cr_assert_null(ring_read(&profile, &scan, &options), "stop %u", stop);
    ring_scan_deinit(&scan);

    const struct profile_source *source = profile.sources.items;
    cr_assert_eq(source->damaged_blocks + source->damaged_samples, 0, "stop %u", stop);
    cr_assert_leq(taken - (source->samples + source->overwritten), 1, "stop %u", stop);
    /* The samples are the clock, so the last one's time says which it is. */
    uint64_t newest = source->samples ? VEC_LAST(&profile.samples).time_ns : 0;
    cr_assert_leq(taken - (newest * 997 + 500000000) / 1000000000, 1, "stop %u", stop);
    if (stop % 50 == 0) {
        write_file("ring.bin", ring, sizeof ring);
        shell_ok("microshot recover ring.bin --elf cases.elf -o r.mshot && microshot info r.mshot");
    }
}

Test(stopped, at_500_random_instructions_the_dump_lacks_at_most_one_sample, .fini = stop_target)
{
    uint64_t seed = 1;
    start_target();
    run_to(target.place_addresses[0]);
    for (unsigned stop = 0; stop < 500; stop++) {
        stop_at_random(&seed);
        assert_ring_lacks_at_most_one_sample(stop, 1);
    }
}

Test(stopped, a_reset_at_a_random_instruction_damages_nothing, .fini = stop_target)
{
    uint64_t seed = 2;
    start_target();
    run_to(target.place_addresses[0]);
    for (unsigned run = 2; run < 40; run++) {
        stop_at_random(&seed);
        ask("qRcmd,73797374656d5f7265736574"); /* system_reset */
        run_to(target.place_addresses[0]);
        assert_ring_lacks_at_most_one_sample(run, run);
    }
}
