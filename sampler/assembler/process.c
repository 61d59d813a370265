/* The processes and threads of a recording, as they are at the time of the sample in hand. */
#include "sampler/assembler/process.h"

#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/units.h"
#include "sampler/assembler/jit_map.h"

#define EXIT_GRACE_NS (500 * NS_PER_MS)

static void set_name(char name[THREAD_NAME_BYTES], const char *text)
{
    size_t length = MIN_OF(strlen(text), THREAD_NAME_BYTES - 1);
    memmove(name, text, length);
    name[length] = '\0';
}

static void expire(struct process_table *table, struct process *process)
{
    if (table->observer)
        table->observer->code_expired(table->observer, process->pid);
}

static void announce_code(struct process_table *table, const struct process *process)
{
    if (table->observer)
        table->observer->code_added(table->observer, process->pid);
}

static bool ask_name(const struct process *process, pid_t tid, char name[THREAD_NAME_BYTES])
{
    const struct target *target = process->space.modules->target;
    return target->thread_name && target->thread_name(process->pid, tid, name);
}

static void forget_image(struct process_table *table, struct process *process)
{
    expire(table, process);
    address_space_clear(&process->space);
    bool had_names = false;
    if (process->jit)
        error_keep_first(&table->error,
                         jit_map_finish(TAKE(process->jit), table->writer, &had_names));
    if (table->census && process->runtime.runtime && !had_names)
        runtime_census_enter_nameless(table->census, process->runtime, process->pid);
}

static void forget_threads(struct process *process)
{
    for (struct map_entry *entry = NULL; (entry = map_next(&process->threads, entry));)
        free(entry->pointer);
    map_deinit(&process->threads);
}

static void process_free(struct process_table *table, struct process *process)
{
    forget_image(table, process);
    forget_threads(process);
    identity_deinit(&process->identity);
    free(process);
}

/* Replaces an earlier process of that number. */
static struct process *add_process(struct process_table *table, pid_t pid, const char *name)
{
    struct process *process = ALLOC(struct process);
    process->pid = process->space.pid = pid;
    process->space.modules = table->modules;
    set_name(process->name, name);
    struct map_entry *entry = map_insert(&table->processes, (uint64_t)pid);
    if (entry->pointer)
        process_free(table, entry->pointer);
    entry->pointer = process;
    if (table->listener)
        table->listener->met(table->listener, pid);
    return process;
}

static struct thread *add_thread(struct process *process, pid_t tid, const char *name)
{
    struct thread *thread = ALLOC(struct thread);
    thread->ring =
        (struct ring_thread){(uint32_t)process->pid, (uint32_t)tid, thread->name,
                             process->name,          {0},           &process->identity.ring};
    thread->process = process;
    set_name(thread->name, name);
    struct map_entry *entry = map_insert(&process->threads, (uint64_t)tid);
    free(entry->pointer);
    entry->pointer = thread;
    return thread;
}

static struct thread *find_thread(const struct process_table *table, pid_t pid, pid_t tid)
{
    const struct process *process = map_pointer(&table->processes, (uint64_t)pid);
    return process ? map_pointer(&process->threads, (uint64_t)tid) : NULL;
}

static struct thread *load_thread(struct process *process, pid_t tid)
{
    char name[THREAD_NAME_BYTES];
    return add_thread(process, tid, ask_name(process, tid, name) ? name : process->name);
}

/* The process is in the table even after an error. */
static struct error *load_process(struct process_table *table, pid_t pid, struct process **process)
{
    *process = add_process(table, pid, pid == 0 ? "swapper" : "[unknown]");
    ask_name(*process, pid, (*process)->name);
    identity_learn(*process);
    return address_space_load(&(*process)->space, pid, table->with_data);
}

struct error *process_table_load(struct process_table *table, pid_t pid)
{
    AUTO_VEC pid_list tids = {0};
    const struct target *target = table->modules->target;
    TRY(target->list_threads ? target->list_threads(pid, &tids) : NULL);
    struct process *process;
    struct error *error = load_process(table, pid, &process);
    VEC_FOREACH(tid, &tids)
        load_thread(process, *tid);
    return error;
}

void process_table_reload(struct process_table *table, uint64_t time_ns)
{
    for (struct map_entry *entry = NULL; (entry = map_next(&table->processes, entry));) {
        struct process *process = entry->pointer;
        if (process->is_unfollowed || !table->modules->target->list_mappings)
            continue;
        char name[THREAD_NAME_BYTES];
        expire(table, process);
        error_free(address_space_load(&process->space, process->pid, table->with_data));
        for (struct map_entry *at = NULL; (at = map_next(&process->threads, at));) {
            if (ask_name(process, (pid_t)at->key, name))
                process_table_rename(table, process->pid, (pid_t)at->key, name);
            else if (process->pid)
                process_table_exit(table, process->pid, (pid_t)at->key, time_ns);
        }
    }
}

struct thread *process_table_thread(struct process_table *table, pid_t pid, pid_t tid)
{
    struct process *process = map_pointer(&table->processes, (uint64_t)pid);
    if (!process)
        error_free(load_process(table, pid, &process));
    struct thread *thread = map_pointer(&process->threads, (uint64_t)tid);
    return thread ? thread : load_thread(process, tid);
}

struct process *process_table_process(struct process_table *table, pid_t pid)
{
    struct process *process = map_pointer(&table->processes, (uint64_t)pid);
    return process ? process : process_table_thread(table, pid, pid)->process;
}

void process_table_fork(struct process_table *table, pid_t pid, pid_t tid, pid_t parent_pid,
                        pid_t parent_tid)
{
    const struct thread *parent = process_table_thread(table, parent_pid, parent_tid);
    struct process *process = parent->process;
    if (pid != parent_pid) {
        process = add_process(table, pid, parent->name);
        identity_inherit(&process->identity, &parent->process->identity);
        address_space_copy(&process->space, &parent->process->space);
        announce_code(table, process);
    }
    add_thread(process, tid, parent->name);
}

void process_table_exec(struct process_table *table, pid_t pid, const char *name)
{
    /* Whichever thread called exec, it is now the only one, and has the process's number. */
    const struct process *before = map_pointer(&table->processes, (uint64_t)pid);
    uint64_t sampled = before ? before->sampled : 0;
    struct process *process = add_process(table, pid, name);
    process->sampled = sampled;
    process->in_exec = true;
    add_thread(process, pid, name);
    identity_learn(process);
}

/* The ring defines a thread again once either of its names has changed. */
static void rename_thread(struct thread *thread, const char *name)
{
    if (strcmp(thread->name, name) == 0)
        return;
    set_name(thread->name, name);
    thread->ring.slot = (struct ring_slot){0};
}

void process_define_threads_again(struct process *process)
{
    for (struct map_entry *entry = NULL; (entry = map_next(&process->threads, entry));)
        ((struct thread *)entry->pointer)->ring.slot = (struct ring_slot){0};
}

static void rename_process(struct process *process, const char *name)
{
    if (strcmp(process->name, name) == 0)
        return;
    set_name(process->name, name);
    process_define_threads_again(process);
}

void process_table_rename(struct process_table *table, pid_t pid, pid_t tid, const char *name)
{
    struct thread *thread = process_table_thread(table, pid, tid);
    rename_thread(thread, name);
    if (tid == pid)
        rename_process(thread->process, name);
}

struct thread *process_table_named_thread(struct process_table *table, pid_t pid, pid_t tid,
                                          const char *name, const char *process_name)
{
    struct process *process = map_pointer(&table->processes, (uint64_t)pid);
    if (!process) {
        /* The first thread keeps the process in the table while other threads come and go. */
        process = add_process(table, pid, process_name);
        add_thread(process, pid, process_name);
    }
    process->is_unfollowed = true;
    if (strcmp(process->name, process_name) != 0)
        identity_doubt(&process->identity);
    rename_process(process, process_name);
    struct thread *thread = map_pointer(&process->threads, (uint64_t)tid);
    if (!thread)
        thread = add_thread(process, tid, name);
    rename_thread(thread, name);
    thread->was_seen = true;
    thread->exit_ns = 0;
    return thread;
}

void process_table_find_ended(struct process_table *table, uint64_t time_ns)
{
    bool (*is_alive)(pid_t) = table->modules->target->is_alive;
    for (struct map_entry *entry = NULL;
         is_alive && (entry = map_next(&table->processes, entry));) {
        struct process *process = entry->pointer;
        if (!process->is_unfollowed)
            continue;
        for (struct map_entry *at = NULL; (at = map_next(&process->threads, at));) {
            struct thread *thread = at->pointer;
            if (!thread->was_seen && !(is_alive(process->pid) && is_alive((pid_t)at->key)))
                process_table_exit(table, process->pid, (pid_t)at->key, time_ns);
            thread->was_seen = false;
        }
    }
}

static struct jit_map *jit_map_of(struct process *process)
{
    if (!process->jit)
        process->jit = jit_map_new(process->space.modules->target, process->pid);
    return process->jit;
}

void process_table_map(struct process_table *table, pid_t pid, const struct mapping_report *report)
{
    struct process *process = process_table_process(table, pid);
    if (address_space_map(&process->space, pid, report))
        expire(table, process);
    if (report->executable && mapping_is_jitdump(report))
        jit_map_use_jitdump(jit_map_of(process), report);
    if (report->executable)
        announce_code(table, process);
    /* The kernel reports an exec before the new program has its arguments. */
    if (report->executable && process->in_exec)
        identity_learn(process);
}

void process_table_exit(struct process_table *table, pid_t pid, pid_t tid, uint64_t time_ns)
{
    struct thread *thread = find_thread(table, pid, tid);
    if (!thread || thread->exit_ns)
        return;
    thread->exit_ns = time_ns;
    VEC_PUSH(&table->exits, (struct thread_exit){pid, tid, time_ns});
}

void process_table_forget_exited(struct process_table *table, uint64_t time_ns)
{
    size_t done = 0;
    VEC_FOREACH(exit, &table->exits) {
        if (exit->time_ns + EXIT_GRACE_NS > time_ns)
            break;
        done++;
        struct thread *thread = find_thread(table, exit->pid, exit->tid);
        if (!thread || thread->exit_ns != exit->time_ns)
            continue; /* the number has gone to another */
        struct process *process = thread->process;
        map_remove(&process->threads, (uint64_t)exit->tid);
        free(thread);
        if (!process->threads.count) {
            map_remove(&table->processes, (uint64_t)exit->pid);
            process_free(table, process);
            if (table->listener)
                table->listener->ended(table->listener, exit->pid);
        }
    }
    if (done) {
        table->exits.count -= done;
        memmove(table->exits.items, table->exits.items + done,
                table->exits.count * sizeof *table->exits.items);
    }
}

struct ring_frame process_generated_frame(struct process *process, uint64_t address,
                                          uint64_t time_ns)
{
    return jit_map_frame(jit_map_of(process), address, time_ns);
}

struct ring_frame process_code_frame(struct process *process, const struct mapping *mapping,
                                     uint64_t address, uint64_t time_ns)
{
    if (mapping && mapping->module->ring.description.kind == MSHOT_MODULE_JIT)
        return process_generated_frame(process, address, time_ns);
    return mapping_frame(&process->space, mapping, address);
}

bool process_table_awaits_names(const struct process_table *table)
{
    for (struct map_entry *entry = NULL; (entry = map_next(&table->processes, entry));) {
        const struct process *process = entry->pointer;
        if (process->jit && jit_map_lacks_names(process->jit))
            return true;
    }
    return false;
}

struct error *process_table_finish(struct process_table *table)
{
    for (struct map_entry *entry = NULL; (entry = map_next(&table->processes, entry));)
        process_free(table, entry->pointer);
    map_deinit(&table->processes);
    VEC_FREE(&table->exits);
    return TAKE(table->error);
}
