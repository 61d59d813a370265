/* The compiling thread and its two queues. */
#include "sampler/bpf/compiler.h"

#include <errno.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/thread.h"
#include "base/vec.h"

struct table_compiler {
    pthread_t thread;
    int event_fd;
    size_t max_words;

    pthread_mutex_t lock; /* for all that follows */
    pthread_cond_t changed;
    VEC(struct unwind_module) waiting;
    VEC(struct compiled_module) done;
    bool stopping;
};

static size_t cfi_bytes(const struct unwind_module *module)
{
    return module->eh_frame.size + module->debug_frame.size;
}

/* False when it is time to stop. */
static bool wait_for_module(struct table_compiler *compiler, struct unwind_module *module)
{
    pthread_mutex_lock(&compiler->lock);
    while (!compiler->waiting.count && !compiler->stopping)
        pthread_cond_wait(&compiler->changed, &compiler->lock);
    bool found = !compiler->stopping;
    if (found) {
        struct unwind_module *smallest = compiler->waiting.items;
        VEC_FOREACH(candidate, &compiler->waiting) {
            if (cfi_bytes(candidate) < cfi_bytes(smallest))
                smallest = candidate;
        }
        *module = *smallest;
        *smallest = compiler->waiting.items[--compiler->waiting.count];
    }
    pthread_mutex_unlock(&compiler->lock);
    return found;
}

static void *compile_modules(void *argument)
{
    struct table_compiler *compiler = argument;
    for (struct unwind_module module; wait_for_module(compiler, &module);) {
        struct compiled_module result = {.key = module.cache_key};
        if (!unwind_table_build(&result.table, &module, compiler->max_words))
            result.table = (struct unwind_table){0};
        unwind_table_free_source(&module);

        pthread_mutex_lock(&compiler->lock);
        VEC_PUSH(&compiler->done, result);
        eventfd_write(compiler->event_fd, 1);
        pthread_mutex_unlock(&compiler->lock);
    }
    return NULL;
}

struct error *table_compiler_new(size_t max_words, struct table_compiler **result)
{
    struct table_compiler *compiler = ALLOC(struct table_compiler);
    *compiler = (struct table_compiler){
        .event_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
        .max_words = max_words,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
    };
    struct error *error = compiler->event_fd < 0
                              ? error_from_errno(errno, "cannot make an eventfd")
                              : thread_start(&compiler->thread, compile_modules, compiler);
    if (!error) {
        *result = compiler;
        return NULL;
    }
    cleanup_close(&compiler->event_fd);
    free(compiler);
    return error_wrap(error, "cannot compile unwinding rules");
}

int table_compiler_fd(const struct table_compiler *compiler)
{
    return compiler->event_fd;
}

void table_compiler_submit(struct table_compiler *compiler, const struct unwind_module *module)
{
    struct unwind_module copy;
    unwind_table_copy_source(&copy, module);
    pthread_mutex_lock(&compiler->lock);
    VEC_PUSH(&compiler->waiting, copy);
    pthread_mutex_unlock(&compiler->lock);
    pthread_cond_signal(&compiler->changed);
}

bool table_compiler_take(struct table_compiler *compiler, struct compiled_module *result)
{
    pthread_mutex_lock(&compiler->lock);
    bool found = compiler->done.count;
    if (found) {
        *result = compiler->done.items[--compiler->done.count];
        eventfd_t ignored;
        if (!compiler->done.count)
            eventfd_read(compiler->event_fd, &ignored);
    }
    pthread_mutex_unlock(&compiler->lock);
    return found;
}

void table_compiler_free(struct table_compiler *compiler)
{
    if (!compiler)
        return;
    pthread_mutex_lock(&compiler->lock);
    compiler->stopping = true;
    pthread_mutex_unlock(&compiler->lock);
    pthread_cond_signal(&compiler->changed);
    pthread_join(compiler->thread, NULL);

    VEC_FOREACH(module, &compiler->waiting)
        unwind_table_free_source(module);
    VEC_FOREACH(result, &compiler->done)
        free(result->table.words);
    VEC_FREE(&compiler->waiting);
    VEC_FREE(&compiler->done);
    close(compiler->event_fd);
    free(compiler);
}
