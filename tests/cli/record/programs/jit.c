/* A small JIT that names its code in the way that its argument says. */
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "tests/support/jitdump_writer.h"

/* Both call their first argument. The second ends in a jump to its second, so its instructions do
 * not tell where its return address is, and it keeps no frame pointer. */
#ifdef __aarch64__
static const unsigned plain[] = {0xa9bf7bfd, 0x910003fd, 0xd63f0000, 0xa8c17bfd, 0xd65f03c0};
static const unsigned obscure[] = {0xa9bf7be1, 0xd63f0000, 0xf94003e1, 0xd61f0020};
static const unsigned obscure_end[] = {0xa8c17be1, 0xd65f03c0};
#define CALL_OFFSET   8
#define RETURN_COLUMN 30
#define FRAME_CFI     0x0c, 31, 16, 0x80 + 30, 1
#else
static const unsigned char plain[] = {0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3};
static const unsigned char obscure[] = {0x56, 0x56, 0x56, 0xff, 0xd7, 0x5e, 0xff, 0xe6};
static const unsigned char obscure_end[] = {0x5e, 0x5e, 0xc3};
#define CALL_OFFSET   4
#define RETURN_COLUMN 16
#define FRAME_CFI     0x0c, 7, 32, 0x80 + 16, 1
#endif

enum {
    PAGE = 4096,
    SLOT = 256,
};

static char *page;
static struct dump_writer out;

static uint64_t read_clock(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

/* The callee tells which name its generated caller should have. */
#define WORK(name)                                                                                 \
    __attribute__((noinline)) static void name(void)                                               \
    {                                                                                              \
        for (uint64_t end = read_clock(CLOCK_THREAD_CPUTIME_ID) + 80000000;                        \
             read_clock(CLOCK_THREAD_CPUTIME_ID) < end;)                                           \
            for (volatile int i = 0; i < 100000; i++)                                              \
                continue;                                                                          \
    }
WORK(in_first)
WORK(in_moved)
WORK(in_second)

static uint64_t place(int slot, const void *code, size_t size)
{
    char *at = memcpy(page + slot * SLOT, code, size);
    __builtin___clear_cache(at, at + size);
    out.time_ns = read_clock(CLOCK_MONOTONIC);
    return (uintptr_t)at;
}

__attribute__((noinline)) static void run(uint64_t code, void (*work)(void))
{
    ((void (*)(void (*)(void), void *))code)(work, page + PAGE - SLOT);
}

static void open_dump(int buffering)
{
    static char buffer[PAGE];
    char path[32];
    snprintf(path, sizeof path, "jit-%d.dump", getpid());
    out.file = fopen(path, "w+");
    setvbuf(out.file, buffer, buffering, sizeof buffer);
    dump_header(&out, getpid());
    if (mmap(NULL, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(out.file), 0) == MAP_FAILED)
        abort();
}

static uint64_t load_first(void)
{
    uint64_t code = place(0, plain, sizeof plain);
    struct dump_line lines[] = {{code, 10, "app.toy"}, {code + CALL_OFFSET, 11, "app.toy"}};
    dump_lines(&out, code, lines, 2);
    dump_load(&out, code, sizeof plain, "first", plain);
    return code;
}

static uint64_t move_first(void)
{
    uint64_t code = place(1, plain, sizeof plain);
    dump_move(&out, (uintptr_t)page, code, sizeof plain);
    return code;
}

static uint64_t load_obscure(void)
{
    /* A CIE, and an FDE whose code lies 0x20 bytes and its own size before its address field. */
    static const unsigned char eh_frame[] = {20,
                                             0,
                                             0,
                                             0,
                                             0,
                                             0,
                                             0,
                                             0,
                                             1,
                                             'z',
                                             'R',
                                             0,
                                             1,
                                             0x78,
                                             RETURN_COLUMN,
                                             1,
                                             0x1b,
                                             FRAME_CFI,
                                             0,
                                             0,
                                             16,
                                             0,
                                             0,
                                             0,
                                             28,
                                             0,
                                             0,
                                             0,
                                             -(0x20 + sizeof obscure) & 0xff,
                                             0xff,
                                             0xff,
                                             0xff,
                                             sizeof obscure,
                                             0,
                                             0,
                                             0,
                                             0,
                                             0,
                                             0,
                                             0};
    place(PAGE / SLOT - 1, obscure_end, sizeof obscure_end);
    uint64_t code = place(2, obscure, sizeof obscure);
    dump_eh_frame(&out, eh_frame, sizeof eh_frame);
    dump_load(&out, code, sizeof obscure, "obscure", obscure);
    return code;
}

static void move_and_replace(void)
{
    run(load_first(), in_first);
    run(move_first(), in_moved);
    uint64_t code = place(0, plain, sizeof plain);
    dump_load(&out, code, sizeof plain, "second", plain);
    run(code, in_second);
}

static void write_map(const char *name)
{
    char path[32];
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "w");
    fprintf(map, "%lx %x %s\n", (unsigned long)page, SLOT, name);
    fclose(map);
}

static void wait_for(const char *file)
{
    while (access(file, F_OK) != 0)
        usleep(10000);
}

int main(int argc, char **argv)
{
    const char *way = argv[1];
    page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    printf("%d\n", getpid());
    fflush(stdout);
    if (!strcmp(way, "prompt") || !strcmp(way, "buffered")) {
        open_dump(*way == 'p' ? _IONBF : _IOFBF);
        move_and_replace();
    } else if (!strcmp(way, "table")) {
        open_dump(_IONBF);
        run(load_obscure(), in_first);
    } else if (!strcmp(way, "damaged")) {
        open_dump(_IONBF);
        run(load_first(), in_first);
        fwrite((char[16]){0}, 16, 1, out.file);
    } else if (!strcmp(way, "seed")) {
        open_dump(_IONBF);
        load_first();
        move_first();
        load_obscure();
    } else if (!strcmp(way, "map")) {
        write_map(argv[2]);
        run(place(0, plain, sizeof plain), in_first);
    } else if (!strcmp(way, "afterwards")) {
        while (access("recorded", F_OK) != 0)
            run(place(0, plain, sizeof plain), in_first);
        write_map("afterwards");
        fclose(fopen("written", "w"));
        wait_for("read");
    } else {
        uint64_t code = place(0, plain, sizeof plain);
        run(code, in_first);
    }
    return argc < 2;
}
