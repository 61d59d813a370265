/* The whole terminal, borrowed and given back however we end.
 *
 * No handler runs after SIGKILL, so a small guardian process waits for our end and puts the
 * terminal right if we did not. That covers crashes too. */
#ifndef CLI_TOP_SCREEN_H
#define CLI_TOP_SCREEN_H

#include <sys/types.h>
#include <termios.h>

#include "base/error.h"

enum screen_input {
    SCREEN_NOTHING = -1,
    SCREEN_REDRAW = -2, /* the size changed, or we were stopped and continued */
    SCREEN_HUNG_UP = -3,
    SCREEN_ESCAPE = '\033',
    SCREEN_UP = 256,
    SCREEN_DOWN,
    SCREEN_RIGHT,
    SCREEN_LEFT,
    SCREEN_PAGE_UP,
    SCREEN_PAGE_DOWN,
    SCREEN_HOME,
    SCREEN_END,
};

/* There is one at a time, on standard output. */
struct screen {
    int terminal, guardian_socket;
    pid_t guardian;
    struct termios original, ours;
    bool entered;
};

/* Whether standard output is a terminal that we may take. */
bool screen_is_available(void);

/* Forks, so call it before any thread is started. */
struct error *screen_init(struct screen *screen) MUST_USE;
void screen_deinit(struct screen *screen);

void screen_enter(struct screen *screen);
void screen_leave(struct screen *screen);

size_t screen_rows(const struct screen *screen);

/* Shows the lines of `text` that fit, and `footer` on the last row. */
void screen_draw(const struct screen *screen, const char *text, const char *footer);

/* A key, or an enum screen_input. Ctrl-C is a key like any other; Ctrl-Z is dealt with here. */
int screen_wait(struct screen *screen, int timeout_ms);

#endif
