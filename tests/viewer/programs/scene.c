/* Writes a recording with one of everything that a viewer shows, and round numbers.
 * Usage: scene OUT [no-kernel|board]. The first marks cpu-clock as of user mode only, and the
 * second adds what firmware tells: a version, a device, and a task with its state and stack use.
 *
 * Two seconds of cpu-clock at 1,000 samples a second and thread, 4,000 in all:
 *
 *   server, thread main      first second:  main;parse_request                             1,000
 *                            second second: main;render;render;render                        600
 *                                           main;render;checksum;mix (inlined, with lines)   400
 *   server, thread [io 0]    first second:  io_loop;write;vfs_write_[k]                      750
 *                                           [truncated];write                                250
 *   scripts, thread <b>      second second: main;JS:onTick                                   500
 *                                           main;(a name that is markup)                     500
 *
 * Besides: 100 samples of page-faults, nine tenths of whose weight are in one tenth of them; the
 * mark "warmed up" after a second; 12 samples lost; and a crash at the end. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "formats/ring/writer.h"

#define SYMBOL_BYTES 16
#define MAX_SYMBOLS  16
#define HOSTILE      "</script><img src=x onerror=alert(1)>{{title}}\xff"

enum {
    CPU_CLOCK,
    PAGE_FAULTS
};

/* The program is this one, whose build ID the make file sets, so that its DWARF gives real lines.
 */
static struct ring_module program = {
    .description = {.build_id = {8, {0x5c, 0xe9, 0xe5, 0xce, 0x9e, 0x5c, 0xe9, 0xe5}}}};
static struct ring_module library = {
    .description = {.path = "/lib dir/libio.so", .kind = MSHOT_MODULE_LIBRARY}};
static struct ring_module application = {.description = {.path = "/opt/server"}};
static struct ring_module kernel = {
    .description = {.path = "[kernel]", .kind = MSHOT_MODULE_KERNEL}};
static struct ring_module jit = {.description = {.path = "[jit]", .kind = MSHOT_MODULE_JIT}};

static struct ring_thread main_thread = {100, 100, "main", "server", {0}, NULL};
static struct ring_thread io_thread = {100, 101, "[io 0]", "server", {0}, NULL};
static struct ring_thread script_thread = {200, 200, "<b>", "scripts", {0}, NULL};

static struct ring_writer *writer;
static volatile uintptr_t call_site;

static void check(struct error *error)
{
    if (error) {
        fprintf(stderr, "scene: %s\n", error->message);
        exit(1);
    }
}

static struct ring_frame named(struct ring_module *module, const char *name)
{
    static struct ring_symbol symbols[MAX_SYMBOLS];
    static size_t count;
    struct ring_symbol *symbol = &symbols[count++];
    *symbol =
        (struct ring_symbol){.name = name, .start = count * SYMBOL_BYTES, .size = SYMBOL_BYTES};
    return (struct ring_frame){module, symbol, symbol->start};
}

static __attribute__((noinline)) void note_call_site(void)
{
    call_site = (uintptr_t)__builtin_return_address(0) - 1;
}

static inline __attribute__((always_inline)) void mix(void)
{
    note_call_site();
}

static __attribute__((noinline)) struct ring_frame checksum(void)
{
    mix();
    Dl_info info;
    dladdr((void *)call_site, &info);
    return (struct ring_frame){&program, NULL, call_site - (uintptr_t)info.dli_fbase};
}

/* Frames are innermost first. */
#define STACK(...)                                                                                 \
    .frames = (const struct ring_frame[]){__VA_ARGS__},                                            \
    .depth = COUNT_OF(((const struct ring_frame[]){__VA_ARGS__}))

/* Adds the sample once a millisecond. */
static void repeat(struct ring_sample sample, unsigned from_ms, unsigned to_ms)
{
    for (unsigned ms = from_ms; ms < to_ms; ms++) {
        sample.time_ns = ms * NS_PER_MS + NS_PER_MS / 2;
        check(ring_writer_add_sample(writer, &sample));
    }
}

static void play(void)
{
    const struct ring_frame start = named(&application, "main"),
                            parse = named(&application, "parse_request"),
                            render = named(&application, "render"),
                            loop = named(&application, "io_loop"), write = named(&library, "write"),
                            vfs_write = named(&kernel, "vfs_write"),
                            tick = named(&jit, "JS:onTick"), hostile = named(&jit, HOSTILE);
    typedef struct ring_sample sample;
    repeat((sample){.thread = &main_thread, STACK(parse, start)}, 0, 1000);
    repeat((sample){.thread = &main_thread, STACK(render, render, render, start)}, 1000, 1600);
    repeat((sample){.thread = &main_thread, STACK(checksum(), render, start)}, 1600, 2000);
    repeat((sample){.thread = &io_thread, STACK(vfs_write, write, loop)}, 0, 750);
    repeat((sample){.thread = &io_thread, .flags = MSHOT_SAMPLE_TRUNCATED, STACK(write)}, 750,
           1000);
    repeat((sample){.thread = &script_thread, STACK(tick, start)}, 1000, 1500);
    repeat((sample){.thread = &script_thread, STACK(hostile, start)}, 1500, 2000);
    repeat((sample){.thread = &main_thread, .event = PAGE_FAULTS, .weight = 1, STACK(parse, start)},
           0, 90);
    repeat(
        (sample){.thread = &main_thread, .event = PAGE_FAULTS, .weight = 81, STACK(render, start)},
        1000, 1010);

    struct ring_moment mark = {.type = MSHOT_RECORD_MARK,
                               .time_ns = NS_PER_SECOND,
                               .thread = &main_thread,
                               .text = "warmed up"};
    struct ring_moment crash = {.type = MSHOT_RECORD_CRASH,
                                .time_ns = 2 * NS_PER_SECOND,
                                .thread = &main_thread,
                                .text = "SIGSEGV",
                                .signal = 11,
                                .has_fault_address = true,
                                STACK(checksum(), render, start)};
    ring_writer_set_total(writer, MSHOT_TOTALS_LOST, 12);
    check(ring_writer_add_moment(writer, &mark));
    check(ring_writer_add_moment(writer, &crash));
}

int main(int argc, char **argv)
{
    struct event_description events[] = {
        [CPU_CLOCK] = {.name = "cpu-clock", .period = NS_PER_MS, .flags = MSHOT_EVENT_IS_TIME},
        [PAGE_FAULTS] = {.name = "page-faults", .frequency_hz = 1000},
    };
    if (argc < 2)
        check(error_new("usage: scene OUT [no-kernel|board]"));
    bool is_board = argc > 2 && strcmp(argv[2], "board") == 0;
    events[CPU_CLOCK].flags |= argc > 2 && !is_board ? MSHOT_EVENT_NO_KERNEL : 0;
    static char path[4096];
    program.description.path = realpath("/proc/self/exe", path);
    check(ring_writer_open(
        &(struct ring_options){.path = argv[1],
                               .run = {.route = MSHOT_ROUTE_PERF,
                                       .command = "./server --port 80",
                                       .firmware_version = is_board ? "1.4.2" : NULL,
                                       .device_id = is_board ? "<b>7" : NULL},
                               .events = events,
                               .event_count = COUNT_OF(events)},
        &writer));
    play();
    struct ring_moment task = {.type = MSHOT_RECORD_TASK,
                               .thread = &io_thread,
                               .text = "blocked",
                               .stack_size = 2048,
                               .stack_unused = 48,
                               STACK(checksum())};
    if (is_board)
        check(ring_writer_add_moment(writer, &task));
    check(ring_writer_close(writer, NULL));
    return 0;
}
