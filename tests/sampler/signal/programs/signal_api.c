/* Uses libmicroshot as a program would. It is both C and C++. Usage: signal_api SCENARIO */
#include <errno.h>
#include <sys/wait.h>
#include <unistd.h>

#include <microshot.h>

#include "tests/sampler/signal/programs/work.h"

BURNER(before_start)
BURNER(first_part)
BURNER(while_paused)
BURNER(second_part)
BURNER(after_stop)
BURNER(in_older_thread)
BURNER(in_newer_thread)
BURNER(in_child)

static struct mshot_options options_for(const char *path)
{
    struct mshot_options options;
    memset(&options, 0, sizeof(options));
    options.size = sizeof(options);
    options.path = path;
    return options;
}

static void start(const char *path)
{
    struct mshot_options options = options_for(path);
    CHECK(mshot_start(&options) == 0);
}

static void annotate(void)
{
    first_part(40);
    mshot_pause();
    mshot_mark("a <pause>");
    while_paused(20);
    mshot_resume();
    CHECK(mshot_snapshot("snapshot.mshot") == 0);
    second_part(40);
}

static void long_pause(void)
{
    start("profile.mshot");
    mshot_pause();
    while_paused(200);
    mshot_resume();
    first_part(40);
    CHECK(mshot_stop() == 0);
}

static void *newer_thread(void *unused)
{
    in_newer_thread(40);
    return unused;
}

static void whole_cycle(void)
{
    before_start(10);
    CHECK(mshot_start(NULL) == 0);
    annotate();
    in_thread(newer_thread, 0);
    CHECK(mshot_stop() == 0);
    after_stop(10);
}

static pthread_barrier_t turn;

static void *older_thread(void *unused)
{
    for (int i = 0; i < 2; i++) {
        pthread_barrier_wait(&turn);
        in_older_thread(40);
        pthread_barrier_wait(&turn);
    }
    return unused;
}

static void twice(void)
{
    pthread_t thread;
    pthread_barrier_init(&turn, NULL, 2);
    pthread_create(&thread, NULL, older_thread, NULL);
    for (int i = 0; i < 2; i++) {
        start(i ? "second.mshot" : "first.mshot");
        pthread_barrier_wait(&turn);
        (i ? second_part : first_part)(40);
        pthread_barrier_wait(&turn);
        CHECK(mshot_stop() == 0);
    }
    pthread_join(thread, NULL);
}

static void forks(void)
{
    start(arguments[0]);
    CHECK(chdir("/") == 0);
    if (!fork()) {
        in_child(40);
        exit(0);
    }
    wait(NULL);
    first_part(40);
}

static void timers(void)
{
    struct mshot_options options = options_for(NULL);
    options.flags = MSHOT_TIMERS_ONLY | MSHOT_START_PAUSED;
    CHECK(mshot_start(&options) == 0);
    while_paused(30);
    mshot_resume();
    first_part(100);
}

static void say(int result)
{
    printf("%s: %s\n", strerrorname_np(-result), mshot_last_error());
}

static void mistakes(void)
{
    errno = EDOM;
    mshot_mark("nobody listens");
    say(mshot_stop());
    say(mshot_snapshot("x"));
    struct mshot_options options = options_for("no/such/folder/x");
    say(mshot_start(&options));
    options = options_for(NULL);
    options.event = "cpu-clok";
    say(mshot_start(&options));
    options.size = 0;
    say(mshot_start(&options));
    start(NULL);
    say(mshot_start(NULL));
    CHECK(errno == EDOM);
    first_part(20);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        SCENARIO(whole_cycle), SCENARIO(annotate), SCENARIO(twice),      SCENARIO(forks),
        SCENARIO(timers),      SCENARIO(mistakes), SCENARIO(long_pause), {NULL, NULL},
    };
    return run_scenario(scenarios, argc, argv);
}
