/* A ring survives other writers, and programs that cut or remove its file. */
#include <errno.h>
#include <signal.h>
#include <sys/wait.h>

#include "tests/formats/ring/sample_source.h"
#include "tests/support/shell.h"

static void record(const char *path, uint64_t count)
{
    struct ring_writer *writer = open_ring(path, 0);
    add_samples(writer, 0, count);
    assert_ok(ring_writer_close(writer, NULL));
}

static struct profile_source source_of(const char *path)
{
    AUTO_BUFFER struct buffer bytes = load_file(path);
    return read_and_verify(bytes.data, bytes.size).source;
}

Test(keeping, a_ring_that_is_being_written_is_refused_to_another_writer)
{
    struct ring_writer *first = open_ring("ring", 0), *second;
    add_samples(first, 0, 10);
    struct error *error = ring_writer_open(&(struct ring_options){.path = "ring"}, &second);
    cr_assert(error && error->errnum == EWOULDBLOCK);
    error_free(error);
    cr_assert_str_eq(shell_ok("ls -A"), "ring\n");

    /* This child has the descriptor, and outlives the recording. */
    pid_t child = fork();
    if (child == 0)
        _exit(pause());
    assert_ok(ring_writer_close(first, NULL));
    record("ring", 20);
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
    cr_assert_eq(source_of("ring.old").samples, 10);
}

Test(keeping, recordings_with_no_samples_displace_none_that_has_some)
{
    record("ring", 1);
    record("ring", 2);
    for (int i = 0; i < 4; i++) {
        struct ring_writer *writer = open_ring("ring", 0);
        ring_writer_keep(writer);
        if (i % 2)
            ring_writer_abandon(writer); /* as if it were killed */
        else
            assert_ok(ring_writer_close(writer, NULL));
        cr_assert_str_eq(shell_ok("ls -A"), "ring\nring.old\nring.old.old\n");
        cr_assert_eq(source_of("ring.old").samples, 2);
        cr_assert_eq(source_of("ring.old.old").samples, 1);
    }
    record("ring", 3);
    cr_assert_eq(source_of("ring.old").samples, 2);
    record("ring", 4);
    cr_assert_str_eq(shell_ok("ls -A"), "ring\nring.old\n");
    cr_assert_eq(source_of("ring.old").samples, 3);
}

Test(keeping, every_sample_is_saved_whatever_happens_to_the_file)
{
    static const char *const cases[][2] = {
        {"rm ring", "ring"},
        {": >ring", "ring"},
        {"truncate -s 20 ring", "ring"},
        {"truncate -s -100 ring", "ring"},
        {"mv ring moved", "moved"},
        {"echo mine >ring", "ring.saved-1"},
        {"echo mine >new; mv new ring", "ring.saved-1"},
    };
    for (size_t i = 0; i < 2 * COUNT_OF(cases); i++) {
        struct ring_writer *writer = open_ring("ring", 0);
        add_samples(writer, 0, 2500);
        shell_ok("%s", cases[i / 2][0]);
        add_samples(writer, 2500, i % 2 * 10);
        assert_ok(ring_writer_close(writer, NULL));
        struct profile_source source = source_of(cases[i / 2][1]);
        cr_assert_eq(source.samples, 2500 + i % 2 * 10, "after %s", cases[i / 2][0]);
        cr_assert(source.closed_cleanly && !source.damaged_blocks);
        if (strstr(cases[i / 2][0], "mine"))
            cr_assert_str_eq(shell_ok("cat ring"), "mine\n");
        shell_ok("rm -f ring* moved");
    }
}

Test(keeping, what_a_cut_destroys_is_counted)
{
    struct ring_writer *writer = open_ring("ring", 256 * 1024);
    uint64_t stored = 0;
    for (; !ring_writer_statistics(writer).overwritten; stored += 1000)
        add_samples(writer, stored, 1000);
    shell_ok(": >ring");
    struct ring_statistics statistics;
    assert_ok(ring_writer_close(writer, &statistics));
    struct profile_source source = source_of("ring");
    cr_assert(source.samples && source.damaged_samples);
    cr_assert_eq(source.samples, statistics.samples - statistics.overwritten);
    cr_assert_eq(source.samples + source.damaged_samples + source.overwritten, stored);
}
