/* The way from signal handlers to the collector. */
#include "sampler/signal/freestanding/queue.h"

#include "base/hash.h"
#include "base/macros.h"

static uint64_t lane_state(uint32_t writer, uint32_t bytes)
{
    return (uint64_t)writer << 32 | bytes;
}

void *queue_begin(struct queue *queue, const struct queue_record *record, size_t payload_bytes)
{
    size_t bytes = sizeof(*record) + (payload_bytes + 7) / 8 * 8;
    bool is_vital = record->kind == QUEUE_CRASH || record->kind == QUEUE_RECOVERY;
    unsigned lanes = is_vital ? QUEUE_LANES : QUEUE_LANES - QUEUE_CRASH_LANES;
    /* Beginning with the first lane each time leaves the others untouched until they are needed. */
    for (unsigned lane = 0; lane < lanes; lane++) {
        uint64_t state = __atomic_load_n(&queue->states[lane], __ATOMIC_RELAXED);
        /* A state with a writer in it fails this test too. */
        if (state > QUEUE_LANE_BYTES - bytes ||
            !__atomic_compare_exchange_n(&queue->states[lane], &state,
                                         lane_state(record->tid, state), false, __ATOMIC_ACQUIRE,
                                         __ATOMIC_RELAXED))
            continue;
        struct queue_record *copy = (void *)((char *)queue->lanes[lane] + state);
        *copy = *record;
        copy->bytes = bytes;
        return copy + 1;
    }
    return NULL;
}

void queue_publish(struct queue *queue, void *payload)
{
    const struct queue_record *record = (struct queue_record *)payload - 1;
    size_t offset = (const char *)record - (const char *)queue->lanes;
    __atomic_store_n(&queue->states[offset / QUEUE_LANE_BYTES],
                     lane_state(0, offset % QUEUE_LANE_BYTES + record->bytes), __ATOMIC_RELEASE);
}

uint16_t queue_find_module(const struct queue *queue, uint64_t key)
{
    for (size_t i = 0; i < COUNT_OF(queue->module_index); i++) {
        size_t slot = (key + i) % COUNT_OF(queue->module_index);
        uint16_t number = __atomic_load_n(&queue->module_index[slot], __ATOMIC_ACQUIRE);
        if (!number || number >= QUEUE_MAX_MODULES)
            break;
        if (queue->modules[number].key == key)
            return number;
    }
    return 0;
}

static bool reserve(uint32_t *used, uint32_t amount, uint32_t capacity, uint32_t *start)
{
    if (__atomic_load_n(used, __ATOMIC_RELAXED) >= capacity)
        return false;
    *start = __atomic_fetch_add(used, amount, __ATOMIC_RELAXED);
    return (uint64_t)*start + amount <= capacity;
}

/* Two threads may add the same module at once. It then has two numbers, which does no harm. */
uint16_t queue_add_module(struct queue *queue, const struct queue_module *module, const char *path,
                          size_t path_length)
{
    uint32_t path_offset, earlier;
    if (!reserve(&queue->path_bytes, path_length + 1, QUEUE_PATH_BYTES, &path_offset) ||
        !reserve(&queue->module_count, 1, QUEUE_MAX_MODULES - 1, &earlier))
        return 0;
    uint16_t number = earlier + 1;
    __builtin_memcpy(queue->paths + path_offset, path, path_length);
    queue->modules[number] = *module;
    queue->modules[number].path_offset = path_offset;

    for (size_t i = 0; i < COUNT_OF(queue->module_index); i++) {
        uint16_t empty = 0;
        size_t slot = (module->key + i) % COUNT_OF(queue->module_index);
        if (__atomic_compare_exchange_n(&queue->module_index[slot], &empty, number, false,
                                        __ATOMIC_RELEASE, __ATOMIC_RELAXED))
            break;
    }
    return number;
}

uint16_t queue_number_module(struct queue *queue, struct queue_module *module, const char *path,
                             size_t path_length)
{
    module->key = hash_u64(hash_bytes(path, path_length) + module->file_mtime_ns) ^
                  hash_bytes(module->build_id.bytes, module->build_id.size);
    uint16_t number = queue_find_module(queue, module->key);
    if (!number)
        number = queue_add_module(queue, module, path, path_length);
    queue_count(&queue->lost_modules, !number);
    return number;
}

uint32_t queue_published_bytes(const struct queue *queue, unsigned lane)
{
    uint32_t bytes = (uint32_t)__atomic_load_n(&queue->states[lane], __ATOMIC_ACQUIRE);
    return MIN_OF(bytes, QUEUE_LANE_BYTES);
}

uint32_t queue_writer(const struct queue *queue, unsigned lane)
{
    return __atomic_load_n(&queue->states[lane], __ATOMIC_RELAXED) >> 32;
}

bool queue_recycle(struct queue *queue, unsigned lane, uint32_t read_bytes, uint32_t writer)
{
    uint64_t state = lane_state(writer, read_bytes);
    return __atomic_compare_exchange_n(&queue->states[lane], &state, 0, false, __ATOMIC_RELEASE,
                                       __ATOMIC_RELAXED);
}
