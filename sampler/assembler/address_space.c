/* What a process has mapped where, at one moment. */
#include "sampler/assembler/address_space.h"

#include <string.h>

#include "base/search.h"
#include "sampler/assembler/module_code.h"

enum {
    /* A .bss may be split into this many mappings and still be found. */
    MAX_BSS_PIECES = 4
};

/* The index of the first mapping that ends above `address`. */
static size_t first_above(const struct address_space *space, uint64_t address)
{
    return SEARCH_COUNT_UP_TO(&space->mappings, range.end, address);
}

static bool fits_a_segment(const struct elf_file *file, const struct mapping_report *report,
                           uint64_t bias)
{
    uint64_t start = report->start - bias, end = report->end - bias;
    VEC_FOREACH(segment, &file->segments) {
        if (segment->type == PT_LOAD &&
            start - report->offset == segment->address - segment->offset &&
            start < segment->address + segment->memory_bytes && end > segment->address)
            return true;
    }
    return false;
}

/* Segments of data can share a page of the file, so an offset does not tell which one is mapped.
 * They are mapped from the lowest up, and all have the bias of the first. */
static const struct mapping *find_sibling(const struct address_space *space,
                                          const struct module *module,
                                          const struct mapping_report *report)
{
    size_t above = first_above(space, report->start);
    for (size_t i = above ? above - 1 : 0; i <= above && i < space->mappings.count; i++) {
        const struct mapping *mapping = &space->mappings.items[i];
        if (mapping->module == module && fits_a_segment(module->file, report, mapping->range.bias))
            return mapping;
    }
    return NULL;
}

static uint64_t find_bias(const struct address_space *space, const struct module *module,
                          const struct mapping_report *report)
{
    uint64_t address = report->offset;
    if (module->file && !report->executable) {
        const struct mapping *sibling = find_sibling(space, module, report);
        const struct elf_segment *first = elf_file_segment(module->file, PT_LOAD);
        if (sibling)
            return sibling->range.bias;
        if (first && !report->offset)
            return report->start - (first->address - first->offset);
    }
    if (module->file) {
        /* The vDSO is mapped whole, whatever offset the kernel reports. */
        uint64_t offset = module->ring.description.kind == MSHOT_MODULE_VDSO ? 0 : report->offset;
        if (!elf_file_mapping_address(module->file, offset, report->end - report->start,
                                      report->executable, &address))
            address = offset;
    } else if (!(module->ring.description.flags & MSHOT_MODULE_FILE_OFFSETS)) {
        return 0;
    }
    return report->start - address;
}

/* A library may have been unloaded since, so its bytes must be seen to be the same. */
static bool is_copy_of(const struct address_space *space, pid_t pid, const struct mapping *original,
                       const struct mapping_report *report)
{
    uint8_t copy[256];
    uint64_t bias = original->range.bias;
    const struct target *target = space->modules->target;
    VEC_FOREACH(segment, &original->module->file->segments) {
        uint64_t start = MAX_OF(report->start - bias, segment->address);
        uint64_t end = MIN_OF(report->end - bias, segment->address + segment->file_bytes);
        if (segment->type != PT_LOAD || !(segment->flags & PF_X) || start >= end)
            continue;
        struct elf_bytes own =
            elf_file_bytes_at(original->module->file, start, MIN_OF(end - start, sizeof copy));
        if (!own.size || !target->read_memory ||
            !target->read_memory(pid, start + bias, copy, own.size))
            return original->module->ring.description.kind == MSHOT_MODULE_PROGRAM;
        return memcmp(copy, own.data, own.size) == 0;
    }
    return false;
}

/* To get huge pages, a program puts a copy of its text in anonymous memory at the same address. */
static const struct mapping *find_original(const struct address_space *space, pid_t pid,
                                           const struct mapping_report *report)
{
    for (size_t i = first_above(space, report->start ? report->start - 1 : 0);
         i < space->mappings.count && space->mappings.items[i].range.start <= report->end; i++) {
        const struct mapping *mapping = &space->mappings.items[i];
        if (mapping->module->file && is_copy_of(space, pid, mapping, report))
            return mapping;
    }
    return NULL;
}

/* With a reference to its module. */
static struct mapping mapping_of(struct address_space *space, pid_t pid,
                                 const struct mapping_report *report)
{
    struct module *module = module_table_acquire(space->modules, pid, report);
    const struct mapping *original = module->ring.description.kind == MSHOT_MODULE_JIT
                                         ? find_original(space, pid, report)
                                         : NULL;
    if (original) {
        module_table_release(space->modules, module);
        module = original->module;
        module->references++;
    }
    uint64_t bias = original ? original->range.bias : find_bias(space, module, report);
    return (struct mapping){.range = {report->start, report->end, bias, NULL},
                            .module = module,
                            .executable = report->executable};
}

static bool means_the_same(const struct mapping *a, const struct mapping *b)
{
    return a->module == b->module && a->range.bias == b->range.bias &&
           a->executable == b->executable;
}

/* Puts `count` mappings, whose references it takes over, in place of those in [first, last). */
static void splice(struct address_space *space, size_t first, size_t last,
                   const struct mapping *pieces, size_t count)
{
    for (size_t i = first; i < last; i++)
        module_table_release(space->modules, space->mappings.items[i].module);
    size_t after = space->mappings.count - last;
    VEC_RESERVE(&space->mappings, first + count + after);
    struct mapping *items = space->mappings.items;
    memmove(items + first + count, items + last, after * sizeof *items);
    memcpy(items + first, pieces, count * sizeof *items);
    space->mappings.count = first + count + after;
    space->version++;
}

bool address_space_map(struct address_space *space, pid_t pid, const struct mapping_report *report)
{
    if (report->start >= report->end)
        return false;
    struct mapping added = mapping_of(space, pid, report);

    /* Neighbours that touch are included, and joined if they can be: we never hear of munmap, so
     * an allocator's mappings would pile up. */
    const struct mapping *items = space->mappings.items;
    size_t first = first_above(space, report->start ? report->start - 1 : 0), last = first;
    struct mapping before = {0}, after = {0};
    bool replaces_code = false;
    for (; last < space->mappings.count && items[last].range.start <= report->end; last++) {
        const struct mapping *old = &items[last];
        if (means_the_same(old, &added)) {
            added.range.start = MIN_OF(added.range.start, old->range.start);
            added.range.end = MAX_OF(added.range.end, old->range.end);
            continue;
        }
        replaces_code |=
            old->executable && old->range.start < report->end && old->range.end > report->start;
        if (old->range.start < report->start) {
            before = *old;
            before.range.end = report->start;
            before.module->references++;
        }
        if (old->range.end > report->end) {
            after = *old;
            after.range.start = report->end;
            after.module->references++;
        }
    }
    struct mapping pieces[] = {before, added, after};
    splice(space, first, last, pieces + !before.module, 1 + !!before.module + !!after.module);
    return replaces_code;
}

struct error *address_space_load(struct address_space *space, pid_t pid, bool with_data)
{
    const struct target *target = space->modules->target;
    CLEANUP(mapping_list_deinit) struct mapping_list maps = {0};
    TRY(target->list_mappings ? target->list_mappings(pid, &maps) : NULL);
    /* A zombie shows none, and samples of its last moments may still be waiting. */
    if (!maps.reports.count)
        return NULL;

    struct address_space loaded = {.modules = space->modules, .pid = space->pid};
    VEC_FOREACH(report, &maps.reports) {
        if (report->executable || with_data)
            address_space_map(&loaded, pid, report);
    }
    address_space_clear(space);
    loaded.version = space->version;
    *space = loaded;
    return NULL;
}

void address_space_copy(struct address_space *to, const struct address_space *from)
{
    address_space_clear(to);
    VEC_FOREACH(mapping, &from->mappings) {
        mapping->module->references++;
        VEC_PUSH(&to->mappings, *mapping);
    }
}

void address_space_clear(struct address_space *space)
{
    VEC_FOREACH(mapping, &space->mappings)
        module_table_release(space->modules, mapping->module);
    VEC_FREE(&space->mappings);
    space->version++;
}

struct mapping *address_space_find(const struct address_space *space, uint64_t address)
{
    size_t index = first_above(space, address);
    if (index == space->mappings.count || space->mappings.items[index].range.start > address)
        return NULL;
    return &space->mappings.items[index];
}

const struct unwind_mapping *address_space_find_code(const struct address_space *space,
                                                     uint64_t address)
{
    struct mapping *mapping = address_space_find(space, address);
    if (!mapping || !mapping->executable)
        return NULL;
    if (!mapping->range.module)
        mapping->range.module = module_code(mapping->module, space->modules->target);
    return &mapping->range;
}

/* Most of a .bss is anonymous memory after the last mapping of its file. */
static const struct mapping *find_bss_owner(const struct address_space *space, uint64_t address)
{
    size_t end = first_above(space, address);
    for (size_t index = end; index > 0 && end - index < MAX_BSS_PIECES; index--) {
        const struct mapping *mapping = &space->mappings.items[index - 1];
        if (!mapping->module->file)
            continue;
        VEC_FOREACH(segment, &mapping->module->file->segments) {
            if (segment->type == PT_LOAD &&
                address - mapping->range.bias - segment->address < segment->memory_bytes)
                return mapping;
        }
        break;
    }
    return NULL;
}

struct ring_frame address_space_frame(const struct address_space *space, uint64_t address)
{
    const struct mapping *mapping = address_space_find(space, address);
    if (!mapping || !(mapping->module->file || mapping->executable)) {
        const struct mapping *owner = find_bss_owner(space, address);
        mapping = owner ? owner : mapping;
    }
    return mapping_frame(space, mapping, address);
}

struct ring_frame mapping_frame(const struct address_space *space, const struct mapping *mapping,
                                uint64_t address)
{
    if (!mapping)
        return (struct ring_frame){.address = address};
    module_table_note_sample(space->modules, mapping->module);
    return (struct ring_frame){&mapping->module->ring, NULL, address - mapping->range.bias};
}
