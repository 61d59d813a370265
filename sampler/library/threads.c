/* Brings the threads of the process into the recording, and takes them out. */
#include "sampler/library/threads.h"

#include <dirent.h>
#include <dlfcn.h>
#include <fcntl.h>

#include "base/map.h"
#include "kernel-shim/linux/signal/altstack.h"
#include "kernel-shim/linux/signal/masks.h"
#include "sampler/library/handler/crash.h"
#include "sampler/library/handler/process.h"
#include "sampler/library/late_start.h"
#include "sampler/live/procfs.h"

/* A thread that has run for less would hardly have had a sample. */
#define NOTICEABLE_CPU_NS (10 * NS_PER_MS)

/* What a thread may still use after its last destructor. */
#define ENDING_CPU_NS NS_PER_MS

/* In a static program nothing comes after us, and libc has it under this name too. */
extern thread_creator __pthread_create __attribute__((weak));

static pthread_key_t ending_key;
static void (*last_end_hook)(void);
static unsigned births;         /* threads that exist and whose tid is not noted yet */
static uint64_t ended_cpu_ns;   /* of threads that we knew, or that ended before we began */
static bool first_thread_ended; /* it stays in /proc until the last one ends */

thread_creator *threads_real_creator(void)
{
    static thread_creator *creator;
    if (!creator)
        creator = __pthread_create;
    if (!creator)
        creator = dlsym(RTLD_NEXT, "pthread_create");
    /* As another library's dependency, we may come after libc. */
    if (!creator)
        creator = dlsym(RTLD_DEFAULT, "pthread_create");
    return creator;
}

static bool any_thread_is_left(void)
{
    struct sampled_thread *thread = thread_first();
    while (thread && !__atomic_load_n(&thread->is_taken, __ATOMIC_SEQ_CST))
        thread = thread->next;
    return thread;
}

static void end_thread(void *round)
{
    /* A key that is set again gets another round, after the program's own destructors. */
    if (round == &ending_key && pthread_setspecific(ending_key, &last_end_hook) == 0)
        return;
    first_thread_ended |= gettid() == getpid();
    struct sampled_thread *thread = this_thread ? this_thread : thread_find(gettid());
    if (!thread || thread->tid != gettid())
        return;
    crash_settle();
    thread_disarm(thread);
    __atomic_fetch_add(&ended_cpu_ns, system_thread_cpu_ns(thread->tid) + ENDING_CPU_NS,
                       __ATOMIC_SEQ_CST);
    signal_bits mask = system_change_mask(SIG_BLOCK, ALL_SIGNALS);
    this_thread = NULL;
    if (altstack_take_back())
        thread_release(thread);
    system_change_mask(SIG_SETMASK, mask);
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    if (first_thread_ended && !any_thread_is_left())
        last_end_hook();
}

static void watch_for_end(void)
{
    pthread_setspecific(ending_key, &ending_key);
}

void threads_prepare(void (*on_last_end)(void))
{
    uint64_t own_ns = system_thread_cpu_ns(gettid());
    ended_cpu_ns = MAX_OF(system_clock_ns(CLOCK_PROCESS_CPUTIME_ID), own_ns) - own_ns;
    last_end_hook = on_last_end;
    pthread_key_create(&ending_key, end_thread);
    watch_for_end();
}

/* Kept apart, so that its caller can end in a jump and leave no frame of ours on the stack. */
__attribute__((noinline)) static void settle_in(struct sampled_thread *thread)
{
    KEEP_ERRNO;
    thread_attach(thread, thread->birth.stack_bytes, NULL);
    watch_for_end();
    while (!__atomic_load_n(&thread->birth.is_armed, __ATOMIC_ACQUIRE))
        system_wait(&thread->birth.is_armed, false, NS_PER_SECOND);
    masks_adopt(thread->birth.hidden_signals);
}

static void *begin_thread(void *argument)
{
    struct sampled_thread *thread = argument;
    settle_in(thread);
    return thread->birth.routine(thread->birth.argument);
}

static size_t stack_bytes_of(const pthread_attr_t *attributes)
{
    pthread_attr_t defaults;
    size_t size = 0;
    pthread_attr_init(&defaults);
    pthread_attr_getstacksize(attributes ? attributes : &defaults, &size);
    pthread_attr_destroy(&defaults);
    return size;
}

static signal_bits inherited_hidden_signals(const pthread_attr_t *attributes)
{
    sigset_t own;
    return attributes && pthread_attr_getsigmask_np(attributes, &own) == 0 ? 0 : masks_hidden();
}

/* The creator arms the new thread, which waits for that. Arming opens a descriptor for a moment,
 * and the creator would otherwise race with it when it goes on to open or close its own. */
int threads_create(pthread_t *id, const pthread_attr_t *attributes, void *(*routine)(void *),
                   void *argument)
{
    KEEP_ERRNO;
    late_start_end();
    size_t stack_bytes = stack_bytes_of(attributes);
    struct sampled_thread *thread = process_is_ours() ? thread_take(0, stack_bytes) : NULL;
    if (!thread)
        return threads_real_creator()(id, attributes, routine, argument);
    thread->birth = (struct thread_birth){routine, argument, stack_bytes,
                                          inherited_hidden_signals(attributes), false};
    __atomic_fetch_add(&births, 1, __ATOMIC_SEQ_CST);
    int failure = threads_real_creator()(id, attributes, begin_thread, thread);
    clockid_t clock;
    if (!failure && pthread_getcpuclockid(*id, &clock) == 0) {
        thread->tid = system_clock_thread(clock);
        thread_arm(thread);
    }
    __atomic_fetch_sub(&births, 1, __ATOMIC_SEQ_CST);
    if (failure) {
        thread_release(thread);
        return failure;
    }
    __atomic_store_n(&thread->birth.is_armed, true, __ATOMIC_RELEASE);
    system_wake(&thread->birth.is_armed);
    return 0;
}

static void enrol_self(bool may_start_late)
{
    struct sampled_thread *thread = this_thread ? this_thread : thread_find(gettid());
    if (!thread && !(thread = thread_take(gettid(), 0)))
        return;
    if (!this_thread)
        thread_attach(thread, 0, NULL);
    watch_for_end();
    if (may_start_late && late_start_begin())
        return;
    masks_adopt(masks_hidden());
    thread_arm(thread);
}

void threads_enrol_self(void)
{
    enrol_self(false);
}

void threads_enrol_after_exec(void)
{
    enrol_self(true);
}

/* The threads of the process, but for the caller and those that are gone. False if that is
 * unknown, or if one of them may be about to be noted. */
static bool list_other_threads(struct map *tids)
{
    AUTO_VEC pid_list listed = {0};
    struct error *error = procfs_list_threads(getpid(), &listed);
    bool is_complete = !error && !__atomic_load_n(&births, __ATOMIC_SEQ_CST);
    error_free(error);
    pid_t caller = gettid(), ended = first_thread_ended ? getpid() : 0;
    VEC_FOREACH(tid, &listed) {
        if (*tid != caller && *tid != ended)
            map_insert(tids, *tid);
    }
    return is_complete;
}

bool threads_scan(void)
{
    CLEANUP(map_deinit) struct map unknown = {0};
    if (!list_other_threads(&unknown))
        return true;
    bool any_is_left = unknown.count;
    for (struct sampled_thread *thread = thread_first(); thread; thread = thread->next) {
        bool is_listed = map_remove(&unknown, thread->tid);
        if (!thread->is_taken || !thread->was_found)
            continue;
        if (!is_listed && !system_thread_cpu_ns(thread->tid)) {
            thread_disarm(thread);
            thread_release(thread);
        }
    }
    for (struct map_entry *entry = NULL; (entry = map_next(&unknown, entry));) {
        struct sampled_thread *thread = thread_take((pid_t)entry->key, 0);
        if (!thread)
            break;
        thread->was_found = true;
        thread_arm(thread);
    }
    return any_is_left;
}

static bool is_stranger(pid_t tid)
{
    if (first_thread_ended && tid == getpid())
        return false;
    for (struct sampled_thread *thread = thread_first(); thread; thread = thread->next)
        if (thread->tid == tid)
            return false;
    return true;
}

static pid_t tid_in_name(const char *name)
{
    pid_t tid = 0;
    while (*name >= '0' && *name <= '9')
        tid = tid * 10 + (*name++ - '0');
    return tid;
}

/* Returns their CPU time. opendir() would allocate, and the caller may have interrupted malloc. */
static uint64_t count_living_strangers(void)
{
    int folder = syscall(SYS_openat, AT_FDCWD, "/proc/self/task", O_RDONLY | O_CLOEXEC);
    if (folder < 0)
        return 0;
    uint64_t total_ns = 0;
    struct dirent64 room;
    for (long size; (size = syscall(SYS_getdents64, folder, &room, sizeof(room))) > 0;) {
        for (const char *at = (char *)&room; at < (char *)&room + size;) {
            const struct dirent64 *entry = (const void *)at;
            pid_t tid = tid_in_name(entry->d_name);
            uint64_t cpu_ns = tid && is_stranger(tid) ? system_thread_cpu_ns(tid) : 0;
            queue_count(&process_queue()->unsampled_threads, cpu_ns > NOTICEABLE_CPU_NS);
            total_ns += cpu_ns;
            at += entry->d_reclen;
        }
    }
    syscall(SYS_close, folder);
    return total_ns;
}

/* Those that have ended show only as time that no thread explains, and count as one. Other threads
 * run on and end meanwhile; in this order of reading, that can only explain too much. */
void threads_count_strangers(void)
{
    uint64_t used_ns = system_clock_ns(CLOCK_PROCESS_CPUTIME_ID),
             explained_ns = count_living_strangers();
    for (struct sampled_thread *thread = thread_first(); thread; thread = thread->next)
        if (thread->is_taken && thread->tid)
            explained_ns += system_thread_cpu_ns(thread->tid);
    explained_ns += __atomic_load_n(&ended_cpu_ns, __ATOMIC_SEQ_CST);
    queue_count(&process_queue()->unsampled_threads, used_ns > explained_ns + NOTICEABLE_CPU_NS);
}

void threads_arm_all(void)
{
    for (struct sampled_thread *thread = thread_first(); thread; thread = thread->next)
        if (thread->is_taken && thread->tid)
            thread_arm(thread);
}

void threads_disarm_all(void)
{
    for (struct sampled_thread *thread = thread_first(); thread; thread = thread->next)
        thread_disarm(thread);
}

void threads_forget_parent(void)
{
    births = 0;
    ended_cpu_ns = 0;
    first_thread_ended = false;
    late_start_forget_parent();
    thread_forget_parent();
}
