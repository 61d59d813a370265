/* Starts a command and holds it before its exec. */
#include "cli/record/launcher.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/file.h"
#include "cli/support/command.h"

#define DEFAULT_PATH "/usr/local/bin:/usr/bin:/bin"

enum {
    SIGNAL_STATUS_BASE = 128
};

static struct rlimit given_file_limit;

void launcher_raise_file_limit(void)
{
    getrlimit(RLIMIT_NOFILE, &given_file_limit);
    raise_open_file_limit();
}

/* 0 if the file can be run, else why not. */
static int check_program(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return errno;
    if (S_ISDIR(status.st_mode))
        return EISDIR;
    return faccessat(AT_FDCWD, path, X_OK, AT_EACCESS) == 0 ? 0 : errno;
}

static struct error *cannot_run(const char *name, int errnum, int *status)
{
    *status = errnum == ENOENT || errnum == ENOTDIR ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
    struct error *error = error_from_errno(errnum, "cannot run %s", name);
    if (errnum == EACCES)
        return error_hint(error, "if it is a program, make it executable with chmod +x");
    if (errnum == ENOEXEC)
        return error_hint(error, "it is damaged, or was built for another kind of machine");
    return error;
}

static struct error *not_on_path(const char *name, int *status)
{
    *status = EXIT_NOT_FOUND;
    struct error *error = error_new("cannot run %s: command not found", name);
    if (check_program(name) == 0)
        return error_hint(error, "for the one in this folder, write ./%s", name);
    if (strchr(name, ' '))
        return error_hint(error, "give its words separately, or a whole line to sh -c");
    return error_hint(error, "check its spelling and PATH");
}

struct error *launcher_find_program(const char *name, char **program, int *status)
{
    if (strchr(name, '/')) {
        int errnum = check_program(name);
        if (errnum)
            return cannot_run(name, errnum, status);
        *program = alloc_string(name);
        return NULL;
    }
    const char *path = getenv("PATH");
    AUTO_FREE char *folders = alloc_string(path ? path : DEFAULT_PATH);
    bool denied = false;
    for (char *rest = folders, *folder; (folder = strsep(&rest, ":"));) {
        AUTO_FREE char *candidate = alloc_format("%s/%s", *folder ? folder : ".", name);
        int errnum = check_program(candidate);
        if (!errnum) {
            *program = TAKE(candidate);
            return NULL;
        }
        denied |= errnum == EACCES && access(candidate, F_OK) == 0;
    }
    return denied ? cannot_run(name, EACCES, status) : not_on_path(name, status);
}

typedef VEC(const char *) word_list;

static void set_variable(word_list *environment, const char *assignment)
{
    size_t name_length = strcspn(assignment, "=") + 1;
    VEC_FOREACH(variable, environment) {
        if (strncmp(*variable, assignment, name_length) == 0) {
            *variable = assignment;
            return;
        }
    }
    VEC_PUSH(environment, assignment);
}

/* As a shell decides it. A file that cannot be read is of no use to one. */
static bool could_be_script(const char *program)
{
    AUTO_CLOSE int fd = -1;
    error_free(file_open_regular(program, &fd));
    char start[128];
    ssize_t got = fd < 0 ? -1 : read(fd, start, sizeof start);
    if (got < 0)
        return false;
    const char *line_end = memchr(start, '\n', (size_t)got);
    return !memchr(start, '\0', (size_t)(line_end ? line_end - start : got));
}

/* Runs between fork and exec, where another thread may hold any lock: no allocation. */
static _Noreturn void run_child(const struct launch_options *options, char *const *environment,
                                bool is_script, int socket)
{
    char go;
    ssize_t got;
    while ((got = read(socket, &go, 1)) < 0 && errno == EINTR)
        continue;
    if (got != 1)
        _exit(EXIT_MICROSHOT_FAILED);

    for (int stream = 0; options->streams && stream <= STDERR_FILENO; stream++)
        dup2(options->streams[stream], stream);
    for (size_t i = 0; options->child && i < options->child->descriptors.count; i++)
        fcntl(options->child->descriptors.items[i], F_SETFD, 0);
    if (given_file_limit.rlim_max)
        setrlimit(RLIMIT_NOFILE, &given_file_limit);
    if (options->signal_mask)
        sigprocmask(SIG_SETMASK, options->signal_mask, NULL);

    /* execvpe hands the shell whatever the kernel does not know, such as a script without "#!". */
    (is_script ? execvpe : execve)(options->program, options->command, environment);
    int errnum = errno;
    send(socket, &errnum, sizeof errnum, MSG_NOSIGNAL);
    _exit(EXIT_CANNOT_RUN);
}

/* Makes the runner, if there is one, the command. `words` holds the result. */
static struct launch_options with_runner(struct launch_options options, word_list *words)
{
    if (!options.child || !options.child->runner.count)
        return options;
    VEC_FOREACH(word, &options.child->runner)
        VEC_PUSH(words, *word);
    VEC_PUSH(words, options.program);
    for (char *const *word = options.command + 1; *word; word++)
        VEC_PUSH(words, *word);
    VEC_PUSH(words, NULL);
    options.command = (char *const *)words->items;
    options.program = words->items[0];
    return options;
}

struct error *launcher_hold(struct launcher *launcher, const struct launch_options *options)
{
    AUTO_VEC word_list words = {0};
    const struct launch_options launch = with_runner(*options, &words);
    AUTO_VEC word_list environment = {0};
    for (char **variable = environ; *variable; variable++)
        VEC_PUSH(&environment, *variable);
    for (size_t i = 0; options->child && i < options->child->environment.count; i++)
        set_variable(&environment, options->child->environment.items[i]);
    VEC_PUSH(&environment, NULL);

    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0)
        return error_from_errno(errno, "cannot start %s", options->command[0]);
    AUTO_CLOSE int ours = sockets[0];
    AUTO_CLOSE int theirs = sockets[1];
    bool is_script = could_be_script(launch.program);
    pid_t pid = fork();
    if (pid < 0)
        return error_from_errno(errno, "cannot start %s", options->command[0]);
    if (pid == 0) {
        close(ours);
        run_child(&launch, (char *const *)environment.items, is_script, theirs);
    }
    /* If we were started with SIGCHLD ignored, the kernel would throw the status away. */
    signal(SIGCHLD, SIG_DFL);
    *launcher = (struct launcher){pid, TAKE_FD(ours), true, options->command[0]};
    return NULL;
}

struct error *launcher_release(struct launcher *launcher, int *status)
{
    int errnum = 0;
    ssize_t got;
    send(launcher->socket, "", 1, MSG_NOSIGNAL);
    while ((got = read(launcher->socket, &errnum, sizeof errnum)) < 0 && errno == EINTR)
        continue;
    if (got != sizeof errnum) {
        close(launcher->socket);
        launcher->held = false;
        return NULL;
    }
    launcher_deinit(launcher);
    struct error *error = cannot_run(launcher->name, errnum, status);
    if (errnum == ENOENT)
        error_hint(error, "the file is there, so the interpreter or loader that it names is not");
    return error;
}

void launcher_deinit(struct launcher *launcher)
{
    if (!launcher->held)
        return;
    close(launcher->socket);
    while (waitpid(launcher->pid, NULL, 0) < 0 && errno == EINTR)
        continue;
    launcher->held = false;
    launcher->pid = 0;
}

int launcher_exit_status(int wait_status)
{
    return WIFSIGNALED(wait_status) ? SIGNAL_STATUS_BASE + WTERMSIG(wait_status)
                                    : WEXITSTATUS(wait_status);
}
