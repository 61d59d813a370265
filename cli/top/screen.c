/* The whole terminal, borrowed and given back however we end. */
#include "cli/top/screen.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/buffer.h"
#include "base/cleanup.h"

/* Switches to the alternate screen and hides the cursor. It also turns wrapping off, in case
 * characters are wider than we count. */
#define ENTER "\033[?1049h\033[?25l\033[?7l"
#define LEAVE "\033[m\033[?7h\033[?25h\033[?1049l"

#define USUAL_ROWS     24
#define USUAL_COLUMNS  80
#define ESCAPE_WAIT_MS 30

static atomic_bool suspend_wanted, redraw_wanted;

static void on_signal(int signal)
{
    *(signal == SIGTSTP ? &suspend_wanted : &redraw_wanted) = true;
}

static void put(int terminal, const char *text)
{
    for (size_t left = strlen(text); left;) {
        ssize_t written = write(terminal, text, left);
        if (written < 0 && errno != EINTR)
            return;
        text += MAX_OF(written, 0);
        left -= (size_t)MAX_OF(written, 0);
    }
}

static void restore(const struct screen *screen)
{
    /* If top was killed, the shell may already have set modes of its own, which must stay. */
    struct termios now;
    if (tcgetattr(screen->terminal, &now) == 0 && now.c_lflag == screen->ours.c_lflag &&
        now.c_cc[VINTR] == screen->ours.c_cc[VINTR])
        tcsetattr(screen->terminal, TCSANOW, &screen->original);
    put(screen->terminal, LEAVE);
}

/* Each byte on the socket says whether the screen is ours. */
static _Noreturn void guard(const struct screen *screen, int socket)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    setpgid(0, 0); /* out of reach of a SIGKILL for the whole job */
    char entered = 0;
    while (read(socket, &entered, 1) > 0)
        continue;
    if (entered)
        restore(screen);
    _exit(0);
}

static void tell_guardian(struct screen *screen, bool entered)
{
    screen->entered = entered;
    send(screen->guardian_socket, &(char){(char)entered}, 1, MSG_NOSIGNAL);
}

bool screen_is_available(void)
{
    const char *kind = getenv("TERM");
    return !(kind && strcmp(kind, "dumb") == 0) && tcgetpgrp(STDOUT_FILENO) == getpgrp();
}

struct error *screen_init(struct screen *screen)
{
    *screen = (struct screen){.terminal = open("/dev/tty", O_RDWR | O_CLOEXEC)};
    int sockets[2];
    if (screen->terminal < 0 || tcgetattr(screen->terminal, &screen->original) != 0 ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0)
        return error_hint(error_from_errno(errno, "cannot take the terminal"), "try --batch");
    screen->ours = screen->original;
    screen->ours.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
    screen->ours.c_cc[VINTR] = screen->ours.c_cc[VQUIT] = _POSIX_VDISABLE;
    screen->ours.c_cc[VMIN] = 1;
    screen->ours.c_cc[VTIME] = 0;

    screen->guardian_socket = sockets[0];
    screen->guardian = fork();
    if (screen->guardian == 0) {
        close(sockets[0]);
        guard(screen, sockets[1]);
    }
    close(sockets[1]);
    return screen->guardian > 0 ? NULL : error_from_errno(errno, "cannot start a process");
}

void screen_deinit(struct screen *screen)
{
    if (screen->guardian <= 0)
        return;
    screen_leave(screen);
    shutdown(screen->guardian_socket, SHUT_WR);
    waitpid(screen->guardian, NULL, 0);
    close(screen->guardian_socket);
    close(screen->terminal);
}

void screen_enter(struct screen *screen)
{
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    sigaction(SIGTSTP, &action, NULL);
    sigaction(SIGWINCH, &action, NULL);
    /* In a background job this call raises SIGTTOU, so we stop before drawing over the shell. */
    tcdrain(screen->terminal);
    tell_guardian(screen, true);
    tcsetattr(screen->terminal, TCSANOW, &screen->ours);
    put(screen->terminal, ENTER);
}

void screen_leave(struct screen *screen)
{
    if (!screen->entered)
        return;
    restore(screen);
    tell_guardian(screen, false);
    signal(SIGTSTP, SIG_DFL);
}

static struct winsize screen_size(const struct screen *screen)
{
    struct winsize size = {0};
    ioctl(screen->terminal, TIOCGWINSZ, &size);
    return size.ws_row && size.ws_col
               ? size
               : (struct winsize){.ws_row = USUAL_ROWS, .ws_col = USUAL_COLUMNS};
}

size_t screen_rows(const struct screen *screen)
{
    return screen_size(screen).ws_row;
}

/* Draws the first line of `text`, whose only escapes are colours, and returns the next. */
static const char *draw_line(struct buffer *frame, unsigned row, unsigned columns, const char *text)
{
    const char *end = strchrnul(text, '\n'), *cut = end;
    unsigned seen = 0;
    for (const char *at = text; at < end; at++) {
        if (*at == '\033')
            at = strchrnul(at, 'm');
        else if ((*at & 0xc0) != 0x80 && ++seen == columns)
            cut = at;
    }
    bool fits = seen <= columns;
    buffer_format(frame, "\033[%uH\033[K%.*s%s", row, (int)((fits ? end : cut) - text), text,
                  fits ? "" : "…\033[m");
    return end + (*end == '\n');
}

void screen_draw(const struct screen *screen, const char *text, const char *footer)
{
    AUTO_BUFFER struct buffer frame = {0};
    struct winsize size = screen_size(screen);
    for (unsigned row = 1; row < size.ws_row; row++)
        text = draw_line(&frame, row, size.ws_col, text);
    draw_line(&frame, size.ws_row, size.ws_col, footer);
    put(screen->terminal, buffer_text(&frame));
}

static int read_byte(const struct screen *screen, int timeout_ms)
{
    struct pollfd keys = {screen->terminal, POLLIN, 0};
    unsigned char byte;
    if (poll(&keys, 1, timeout_ms) <= 0)
        return SCREEN_NOTHING;
    return read(screen->terminal, &byte, 1) == 1 ? byte : SCREEN_HUNG_UP;
}

/* What follows an escape at once is the rest of a key, such as "[A" or "[5~". */
static int read_special_key(const struct screen *screen)
{
    static const struct {
        int last, number, key;
    } keys[] = {
        {'A', 0, SCREEN_UP},        {'B', 0, SCREEN_DOWN}, {'C', 0, SCREEN_RIGHT},
        {'D', 0, SCREEN_LEFT},      {'H', 0, SCREEN_HOME}, {'F', 0, SCREEN_END},
        {'~', 1, SCREEN_HOME},      {'~', 4, SCREEN_END},  {'~', 5, SCREEN_PAGE_UP},
        {'~', 6, SCREEN_PAGE_DOWN},
    };
    int byte = read_byte(screen, ESCAPE_WAIT_MS), number = 0;
    if (byte != '[' && byte != 'O')
        return byte == SCREEN_NOTHING ? SCREEN_ESCAPE : byte;
    while ((byte = read_byte(screen, ESCAPE_WAIT_MS)) >= '0' && byte <= ';')
        number = (number * 10 + byte - '0') % 1000;
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (keys[i].last == byte && keys[i].number == number)
            return keys[i].key;
    return SCREEN_NOTHING;
}

int screen_wait(struct screen *screen, int timeout_ms)
{
    int key = read_byte(screen, timeout_ms);
    if (key != SCREEN_NOTHING)
        return key == SCREEN_ESCAPE ? read_special_key(screen) : key;
    if (atomic_exchange(&suspend_wanted, false)) {
        screen_leave(screen);
        raise(SIGTSTP);
        screen_enter(screen);
        return SCREEN_REDRAW;
    }
    return atomic_exchange(&redraw_wanted, false) ? SCREEN_REDRAW : SCREEN_NOTHING;
}
