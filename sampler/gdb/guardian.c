/* A process that resumes the target if we end while it is halted. */
#include "sampler/gdb/guardian.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    QUIET_MS = 200,
    MOST_READS = 1000,
};

static void say_and_listen(int socket, const char *text)
{
    char reply[4096];
    send(socket, text, strlen(text), MSG_NOSIGNAL);
    for (int i = 0; i < MOST_READS && poll(&(struct pollfd){socket, POLLIN, 0}, 1, QUIET_MS) > 0 &&
                    read(socket, reply, sizeof reply) > 0;
         i++)
        continue;
}

/* We may have died at any step, so it first brings the target to a halt for certain. */
static _Noreturn void guard(const struct guardian *guardian, int socket, int lifeline)
{
    setsid(); /* a signal to our process group must not reach it */
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fd != socket && fd != lifeline)
            close(fd);
    for (char byte; read(lifeline, &byte, 1) < 0 && errno == EINTR;)
        continue;
    if (*guardian->may_be_halted) {
        say_and_listen(socket, "+\3");
        say_and_listen(socket, "+$c#63");
    }
    _exit(0);
}

struct error *guardian_init(struct guardian *guardian, int socket)
{
    int ends[2];
    void *shared =
        mmap(NULL, sizeof(bool), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED || pipe2(ends, O_CLOEXEC) != 0)
        return error_from_errno(errno, "cannot prepare to resume the target");
    *guardian = (struct guardian){.may_be_halted = shared, .lifeline = ends[1]};
    *guardian->may_be_halted = true;
    guardian->pid = fork();
    if (!guardian->pid) {
        close(ends[1]);
        guard(guardian, socket, ends[0]);
    }
    int errnum = errno;
    close(ends[0]);
    return guardian->pid < 0 ? error_from_errno(errnum, "cannot start a process") : NULL;
}

void guardian_deinit(struct guardian *guardian)
{
    if (!guardian->may_be_halted)
        return;
    close(guardian->lifeline);
    if (guardian->pid > 0)
        waitpid(guardian->pid, NULL, 0);
    munmap((void *)guardian->may_be_halted, sizeof(bool));
    *guardian = (struct guardian){0};
}
