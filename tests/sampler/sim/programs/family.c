/* Does equal work in a thread, in the child of a fork, after an exec, and in each library that its
 * arguments name. With LIBRARY defined, it is such a library. */
#include <dlfcn.h>
#include <pthread.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define WORKER(name)                                                                               \
    __attribute__((noinline)) void *name(void *unused)                                             \
    {                                                                                              \
        for (volatile int i = 0; i < 200000; i++)                                                  \
            continue;                                                                              \
        return unused;                                                                             \
    }

#ifdef LIBRARY
WORKER(LIBRARY)
void *(*const entry)(void *) = LIBRARY;
#else
WORKER(in_thread)
WORKER(in_child)
WORKER(after_exec)

static void *name_and_work(void *unused)
{
    pthread_setname_np(pthread_self(), "helper");
    return in_thread(unused);
}

int main(int count, char **words)
{
    if (strcmp(words[0], "second life") == 0)
        return after_exec(NULL) != NULL;
    pthread_t thread;
    pthread_create(&thread, NULL, name_and_work, NULL);
    pthread_join(thread, NULL);
    for (int i = 1; i < count; i++) {
        void *library = dlopen(words[i], RTLD_NOW);
        (*(void *(**)(void *))dlsym(library, "entry"))(NULL);
        dlclose(library);
    }
    if (fork() == 0) {
        in_child(NULL);
        return execl(words[0], "second life", NULL);
    }
    int status;
    wait(&status);
    return status != 0;
}
#endif
