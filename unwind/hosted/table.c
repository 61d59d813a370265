/* Lays every row of a module end to end. Each address gets the rule that unwind_compile() gives. */
#include "unwind/hosted/table.h"

#include <string.h>

#include "base/alloc.h"
#include "base/map.h"
#include "base/vec.h"
#include "unwind/freestanding/rules/compile.h"

struct listed_function {
    uint64_t start;
    uint64_t cursor; /* from which cfi_next_function() gives it */
};

struct builder {
    const struct unwind_module *module;
    uint64_t start, end;
    uint64_t covered; /* the rows so far end here */
    size_t next_landmark;
    VEC(struct listed_function) functions;
    VEC(uint32_t) buckets; /* these two count in rows and rules until the table is laid out */
    VEC(uint32_t) rows;
    VEC(uint64_t) rules;
    struct map rule_numbers; /* plus one */
    uint64_t last_rule;
};

static void builder_deinit(struct builder *builder)
{
    VEC_FREE(&builder->functions);
    VEC_FREE(&builder->buckets);
    VEC_FREE(&builder->rows);
    VEC_FREE(&builder->rules);
    map_deinit(&builder->rule_numbers);
}

/* Of two at one address, the later is taken: that of .eh_frame, whose cursor is the lower. */
static int compare_functions(const void *left, const void *right)
{
    const struct listed_function *a = left, *b = right;
    return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(b->cursor, a->cursor);
}

static void list_functions(struct builder *builder)
{
    const struct unwind_module *module = builder->module;
    uint64_t stub_size = unwind_entry_stub_size(module);
    builder->start = stub_size ? module->entry : UINT64_MAX;
    builder->end = stub_size ? module->entry + stub_size : 0;
    struct cfi_function function;
    for (uint64_t cursor = 0, before = 0; cfi_next_function(module, &cursor, &function);
         before = cursor) {
        VEC_PUSH(&builder->functions, (struct listed_function){function.start, before});
        builder->start = MIN_OF(builder->start, function.start);
        builder->end = MAX_OF(builder->end, function.end);
    }
    if (module->landmark_count) {
        builder->start = MIN_OF(builder->start, module->landmarks[0].start);
        builder->end = MAX_OF(builder->end, module->landmarks[module->landmark_count - 1].end);
    }
    builder->start = MIN_OF(builder->start, builder->end);
    builder->covered = builder->start;
    VEC_SORT(&builder->functions, compare_functions);
}

static void add_row(struct builder *builder, uint64_t end, struct unwind_rule rule)
{
    uint64_t offset = builder->covered - builder->start, bits;
    builder->covered = end;
    memcpy(&bits, &rule, sizeof(bits));
    if (bits == builder->last_rule)
        return;
    builder->last_rule = bits;

    struct map_entry *entry = map_insert(&builder->rule_numbers, bits);
    if (!entry->value) {
        VEC_PUSH(&builder->rules, bits);
        entry->value = builder->rules.count;
    }
    while (builder->buckets.count <= offset >> UNWIND_BUCKET_BITS)
        VEC_PUSH(&builder->buckets, builder->rows.count);
    VEC_PUSH(&builder->rows,
             (entry->value - 1) << UNWIND_BUCKET_BITS | (offset & UNWIND_BUCKET_MASK));
}

/* Gives `rule` to the addresses from those already covered up to `end`, except the landmarks. */
static void cover(struct builder *builder, uint64_t end, struct unwind_rule rule)
{
    const struct unwind_module *module = builder->module;
    while (builder->covered < end) {
        const struct unwind_landmark *landmark = builder->next_landmark < module->landmark_count
                                                     ? &module->landmarks[builder->next_landmark]
                                                     : NULL;
        if (landmark && landmark->end <= builder->covered)
            builder->next_landmark++;
        else if (landmark && landmark->start <= builder->covered)
            add_row(builder, MIN_OF(end, landmark->end), landmark->rule);
        else
            add_row(builder, landmark ? MIN_OF(end, landmark->start) : end, rule);
    }
}

static void cover_gap(struct builder *builder, uint64_t end)
{
    const struct unwind_rule no_cfi = {.kind = UNWIND_RULE_NO_CFI};
    uint64_t entry = builder->module->entry;
    if (entry < end) {
        cover(builder, entry, no_cfi);
        cover(builder, MIN_OF(end, entry + unwind_entry_stub_size(builder->module)),
              (struct unwind_rule){.kind = UNWIND_RULE_ROOT});
    }
    cover(builder, end, no_cfi);
}

static void cover_function(struct builder *builder, struct listed_function listed, uint64_t limit)
{
    struct cfi_function function;
    struct cfi_rows rows;
    cfi_next_function(builder->module, &listed.cursor, &function);
    cover_gap(builder, function.start);
    cfi_rows_init(&rows, builder->module, &function);
    while (cfi_rows_next(&rows))
        cover(builder, MIN_OF(limit, rows.row.end),
              unwind_compile_row(builder->module, &function, &rows.row));
    cover(builder, MIN_OF(limit, function.end), unwind_failing_rule(UNWIND_BAD_CFI));
}

static void lay_out(struct unwind_table *table, const struct builder *builder)
{
    size_t first_row = table->place.bucket_count + 1;
    size_t first_rule = first_row + builder->rows.count;
    table->words = alloc_resize(NULL, table->word_count, sizeof(*table->words));
    for (size_t i = 0; i < first_row; i++)
        table->words[i] = first_row + (i < builder->buckets.count ? builder->buckets.items[i]
                                                                  : builder->rows.count);
    for (size_t i = 0; i < builder->rows.count; i++) {
        uint32_t row = builder->rows.items[i];
        uint32_t rule = first_rule + 2 * (row >> UNWIND_BUCKET_BITS);
        table->words[first_row + i] = rule << UNWIND_BUCKET_BITS | (row & UNWIND_BUCKET_MASK);
    }
    memcpy(table->words + first_rule, builder->rules.items,
           builder->rules.count * sizeof(*builder->rules.items));
}

bool unwind_table_build(struct unwind_table *table, const struct unwind_module *module,
                        size_t max_words)
{
    CLEANUP(builder_deinit) struct builder builder = {.module = module};
    max_words = MIN_OF(max_words, UNWIND_TABLE_MAX_WORDS);
    list_functions(&builder);
    uint64_t bucket_count = ((builder.end - builder.start) >> UNWIND_BUCKET_BITS) + 1;
    if (bucket_count > max_words || builder.end > INT64_MAX)
        return false;

    const struct listed_function *functions = builder.functions.items;
    for (size_t i = 0; i < builder.functions.count && builder.rows.count <= max_words; i++)
        cover_function(&builder, functions[i],
                       i + 1 < builder.functions.count ? functions[i + 1].start : builder.end);
    if (builder.rows.count > max_words)
        return false;
    cover_gap(&builder, builder.start + (bucket_count << UNWIND_BUCKET_BITS));

    *table = (struct unwind_table){
        .place = {.start = builder.start, .bucket_count = bucket_count},
        .word_count = bucket_count + 1 + builder.rows.count + 2 * builder.rules.count,
    };
    if (table->word_count > max_words)
        return false;
    lay_out(table, &builder);
    return true;
}

static struct elf_bytes copy_section(struct elf_bytes section)
{
    section.data = section.size ? alloc_copy(section.data, section.size) : NULL;
    return section;
}

void unwind_table_copy_source(struct unwind_module *copy, const struct unwind_module *module)
{
    enum {
        ENTRY_BYTES = 16
    };
    struct elf_bytes at_entry = {0};
    uint64_t offset = module->entry - module->code.address;
    if (offset < module->code.size)
        at_entry =
            (struct elf_bytes){module->code.data + offset,
                               MIN_OF(module->code.size - offset, ENTRY_BYTES), module->entry};
    *copy = *module;
    copy->code = copy_section(at_entry);
    copy->eh_frame = copy_section(module->eh_frame);
    copy->debug_frame = copy_section(module->debug_frame);
    copy->eh_frame_hdr = (struct elf_bytes){0};
    copy->imports = (struct unwind_imports){0};
    copy->index = NULL;
    copy->index_count = 0;
    if (module->landmarks)
        copy->landmarks =
            alloc_copy(module->landmarks, module->landmark_count * sizeof(*module->landmarks));
}

void unwind_table_free_source(struct unwind_module *copy)
{
    free((void *)copy->code.data);
    free((void *)copy->eh_frame.data);
    free((void *)copy->debug_frame.data);
    free((void *)copy->landmarks);
    *copy = (struct unwind_module){0};
}
