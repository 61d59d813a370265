/* Runs one plugin, then another at the same address. It stops its parent, the recorder, during the
 * change, so that the kernel is certain to have the rules of the first. Built with -DWORK=NAME, it
 * is a plugin. */
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#ifdef WORK
void WORK(void)
{
#if defined CLAIMS_TO_BE_ROOT && defined __x86_64__
    __asm__ volatile(".cfi_undefined rip");
#elif defined CLAIMS_TO_BE_ROOT
    __asm__ volatile(".cfi_undefined x30");
#endif
    for (volatile int i = 0; i < 100000; i++) {
    }
}
#else
typedef void work(void);

__attribute__((noinline)) static void run(work *function, int milliseconds)
{
    for (clock_t end = clock() + milliseconds * (CLOCKS_PER_SEC / 1000); clock() < end;)
        function();
}

int main(void)
{
    void *plugin = dlopen("./first.so", RTLD_NOW);
    work *first = (work *)dlsym(plugin, "work_1");
    run(first, 300);

    kill(getppid(), SIGSTOP);
    usleep(50000);
    dlclose(plugin);
    work *second = (work *)dlsym(dlopen("./second.so", RTLD_NOW), "work_2");
    run(second, 50);
    kill(getppid(), SIGCONT);
    run(second, 300);
    puts(first == second ? "same address" : "another address");
}
#endif
