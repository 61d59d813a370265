/* Running the command and other programs from a test. */
#include "tests/support/shell.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/file.h"
#include "base/vec.h"

static char folder[] = "/tmp/microshot-test-XXXXXX";
static pid_t owner;
static VEC(char *) kept;
static VEC(pid_t) groups; /* timeout makes each line a process group */

static char *keep(char *text)
{
    VEC_PUSH(&kept, text);
    return text;
}

/* A test that fails may leave a workload waiting in the background for ever. The leader of each
 * group is left unreaped until now, so that its number cannot have gone to another process. */
static void end_leftover_processes(void)
{
    VEC_FOREACH(leader, &groups) {
        siginfo_t info;
        if (waitid(P_PID, (id_t)*leader, &info, WEXITED | WNOHANG | WNOWAIT) != 0)
            continue;
        kill(-*leader, SIGKILL);
        waitpid(*leader, NULL, WNOHANG);
    }
}

static void clean_up(void)
{
    if (getpid() != owner)
        return;
    end_leftover_processes();
    pid_t child = fork();
    if (child == 0)
        _exit(execlp("rm", "rm", "-rf", folder, NULL));
    waitpid(child, NULL, 0);
}

const char *scratch(void)
{
    if (owner)
        return folder;
    cr_assert(mkdtemp(folder) && chmod(folder, 0777) == 0 && chdir(folder) == 0);
    owner = getpid();
    atexit(clean_up);
    /* tests/harness/broken-command.sh gives another build, and notes which tests run it. */
    const char *build = getenv("TEST_BUILD") ?: TEST_BUILD_DIR;
    setenv("TEST_NAME",
           keep(alloc_format("%s::%s", criterion_current_test->category,
                             criterion_current_test->name)),
           1);
    setenv("PATH", keep(alloc_format("%s:%s", build, getenv("PATH"))), 1);
    setenv("XDG_CACHE_HOME", keep(alloc_format("%s/cache", folder)), 1);
    setenv("PERF_BUILDID_DIR", ".debug", 1);
    setenv("SOURCE", TEST_SOURCE_DIR, 1);
    setenv("BUILD", build, 1);
    setenv("LC_ALL", "C.UTF-8", 1);
    unsetenv("DEBUGINFOD_URLS");
    unsetenv("BXFI_MAP"); /* or a Criterion program that we start takes itself for a worker */
    return folder;
}

static const char *captured(int fd)
{
    struct buffer text = {0};
    lseek(fd, 0, SEEK_SET);
    cr_assert_null(file_read_fd(fd, "output", SIZE_MAX, &text));
    return keep(buffer_take(&text));
}

static double now_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* A sanitizer exits with 1, which a test of a refusal would take for the refusal. */
static bool has_sanitizer_report(const char *text)
{
    return strstr(text, "ERROR: AddressSanitizer") || strstr(text, "ERROR: LeakSanitizer") ||
           strstr(text, ": runtime error: ");
}

static struct ran run_line(const char *line, bool as_nobody)
{
    scratch();
    AUTO_CLOSE int out = memfd_create("out", MFD_CLOEXEC);
    AUTO_CLOSE int err = memfd_create("err", MFD_CLOEXEC);
    const char *limit_seconds = getenv("COMMAND_SECONDS") ?: "120";
    double began = now_seconds();
    pid_t child = fork();
    cr_assert_geq(child, 0);
    if (child == 0) {
        const char *words[] = {"setpriv",
                               "--reuid=65534",
                               "--regid=65534",
                               "--clear-groups",
                               "timeout",
                               "--kill-after=5",
                               limit_seconds,
                               "bash",
                               "-o",
                               "pipefail",
                               "-c",
                               line,
                               NULL};
        char *const *first = (char *const *)words + (as_nobody ? 0 : 4);
        dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
        dup2(out, STDOUT_FILENO);
        dup2(err, STDERR_FILENO);
        closefrom(STDERR_FILENO + 1);
        signal(SIGPIPE, SIG_DFL);
        _exit(execvp(first[0], first));
    }
    VEC_PUSH(&groups, child);
    siginfo_t ended;
    while (waitid(P_PID, (id_t)child, &ended, WEXITED | WNOWAIT) != 0)
        cr_assert_eq(errno, EINTR);
    /* The status cannot tell, because the line may use timeout itself. */
    cr_assert_lt(now_seconds() - began, strtod(limit_seconds, NULL),
                 "out of time: %s\n%.2000s%.4000s", line, captured(out), captured(err));
    struct ran ran = {ended.si_status + (ended.si_code == CLD_EXITED ? 0 : 128), captured(out),
                      captured(err)};
    cr_assert(!has_sanitizer_report(ran.err), "from: %s\n%.4000s", line, ran.err);
    return ran;
}

static const char *run_line_ok(const char *line)
{
    struct ran ran = run_line(line, false);
    cr_assert_eq(ran.status, 0, "status %d from: %s\n%.2000s%.4000s", ran.status, line, ran.out,
                 ran.err);
    return ran.out;
}

struct ran shell(const char *format, ...)
{
    return run_line(keep(ALLOC_FORMATTED(format)), false);
}

const char *shell_ok(const char *format, ...)
{
    return run_line_ok(keep(ALLOC_FORMATTED(format)));
}

double shell_number(const char *format, ...)
{
    const char *line = keep(ALLOC_FORMATTED(format)), *out = run_line_ok(line);
    char *end;
    double number = strtod(out, &end);
    cr_assert_neq(end, out, "no number from: %s\n%s", line, out);
    return number;
}

struct ran shell_unprivileged(const char *format, ...)
{
    const char *line = keep(ALLOC_FORMATTED(format));
    if (geteuid() != 0)
        return run_line(line, false);
    /* The checkout may lie in a folder that only root can enter. */
    run_line_ok(
        "[ -d .bin ] || { mkdir .bin && shopt -s nullglob && "
        "cp -a \"$BUILD\"/microshot* \"$BUILD\"/libmicroshot.so* .bin && chmod -R a+rX .bin; }");
    return run_line(keep(alloc_format("export PATH=$PWD/.bin:/usr/bin:/bin HOME=$PWD "
                                      "XDG_CACHE_HOME=$PWD/cache-nobody; %s",
                                      line)),
                    true);
}

void write_file(const char *name, const void *bytes, size_t size)
{
    scratch();
    AUTO_CLOSE int fd = open(name, O_WRONLY | O_CREAT | O_TRUNC, 0644);
    cr_assert(fd >= 0 && file_write_at(fd, bytes, size, 0) == 0, "cannot write %s", name);
}

void write_text(const char *name, const char *text)
{
    write_file(name, text, strlen(text));
}

double folded_count(const char *folded, const char *part)
{
    double sum = 0;
    for (const char *end; (end = strchr(folded, '\n')); folded = end + 1) {
        const char *space = memrchr(folded, ' ', (size_t)(end - folded));
        if (space && memmem(folded, (size_t)(space + 1 - folded), part, strlen(part)))
            sum += strtod(space, NULL);
    }
    return sum;
}
