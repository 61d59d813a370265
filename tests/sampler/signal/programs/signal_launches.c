/* Starts a program in every way that libc has, and prints how it ended.
 * Usage: signal_launches SCENARIO [ARGUMENT...] */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdbool.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/sampler/signal/programs/work.h"

enum way {
    EXECVE,
    EXECVP,
    EXECLE,
    EXECVEAT,
    FEXECVE,
    FEXECVE_O_PATH,
    VFORK,
    SPAWN,
    SPAWNP,
    SPAWN_AFTER_CHDIR,
    SYSTEM,
    POPEN,
    WAYS,
};

/* The program is `name` in the folder "bin", which is on the PATH. */
struct launch {
    char *name, path[256];
    char *words[3];
};

static _Noreturn void execute(enum way way, const struct launch *launch)
{
    if (way == EXECVP)
        execvp(launch->name, launch->words);
    else if (way == EXECLE)
        execle(launch->path, launch->name, launch->words[1], NULL, environ);
    else if (way == EXECVEAT)
        execveat(open("bin", O_PATH), launch->name, launch->words, environ, 0);
    else if (way == FEXECVE || way == FEXECVE_O_PATH)
        fexecve(open(launch->path, way == FEXECVE ? O_RDONLY : O_PATH), launch->words, environ);
    else
        execve(launch->path, launch->words, environ);
    _exit(127);
}

static pid_t spawn(enum way way, const struct launch *launch)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (way == SPAWN_AFTER_CHDIR) {
        posix_spawn_file_actions_addopen(&actions, 0, ".", O_RDONLY, 0);
        posix_spawn_file_actions_addfchdir_np(&actions, open("bin", O_PATH));
        posix_spawn_file_actions_addchdir_np(&actions, "../bin");
    }
    pid_t child;
    CHECK((way == SPAWNP ? posix_spawnp
                         : posix_spawn)(&child, way == SPAWN ? launch->path : launch->name,
                                        &actions, NULL, launch->words, environ) == 0);
    posix_spawn_file_actions_destroy(&actions);
    return child;
}

KEEP static int run(enum way way, const struct launch *launch)
{
    char line[512];
    snprintf(line, sizeof(line), "exec %s %s", launch->path, launch->words[1]);
    if (way == SYSTEM)
        return system(line); /* NOLINT: that is the habit */
    if (way == POPEN)
        return pclose(popen(line, "w")); /* NOLINT: likewise */
    pid_t child;
    if (way == VFORK)
        child = vfork(); /* NOLINT: shells do just this */
    else
        child = way > VFORK ? spawn(way, launch) : fork();
    if (!child)
        execute(way, launch); /* NOLINT */
    int status;
    waitpid(child, &status, 0);
    return status;
}

static void run_every_way(char *name, char *argument)
{
    struct launch launch = {.name = name, .words = {name, argument}};
    snprintf(launch.path, sizeof(launch.path), "bin/%s", name);
    CHECK(setenv("PATH", "/nowhere:bin:/usr/bin:/bin", true) == 0);
    for (enum way way = 0; way < WAYS; way++)
        printf("way %d: status %d\n", way, run(way, &launch));
}

static void every_way(void)
{
    run_every_way(arguments[0], arguments[1]);
}

static void show_signals(void)
{
    sigset_t mask;
    sigprocmask(SIG_BLOCK, NULL, &mask);
    for (int number = 1; number < SIGSYS; number++) {
        struct sigaction action;
        sigaction(number, NULL, &action);
        putchar('0' + sigismember(&mask, number) + 2 * (action.sa_handler == SIG_IGN));
    }
    putchar('\n');
}

static void show_status(void)
{
    FILE *status = fopen("/proc/self/status", "r");
    /* libc's own two signals are left out: what a spawned child has of them varies. */
    for (char line[256]; fgets(line, sizeof(line), status);)
        if (strncmp(line, "SigBlk:", 7) == 0 || strncmp(line, "SigIgn:", 7) == 0)
            printf("%.7s %#llx\n", line, strtoull(line + 7, NULL, 16) & ~(3ull << 31));
    fclose(status);
}

static void works(void)
{
    burn(100);
    show_signals();
}

static void link_self(void)
{
    char self[4096] = "";
    CHECK(readlink("/proc/self/exe", self, sizeof(self) - 1) > 0);
    mkdir("bin", 0755);
    CHECK(symlink(self, "bin/self") == 0 || errno == EEXIST);
}

static void shut_signals_out(void)
{
    signal(SIGURG, SIG_IGN);
    signal(SIGBUS, SIG_IGN);
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
}

static void signals(void)
{
    link_self();
    run_every_way("self", "show_signals");
    shut_signals_out();
    run_every_way("self", "show_signals");
    show_signals();
}

static void signals_in_proc(void)
{
    link_self();
    shut_signals_out();
    run_every_way("self", "show_status");
}

BURNER(work_after_launches)

static void *launch_some(void *unused)
{
    struct launch launch = {"true", "/bin/true", {"true", "-"}};
    for (int i = 0; i < 5; i++)
        CHECK(run(SPAWN, &launch) == 0 && run(POPEN, &launch) == 0 && run(VFORK, &launch) == 0);
    return unused;
}

static void launches_from_threads(void)
{
    shut_signals_out();
    pthread_t other;
    CHECK(pthread_create(&other, NULL, launch_some, NULL) == 0);
    launch_some(NULL);
    pthread_join(other, NULL);
    CHECK(execl("/nowhere", "nothing", NULL) < 0 && errno == ENOENT);
    work_after_launches(60);
    show_signals();
}

static void works_without_signals(void)
{
    shut_signals_out();
    execl("/proc/self/exe", "self", "works", NULL);
}

static void by_system_call(void)
{
    syscall(SYS_execve, arguments[0], arguments, environ);
    exit(127);
}

/* The first argument is the root. */
static void in_new_root(void)
{
    CHECK(chroot(arguments[0]) == 0 && chdir("/") == 0);
    run_every_way(arguments[1], arguments[2]);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        SCENARIO(every_way),
        SCENARIO(signals),
        SCENARIO(show_signals),
        SCENARIO(in_new_root),
        SCENARIO(launches_from_threads),
        SCENARIO(by_system_call),
        SCENARIO(show_status),
        SCENARIO(works),
        SCENARIO(signals_in_proc),
        SCENARIO(works_without_signals),
        {0},
    };
    return run_scenario(scenarios, argc, argv);
}
