/* Four clerks sell tickets, and take seconds over it while the CPUs are idle. docs/waiting.md finds
 * out why. Build it with: cc -O2 -g -pthread tickets.c -o tickets */
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#define FUNCTION __attribute__((noinline))

static pthread_mutex_t seats_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t journal_lock = PTHREAD_MUTEX_INITIALIZER;
static long seats_sold, journal_pages;

FUNCTION static void take_seat(void)
{
    pthread_mutex_lock(&seats_lock);
    seats_sold++;
    pthread_mutex_unlock(&seats_lock);
}

FUNCTION static void write_journal(void)
{
    pthread_mutex_lock(&journal_lock);
    usleep(25000); /* A slow disk. */
    journal_pages++;
    pthread_mutex_unlock(&journal_lock);
}

static void *clerk(void *unused)
{
    pthread_setname_np(pthread_self(), "clerk");
    for (int ticket = 1; ticket <= 2000000; ticket++) {
        take_seat();
        if (ticket % 100000 == 0)
            write_journal();
    }
    return unused;
}

static void *spare(void *unused)
{
    pthread_setname_np(pthread_self(), "spare");
    pause();
    return unused;
}

int main(void)
{
    pthread_t clerks[4], other;
    for (int i = 0; i < 8; i++)
        pthread_create(&other, NULL, spare, NULL);
    for (int i = 0; i < 4; i++)
        pthread_create(&clerks[i], NULL, clerk, NULL);
    for (int i = 0; i < 4; i++)
        pthread_join(clerks[i], NULL);
    printf("%ld seats, %ld pages\n", seats_sold, journal_pages);
    return 0;
}
