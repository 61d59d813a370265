/* Kills a recording at random moments, and reads what is left. Prints how many recordings opened
 * undamaged, and the longest time in milliseconds that one of them lacks. The command prints the
 * time of day in nanoseconds whenever it has worked, so that its own waiting is not held against
 * the recording.
 * Usage: signal_kills COUNT RECORDING COMMAND... */
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "base/units.h"
#include "formats/ring/reader.h"
#include "tests/support/random.h"

#define LATEST_KILL_US 400000

struct work {
    uint64_t first_ns, last_ns;
};

static struct work read_work(int fd)
{
    struct work work = {0};
    AUTO_FCLOSE FILE *times = fdopen(fd, "r");
    for (char line[32]; fgets(line, sizeof(line), times);) {
        work.last_ns = strtoull(line, NULL, 10);
        work.first_ns = work.first_ns ? work.first_ns : work.last_ns;
    }
    return work;
}

/* Sends SIGKILL to every process of the command, that long after its recording has appeared. */
static struct work run_and_kill(char **command, const char *path, uint64_t delay_us)
{
    unlink(path);
    int output[2];
    if (pipe2(output, O_CLOEXEC) != 0)
        abort();
    pid_t child = fork();
    if (!child) {
        setpgid(0, 0);
        dup2(output[1], STDOUT_FILENO);
        _exit(execvp(command[0], command));
    }
    setpgid(child, child);
    close(output[1]);
    while (access(path, F_OK) != 0 && waitpid(child, NULL, WNOHANG) == 0)
        usleep(1000);
    usleep(delay_us);
    kill(-child, SIGKILL);
    waitpid(child, NULL, 0);
    return read_work(output[0]);
}

static struct error *measure_lack(const char *path, struct work work, uint64_t *lack_ns)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY);
    AUTO_BUFFER struct buffer bytes = {0};
    TRY(ring_read_fd(fd, path, &bytes));
    CLEANUP(ring_scan_deinit) struct ring_scan scan = {0};
    TRY(ring_scan_init(&scan, bytes.data, bytes.size));
    AUTO_PROFILE struct profile profile;
    profile_init(&profile);
    TRY(ring_read(&profile, &scan, &(struct ring_read_options){.name = path}));
    const struct profile_source *source = &profile.sources.items[0];
    if (source->damaged_samples || !source->run.start_unix_ns)
        return error_new("%s is damaged", path);
    uint64_t last_ns = work.first_ns;
    VEC_FOREACH(sample, &profile.samples)
        last_ns = MAX_OF(last_ns, source->run.start_unix_ns + sample->time_ns);
    *lack_ns = work.last_ns - MIN_OF(last_ns, work.last_ns);
    return NULL;
}

int main(int argc, char **argv)
{
    if (argc < 4)
        return 2;
    uint64_t seed = hash_u64(getpid()), longest_ns = 0;
    unsigned opened = 0;
    for (int left = atoi(argv[1]); left > 0; left--) {
        struct work work = run_and_kill(argv + 3, argv[2], random_below(&seed, LATEST_KILL_US));
        uint64_t lack_ns = 0;
        struct error *error = measure_lack(argv[2], work, &lack_ns);
        if (error)
            fprintf(stderr, "signal_kills: %s\n", error->message);
        opened += !error;
        error_free(error);
        longest_ns = MAX_OF(longest_ns, lack_ns);
    }
    printf("%u %.0f\n", opened, (double)longest_ns / NS_PER_MS);
    return 0;
}
