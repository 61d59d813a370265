/* Makes the table of unwind rules, and writes it into the firmware. */
#include "unwind/firmware/table.h"

#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/map.h"
#include "base/units.h"
#include "unwind/firmware/derived.h"

enum {
    WIDEST_GAP_BYTES = 4096, /* within a region; its pages cost four bytes each */
    MOST_PAGE_ENTRIES = MSHOT_RULES_PAGE_BYTES / 2,
    MOST_REGIONS = 255,
    /* An entry counts its rule from the table's start, past the header and the regions. */
    MOST_RULES = MSHOT_RULES_MAX - 1 - 2 * (MOST_REGIONS + 1),
    RESERVE_STEP_BYTES = 1024,
};

struct counted_rule {
    struct mshot_rule rule;
    size_t uses;
};

typedef VEC(uint16_t) halfwords;

struct region {
    uint64_t start;
    halfwords index, entries; /* counting from the first entry, and from the first rule */
};

struct builder {
    bool big_endian;
    rule_spans spans; /* of all the code, ascending; the last has no rule */
    VEC(struct counted_rule) rules;
    struct map numbers; /* of the rules */
    VEC(struct region) regions;
};

static uint64_t rule_key(const struct mshot_rule *rule)
{
    uint64_t key;
    memcpy(&key, rule, sizeof key);
    return key;
}

static void put_number(struct buffer *out, uint64_t value, unsigned size, bool big_endian)
{
    for (unsigned i = 0; i < size; i++)
        buffer_append_byte(out, (uint8_t)(value >> 8 * (big_endian ? size - 1 - i : i)));
}

static void collect_spans(struct builder *builder, struct firmware_table *table,
                          const struct firmware_image *image)
{
    VEC_FOREACH(function, &image->functions) {
        size_t first = builder->spans.count;
        if (table->bytes_for_derived && firmware_rules_are_derived(function))
            VEC_PUSH(&builder->spans, (struct rule_span){.start = function->start});
        else
            firmware_function_spans(image, function, &builder->spans);
        table->functions++;
        table->functions_without_rules +=
            !function->has_cfi && !builder->spans.items[first].rule.kind;
        if (function == &VEC_LAST(&image->functions) || function[1].start != function->end)
            VEC_PUSH(&builder->spans,
                     (struct rule_span){.start = function->end + function->end % 2});
    }
}

static int compare_uses(const void *a, const void *b)
{
    const struct counted_rule *left = a, *right = b;
    if (left->uses != right->uses)
        return COMPARE(right->uses, left->uses);
    return COMPARE(rule_key(&left->rule), rule_key(&right->rule));
}

/* Number 0 is no rule, which is also what those that do not fit become. */
static size_t number_rules(struct builder *builder)
{
    VEC_PUSH(&builder->rules, (struct counted_rule){.uses = SIZE_MAX / 2});
    VEC_FOREACH(span, &builder->spans) {
        struct map_entry *entry = map_insert(&builder->numbers, rule_key(&span->rule));
        if (entry->key && !entry->value) {
            entry->value = builder->rules.count;
            VEC_PUSH(&builder->rules, (struct counted_rule){.rule = span->rule});
        }
        builder->rules.items[entry->value].uses++;
    }
    VEC_SORT(&builder->rules, compare_uses);
    size_t count = builder->rules.count;
    for (size_t i = 0; i < count; i++) {
        map_insert(&builder->numbers, rule_key(&builder->rules.items[i].rule))->value =
            i < MOST_RULES ? i : 0;
    }
    builder->rules.count = MIN_OF(count, MOST_RULES);
    return count - builder->rules.count;
}

/* Appends a page's entries. `*current` is the span at its start, and moves to the next page's. */
static void add_page(const struct builder *builder, uint64_t start, size_t *current,
                     halfwords *entries)
{
    const struct rule_span *spans = builder->spans.items;
    uint16_t ascending[MOST_PAGE_ENTRIES];
    size_t count = 0;
    for (uint64_t half = 0; half <= MOST_PAGE_ENTRIES; half++) {
        while (*current + 1 < builder->spans.count && spans[*current + 1].start <= start + 2 * half)
            ++*current;
        uint64_t number = map_find(&builder->numbers, rule_key(&spans[*current].rule))->value;
        if (half < MOST_PAGE_ENTRIES &&
            (!count || ascending[count - 1] % MSHOT_RULES_MAX != number))
            ascending[count++] = (uint16_t)(half << MSHOT_RULES_NUMBER_BITS | number);
    }
    while (count)
        VEC_PUSH(entries, ascending[--count]);
}

static bool is_wide_gap(const struct builder *builder, size_t current, uint64_t address)
{
    const struct rule_span *span = &builder->spans.items[current];
    return current + 1 == builder->spans.count ||
           (!span->rule.kind && span[1].start - address > WIDEST_GAP_BYTES);
}

/* Takes pages until a wide gap, or until the index could not count further. Returns the end. */
static uint64_t add_region(struct builder *builder, uint64_t start, size_t *current)
{
    struct region region = {.start = start};
    uint64_t end = start;
    do {
        VEC_PUSH(&region.index, (uint16_t)region.entries.count);
        add_page(builder, end, current, &region.entries);
        end += MSHOT_RULES_PAGE_BYTES;
    } while (end > start && !is_wide_gap(builder, *current, end) &&
             region.index.count + region.entries.count < UINT16_MAX);
    VEC_PUSH(&builder->regions, region);
    return end;
}

static void add_regions(struct builder *builder)
{
    uint64_t end = 0;
    for (size_t current = 0;
         current + 1 < builder->spans.count && builder->regions.count < MOST_REGIONS;) {
        const struct rule_span *span = &builder->spans.items[current];
        if (!span->rule.kind) {
            current++;
            continue;
        }
        uint64_t start = MAX_OF(end, span->start & ~UINT64_C(1));
        end = add_region(builder, start, &current);
        if (end < start)
            return;
    }
}

static void put_table(const struct builder *builder, unsigned frame_pointer, struct buffer *out)
{
    bool big_endian = builder->big_endian;
    size_t rules_offset = sizeof(struct mshot_rules_header) +
                          (builder->regions.count + 1) * sizeof(struct mshot_rules_region);
    size_t index_offset = rules_offset + builder->rules.count * sizeof(struct mshot_rule);
    put_number(out, MSHOT_RULES_MAGIC, 4, big_endian);
    put_number(out, frame_pointer, 4, big_endian);
    VEC_FOREACH(region, &builder->regions) {
        put_number(out, region->start, 4, big_endian);
        put_number(out, region->start >> 32, 4, big_endian);
        put_number(out, region->index.count * MSHOT_RULES_PAGE_BYTES, 4, big_endian);
        put_number(out, index_offset, 4, big_endian);
        index_offset += (region->index.count + region->entries.count) * sizeof(uint16_t);
    }
    buffer_append(out, &(struct mshot_rules_region){0}, sizeof(struct mshot_rules_region));
    VEC_FOREACH(counted, &builder->rules) {
        put_number(out, counted->rule.offset, 2, big_endian);
        put_number(out, counted->rule.return_slot, 2, big_endian);
        put_number(out, counted->rule.fp_slot, 2, big_endian);
        buffer_append_byte(out, counted->rule.link_slot);
        buffer_append_byte(out, counted->rule.kind);
    }
    VEC_FOREACH(region, &builder->regions) {
        VEC_FOREACH(first, &region->index)
            put_number(out, *first + region->index.count, 2, big_endian);
        VEC_FOREACH(entry, &region->entries)
            put_number(out, *entry + rules_offset / sizeof(struct mshot_rule), 2, big_endian);
    }
}

static void build(struct firmware_table *table, const struct firmware_image *image)
{
    struct builder builder = {.big_endian = image->elf->big_endian};
    collect_spans(&builder, table, image);
    table->rules_left_out = number_rules(&builder);
    add_regions(&builder);
    put_table(&builder, image->frame_pointer, &table->bytes);

    VEC_FREE(&builder.spans);
    VEC_FREE(&builder.rules);
    VEC_FOREACH(region, &builder.regions) {
        VEC_FREE(&region->index);
        VEC_FREE(&region->entries);
    }
    VEC_FREE(&builder.regions);
    map_deinit(&builder.numbers);
}

static size_t ample_bytes(size_t needed)
{
    return ((needed + needed / 8) / RESERVE_STEP_BYTES + 1) * RESERVE_STEP_BYTES;
}

void firmware_table_init(struct firmware_table *table, const struct firmware_image *image)
{
    *table = (struct firmware_table){0};
    build(table, image);
    size_t reserved = firmware_reserved_table(image).size;
    if (table->bytes.size <= reserved)
        return;
    /* Firmware that has room for the rules of its CFI still builds. */
    struct firmware_table smaller = {.bytes_for_derived = ample_bytes(table->bytes.size)};
    build(&smaller, image);
    bool fits = smaller.bytes.size <= reserved;
    firmware_table_deinit(fits ? table : &smaller);
    if (fits)
        *table = smaller;
}

void firmware_table_deinit(struct firmware_table *table)
{
    buffer_deinit(&table->bytes);
}

struct error *firmware_table_check(const struct firmware_table *table,
                                   const struct firmware_image *image)
{
    const char *path = image->elf->path;
    size_t reserved = firmware_reserved_table(image).size, needed = table->bytes.size;
    if (!reserved) {
        return error_hint(error_new("%s has no room for unwind rules", path),
                          "link this version's sources, and put INCLUDE microshot.ld in the linker "
                          "script (see docs/firmware.md)");
    }
    const struct unwind_module *module = &image->unwind.module;
    if (!module->debug_frame.size && !module->eh_frame.size) {
        return error_hint(error_new("%s has no call frame information", path),
                          "compile with -g, which costs no flash, and do not strip this file");
    }
    if (needed > reserved) {
        return error_hint(error_new("the unwind rules take %s bytes, but %s reserves %s",
                                    units_count(needed).text, path, units_count(reserved).text),
                          "put #define MSHOT_RULES_BYTES %zu in mshot_config.h, and build again",
                          ample_bytes(needed));
    }
    return NULL;
}

struct error *firmware_table_write(const struct firmware_table *table,
                                   const struct firmware_image *image)
{
    TRY(firmware_table_check(table, image));
    struct elf_file *elf = image->elf;
    const struct elf_section *section = elf_file_section(elf, MSHOT_RULES_SECTION);
    AUTO_BUFFER struct buffer bytes = {0};
    buffer_append(&bytes, elf_file_bytes(elf, 0, elf->file_bytes), elf->file_bytes);
    memset(bytes.data + section->offset, 0, section->size);
    memcpy(bytes.data + section->offset, table->bytes.data, table->bytes.size);

    struct stat status;
    mode_t mode = stat(elf->path, &status) ? 0666 : status.st_mode & 0777;
    AUTO_OUTPUT_FILE struct output_file out = {0};
    TRY(output_file_open(&out, elf->path, mode));
    fwrite(bytes.data, 1, bytes.size, out.stream);
    return output_file_commit(&out);
}
