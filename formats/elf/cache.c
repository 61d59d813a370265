/* The build-ID cache. An entry appears by rename, so it is whole or absent, and it is never
 * written again. Its time of modification is that of its last use. */
#include "formats/elf/cache.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/file.h"
#include "base/text.h"
#include "base/thread.h"
#include "base/units.h"

#define DEFAULT_CAPACITY (UINT64_C(2) << 30)
#define ENTRY_SUFFIX     ".elf"
#define PART_SUFFIX      ".part"

enum {
    MAX_ENTRIES = 4096,
    MAX_WAITING = 256, /* each holds a descriptor, which the recorder needs more */
    COPY_STEP_BYTES = 4 << 20,
    OVERSHOOT_ONE_IN = 64, /* of either limit, between two looks at all the entries */
};

struct job {
    char *path;             /* of the entry */
    struct elf_file source; /* only its descriptor or image, size and time */
};

struct build_cache {
    char *folder;
    uint64_t capacity;
    pthread_mutex_t lock;
    pthread_cond_t wake;
    pthread_t thread;
    bool started, closing;
    VEC(struct job) jobs;
    struct cache_amount added, added_at_eviction; /* the thread's, until it is joined */
};

struct entry {
    char *name;
    uint64_t bytes, used_ns;
};

char *build_cache_folder(void)
{
    const char *base = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    if (base && *base == '/')
        return alloc_format("%s/microshot", base);
    return home && *home == '/' ? alloc_format("%s/.cache/microshot", home) : NULL;
}

/* Without a build ID the path counts too, since some packagers give all files the same time. */
static char *entry_path(const char *folder, const struct module_description *module)
{
    if (module->build_id.size)
        return alloc_format("%s/%s" ENTRY_SUFFIX, folder, build_id_hex(&module->build_id).text);
    uint64_t path_sum = 0;
    for (const char *at = module->path; *at; at++)
        path_sum = path_sum * 1099511628211 + (uint8_t)*at;
    return alloc_format("%s/%" PRIx64 "-%" PRIx64 "-%" PRIx64 ENTRY_SUFFIX, folder,
                        module->file_bytes, module->file_mtime_ns, path_sum);
}

struct elf_file *build_cache_open(const struct module_description *module)
{
    AUTO_FREE char *folder = build_cache_folder();
    if (!folder)
        return NULL;
    AUTO_FREE char *path = entry_path(folder, module);
    AUTO_ELF struct elf_file *file = NULL;
    error_free(elf_file_open(path, ELF_MAP, &file));
    if (!file)
        return NULL;
    file->mtime_ns = module->file_mtime_ns; /* the entry's name vouches for it */
    if (!elf_file_matches(file, module))
        return NULL;
    utimensat(AT_FDCWD, path, NULL, AT_SYMLINK_NOFOLLOW);
    return TAKE(file);
}

/* Under sudo the folder may be another user's, where root must leave no files. */
static bool make_folder(char *path)
{
    struct stat status;
    if (stat(path, &status) == 0)
        return S_ISDIR(status.st_mode) && (status.st_uid == geteuid() || status.st_uid == 0);
    char *slash = strrchr(path, '/');
    bool has_parent = true;
    if (slash && slash != path) {
        *slash = '\0';
        has_parent = make_folder(path);
        *slash = '/';
    }
    return has_parent && (mkdir(path, S_IRWXU) == 0 || errno == EEXIST);
}

static int newest_first(const void *a, const void *b)
{
    return COMPARE(((const struct entry *)b)->used_ns, ((const struct entry *)a)->used_ns);
}

/* A writer locks its partial file, so an unlocked one was left by a killed process. */
static void remove_if_abandoned(int folder, const char *name)
{
    AUTO_CLOSE int fd = openat(folder, name, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
    struct stat status;
    if (fd >= 0 && fstat(fd, &status) == 0 && status.st_size && flock(fd, LOCK_EX | LOCK_NB) == 0)
        unlinkat(folder, name, 0);
}

struct error *build_cache_prune(const char *path, uint64_t limit_bytes, struct cache_survey *survey)
{
    *survey = (struct cache_survey){0};
    DIR *folder = opendir(path);
    if (!folder)
        return errno == ENOENT ? NULL : error_from_errno(errno, "cannot read %s", path);
    bool only_looks = limit_bytes == BUILD_CACHE_KEEP_ALL;
    AUTO_VEC VEC(struct entry) entries = {0};
    for (struct dirent *item; (item = readdir(folder));) {
        struct stat status;
        if (fstatat(dirfd(folder), item->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
            !S_ISREG(status.st_mode))
            continue;
        if (text_ends_with(item->d_name, PART_SUFFIX) && !only_looks)
            remove_if_abandoned(dirfd(folder), item->d_name);
        else if (text_ends_with(item->d_name, ENTRY_SUFFIX))
            VEC_PUSH(&entries, (struct entry){alloc_string(item->d_name), (uint64_t)status.st_size,
                                              (uint64_t)status.st_mtim.tv_sec * NS_PER_SECOND +
                                                  (uint64_t)status.st_mtim.tv_nsec});
    }
    VEC_SORT(&entries, newest_first);
    uint64_t bytes = 0;
    struct error *error = NULL;
    VEC_FOREACH(entry, &entries) {
        bytes += entry->bytes;
        bool goes = !only_looks && (bytes > limit_bytes || entry - entries.items >= MAX_ENTRIES);
        if (goes && unlinkat(dirfd(folder), entry->name, 0) != 0 && errno != ENOENT)
            error_keep_first(&error,
                             error_from_errno(errno, "cannot remove %s/%s", path, entry->name));
        struct cache_amount *amount = goes ? &survey->removed : &survey->kept;
        amount->files++;
        amount->bytes += entry->bytes;
        if (!goes)
            survey->oldest_use_ns = entry->used_ns;
        free(entry->name);
    }
    closedir(folder);
    return error;
}

static void evict(struct build_cache *cache)
{
    struct cache_survey survey;
    error_free(build_cache_prune(cache->folder, cache->capacity, &survey));
    cache->added_at_eviction = cache->added;
}

static bool eviction_is_due(const struct build_cache *cache)
{
    struct cache_amount then = cache->added_at_eviction;
    return !then.files || cache->added.files - then.files >= MAX_ENTRIES / OVERSHOOT_ONE_IN ||
           cache->added.bytes - then.bytes >= cache->capacity / OVERSHOOT_ONE_IN;
}

static bool copy_bytes(const struct elf_file *source, int to)
{
    if (source->image)
        return file_write_at(to, source->image, source->file_bytes, 0) == 0;
    for (off_t done = 0; (uint64_t)done < source->file_bytes;)
        /* copy_file_range shares blocks where it can, but does not cross file systems. */
        if (copy_file_range(source->fd, &done, to, NULL, COPY_STEP_BYTES, 0) <= 0 &&
            sendfile(to, source->fd, &done, COPY_STEP_BYTES) <= 0)
            return false;
    return !elf_file_changed(source);
}

/* Returns whether the cache grew. */
static bool store(const struct build_cache *cache, const struct job *job)
{
    /* Stripping keeps the build ID, and the larger file has the names. */
    struct stat status;
    if (lstat(job->path, &status) == 0 && (uint64_t)status.st_size >= job->source.file_bytes) {
        utimensat(AT_FDCWD, job->path, NULL, AT_SYMLINK_NOFOLLOW);
        return false;
    }
    AUTO_FREE char *part = alloc_format("%s/XXXXXX" PART_SUFFIX, cache->folder);
    AUTO_CLOSE int fd = mkostemps(part, strlen(PART_SUFFIX), O_CLOEXEC);
    if (fd < 0)
        return false;
    flock(fd, LOCK_EX);
    bool stored = copy_bytes(&job->source, fd) && rename(part, job->path) == 0;
    if (!stored)
        unlink(part);
    return stored;
}

static void release_job(struct job *job)
{
    cleanup_close(&job->source.fd);
    free((void *)job->source.image);
    free(job->path);
}

static bool next_job(struct build_cache *cache, struct job *job)
{
    pthread_mutex_lock(&cache->lock);
    while (!cache->jobs.count && !cache->closing)
        pthread_cond_wait(&cache->wake, &cache->lock);
    bool found = cache->jobs.count;
    if (found) {
        /* In order: the program comes first, and is the likeliest to be rebuilt. */
        *job = cache->jobs.items[0];
        memmove(cache->jobs.items, cache->jobs.items + 1, --cache->jobs.count * sizeof *job);
    }
    pthread_mutex_unlock(&cache->lock);
    return found;
}

static void *store_jobs(void *argument)
{
    struct build_cache *cache = argument;
    /* make_folder() writes into its path, and the other thread is reading the cache's. */
    AUTO_FREE char *folder = alloc_string(cache->folder);
    bool usable = make_folder(folder);
    for (struct job job; next_job(cache, &job); release_job(&job)) {
        if (!usable || !store(cache, &job))
            continue;
        cache->added.files++;
        cache->added.bytes += job.source.file_bytes;
        if (eviction_is_due(cache))
            evict(cache);
    }
    if (cache->added.files > cache->added_at_eviction.files)
        evict(cache);
    return NULL;
}

static bool start_thread(struct build_cache *cache)
{
    struct error *error = thread_start(&cache->thread, store_jobs, cache);
    cache->started = !error;
    error_free(error);
    return cache->started;
}

uint64_t build_cache_capacity(void)
{
    const char *size = getenv("MICROSHOT_CACHE_SIZE");
    uint64_t bytes;
    return size && units_parse_size(size, &bytes) ? bytes : DEFAULT_CAPACITY;
}

struct build_cache *build_cache_new(void)
{
    char *folder = build_cache_folder();
    if (!folder)
        return NULL;
    struct build_cache *cache = ALLOC(struct build_cache);
    cache->capacity = build_cache_capacity();
    cache->folder = folder;
    pthread_mutex_init(&cache->lock, NULL);
    pthread_cond_init(&cache->wake, NULL);
    return cache;
}

void build_cache_store(struct build_cache *cache, const struct elf_file *file, const char *path)
{
    if (!cache || file->file_bytes > cache->capacity)
        return;
    struct module_description module = elf_file_describe(file, path);
    struct job job = {entry_path(cache->folder, &module),
                      {.fd = -1, .file_bytes = file->file_bytes, .mtime_ns = file->mtime_ns}};
    if (file->image)
        job.source.image = alloc_copy(file->image, file->file_bytes);
    else
        job.source.fd = fcntl(file->fd, F_DUPFD_CLOEXEC, 0);
    bool is_whole = !file->image || !elf_file_changed(file);

    pthread_mutex_lock(&cache->lock);
    if (cache->jobs.count < MAX_WAITING && is_whole && (cache->started || start_thread(cache)))
        VEC_PUSH(&cache->jobs, job);
    else
        release_job(&job);
    pthread_cond_signal(&cache->wake);
    pthread_mutex_unlock(&cache->lock);
}

struct cache_amount build_cache_free(struct build_cache *cache)
{
    if (!cache)
        return (struct cache_amount){0};
    pthread_mutex_lock(&cache->lock);
    cache->closing = true;
    pthread_cond_signal(&cache->wake);
    pthread_mutex_unlock(&cache->lock);
    if (cache->started)
        pthread_join(cache->thread, NULL);
    pthread_cond_destroy(&cache->wake);
    pthread_mutex_destroy(&cache->lock);
    VEC_FREE(&cache->jobs);
    free(cache->folder);
    struct cache_amount added = cache->added;
    free(cache);
    return added;
}
