/* Threads that allocate, load libraries, throw, take backtraces, jump and fork, all at once. It
 * prints a sum of their results. Usage: signal_torture PLUGIN ROUNDS */
#include <csetjmp>
#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <stdexcept>
#include <string>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <vector>

#include "tests/sampler/signal/programs/work.h"

static const char *plugin;

static unsigned long allocate(unsigned long value)
{
    std::vector<std::string> texts;
    for (unsigned i = 0; i < 300; i++)
        texts.emplace_back((value + i * 7919) % 3000 + 1, static_cast<char>('a' + i % 26));
    for (const std::string &text : texts)
        value = value * 31 + text.size() + text.back();
    return value;
}

static unsigned long load(unsigned long value)
{
    void *library = dlopen(plugin, RTLD_NOW);
    CHECK(library);
    value = reinterpret_cast<unsigned long (*)(unsigned long)>(dlsym(library, "plugin_mix"))(value);
    dlclose(library);
    return value;
}

KEEP static void throw_from(unsigned depth, unsigned long value)
{
    std::string destroyed_on_the_way(40, 'x');
    if (!depth)
        throw std::runtime_error(std::to_string(value));
    throw_from(depth - 1, value + depth);
    STAY();
}

static unsigned long throw_and_catch(unsigned long value)
{
    for (unsigned depth = 0; depth < 10; depth++) {
        try {
            throw_from(depth, value);
        } catch (const std::runtime_error &error) {
            value = std::stoul(error.what()) * 3;
        }
    }
    return value;
}

static unsigned long trace(unsigned long value)
{
    void *frames[64];
    for (int i = 0; i < 30; i++)
        value += backtrace(frames, 64) +
                 dl_iterate_phdr([](dl_phdr_info *, size_t, void *) { return 0; }, nullptr);
    return value;
}

static unsigned long jump(unsigned long value)
{
    sigjmp_buf back;
    volatile unsigned long sum = value;
    for (volatile int i = 0; i < 100; i = i + 1)
        if (!sigsetjmp(back, i % 2)) {
            count_to(1000);
            sum = sum * 5 + i;
            siglongjmp(back, 1);
        }
    return sum;
}

static unsigned long start_thread(unsigned long value)
{
    std::thread([&value] { value = jump(value); }).join();
    return value;
}

static unsigned long fork_child(unsigned long value)
{
    if (value % 4)
        return value + 1;
    pid_t child = fork();
    if (!child)
        _exit(static_cast<int>(jump(value) % 100));
    int status;
    CHECK(waitpid(child, &status, 0) == child && WIFEXITED(status));
    return value + 1 + WEXITSTATUS(status);
}

int main(int argc, char **argv)
{
    CHECK(argc == 3);
    plugin = argv[1];
    unsigned long (*const tasks[])(unsigned long) = {
        allocate, load, load, trace, jump, throw_and_catch, start_thread, fork_child};
    std::vector<unsigned long> results(std::size(tasks));
    std::vector<std::thread> threads;
    for (size_t i = 0; i < results.size(); i++)
        threads.emplace_back([&, i] {
            for (int round = atoi(argv[2]); round; round--)
                results[i] = tasks[i](results[i] + round);
        });
    unsigned long sum = 0;
    for (size_t i = 0; i < results.size(); i++) {
        threads[i].join();
        sum = sum * 1000003 + results[i];
    }
    printf("%lu\n", sum);
}
