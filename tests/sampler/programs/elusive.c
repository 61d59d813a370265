/* Code whose file, name or number is hard for a recorder to get hold of. */
#include <dlfcn.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/sendfile.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/sampler/signal/programs/work.h"

static int copy_library(void)
{
    int from = open(arguments[0], O_RDONLY), to = open("copy.so", O_RDWR | O_CREAT | O_EXCL, 0700);
    CHECK(from >= 0 && to >= 0 && sendfile(to, from, NULL, 1 << 30) > 0);
    close(from);
    return to;
}

static void run_plugin(void *library)
{
    CHECK(library);
    ((void (*)(long))dlsym(library, "plugin_run"))(atol(arguments[1]));
    STAY();
}

/* LIBRARY MS */
static void removes_library(void)
{
    close(copy_library());
    void *library = dlopen("./copy.so", RTLD_NOW);
    unlink("copy.so");
    run_plugin(library);
}

/* LIBRARY MS [close] */
static void loads_by_descriptor(void)
{
    char path[32];
    int fd = copy_library();
    unlink("copy.so");
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    void *library = dlopen(path, RTLD_NOW);
    if (arguments[2])
        close(fd);
    run_plugin(library);
}

/* NAME MS: the loader finds it only through this program's own RUNPATH. */
static void loads_by_name(void)
{
    run_plugin(dlopen(arguments[0], RTLD_NOW));
}

/* Keeps a frame pointer, and calls its second argument. */
static void run_generated_code(long ms)
{
#ifdef __aarch64__
    static const unsigned body[] = {0xa9bf7bfd, 0x910003fd, 0xd63f0020, 0xa8c17bfd, 0xd65f03c0};
#else
    static const unsigned char body[] = {0x55, 0x48, 0x89, 0xe5, 0xff, 0xd6, 0x5d, 0xc3};
#endif
    char *code = mmap(NULL, sizeof body, PROT_READ | PROT_WRITE | PROT_EXEC,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(code, body, sizeof body);
    __builtin___clear_cache(code, code + sizeof body);
    char line[64];
    snprintf(line, sizeof line, "/tmp/perf-%d.map", getpid());
    int map = open(line, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    CHECK(write(map, line, snprintf(line, sizeof line, "%p 40 jitted_loop\n", code)) > 0);
    ((void (*)(long, void (*)(long)))code)(ms, burn);
    STAY();
}

static void generates_code_in_own_tmp(void)
{
    CHECK(mount("none", "/tmp", "tmpfs", 0, NULL) == 0);
    run_generated_code(300);
}

static void *work_in_thread(void *unused)
{
    burn(atol(arguments[0]));
    return unused;
}

/* MS */
static void works_in_two_threads(void)
{
    in_thread(work_in_thread, 0);
    work_in_thread(NULL);
    STAY();
}

/* COUNT: they all live at once, and then crash. Nobody collects them until this process ends. */
static void children_crash(void)
{
    int gate[2];
    char byte;
    CHECK(pipe(gate) == 0);
    for (long i = atol(arguments[0]); i > 0; i--) {
        if (fork() == 0) {
            close(gate[1]);
            CHECK(read(gate[0], &byte, 1) == 0);
            raise(SIGSEGV);
        }
    }
    close(gate[1]);
    execlp("sh", "sh", "-c", "exec timeout --foreground 60 sh ./until", NULL);
}

/* From then on, any use of libc's heap hangs, as when a thread crashes with its lock held. */
static volatile bool heap_is_locked;

void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void *, size_t);

static void wait_for_heap(void)
{
    while (heap_is_locked)
        pause();
}

void *malloc(size_t size)
{
    wait_for_heap();
    return __libc_malloc(size);
}

void *calloc(size_t nmemb, size_t size)
{
    wait_for_heap();
    return __libc_calloc(nmemb, size);
}

void *realloc(void *ptr, size_t size)
{
    wait_for_heap();
    return __libc_realloc(ptr, size);
}

/* MS: for that long it runs generated code first. Prints the child's number. */
static void child_crashes_with_heap_locked(void)
{
    pid_t child = fork();
    if (child == 0) {
        heap_is_locked = true;
        if (atol(arguments[0]))
            run_generated_code(atol(arguments[0]));
        abort();
    }
    waitpid(child, NULL, 0);
    printf("%d", child);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        SCENARIO(removes_library),
        SCENARIO(loads_by_descriptor),
        SCENARIO(loads_by_name),
        SCENARIO(generates_code_in_own_tmp),
        SCENARIO(works_in_two_threads),
        SCENARIO(children_crash),
        SCENARIO(child_crashes_with_heap_locked),
        {0},
    };
    return run_scenario(scenarios, argc, argv);
}
