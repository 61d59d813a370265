/* Tells whether a firmware's ELF file is ready to give whole stacks. */
#include "symbolizer/firmware/check.h"

#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/text.h"
#include "base/units.h"
#include "formats/dump/freestanding/device.h"
#include "symbolizer/firmware/spans.h"
#include "symbolizer/firmware/table.h"

static const char *keep(struct firmware_check *check, const char *text)
{
    AUTO_BUFFER struct buffer printable = {0};
    text_append_printable(&printable, text, strlen(text));
    return arena_string(&check->texts, buffer_text(&printable));
}

static PRINTF_LIKE(5, 6) void add(struct firmware_check *check, const char *topic,
                                  enum firmware_verdict verdict, const char *fix,
                                  const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = alloc_vformat(format, arguments);
    va_end(arguments);
    VEC_PUSH(&check->findings, (struct firmware_finding){topic, verdict, keep(check, text),
                                                         fix ? keep(check, fix) : NULL});
}

static void check_build_id(struct firmware_check *check, const struct elf_file *elf)
{
    AUTO_BUFFER struct buffer hex = {0};
    text_append_hex(&hex, elf->build_id.bytes, elf->build_id.size);
    if (elf->build_id.size)
        add(check, "build ID", FIRMWARE_GOOD, NULL, "%s", buffer_text(&hex));
    else
        add(check, "build ID", FIRMWARE_BROKEN, "link with -Wl,--build-id", "there is none");
}

static void check_ring(struct firmware_check *check, const struct elf_file *elf)
{
    const char *fix = "put INCLUDE microshot.ld in the linker script (see docs/firmware.md)";
    const struct elf_section *ring = elf_file_section(elf, MSHOT_RING_SECTION);
    if (!ring || !ring->size) {
        add(check, "ring", FIRMWARE_BROKEN, fix, "there is no section " MSHOT_RING_SECTION);
    } else if (ring->type != SHT_NOBITS) {
        add(check, "ring", FIRMWARE_BROKEN, fix,
            "it is loaded with the image, so a reset clears it");
    } else {
        add(check, "ring", FIRMWARE_GOOD, NULL, "%s; dump from 0x%" PRIx64 " to 0x%" PRIx64,
            units_size(ring->size).text, ring->address, ring->address + ring->size);
    }
}

static void check_table(struct firmware_check *check, const struct firmware_image *image)
{
    AUTO_FIRMWARE_TABLE struct firmware_table table = {0};
    firmware_table_init(&table, image);
    struct elf_bytes reserved = firmware_reserved_table(image);
    struct error *error = firmware_table_check(&table, image);
    AUTO_FREE char *command = alloc_format("microshot rules %s", image->elf->path);
    if (error) {
        add(check, "unwind rules", FIRMWARE_BROKEN, error->hint, "%s", error->message);
    } else if (memcmp(reserved.data, table.bytes.data, table.bytes.size)) {
        add(check, "unwind rules", FIRMWARE_BROKEN, command, "missing or out of date");
    } else if (table.rules_left_out) {
        add(check, "unwind rules", FIRMWARE_LIMITED, NULL,
            "the %zu rarest shapes of frame are past the limit of %d, and stacks end at them",
            table.rules_left_out, MSHOT_RULES_MAX);
    } else {
        add(check, "unwind rules", FIRMWARE_GOOD, NULL, "%s of the %s bytes reserved",
            units_count(table.bytes.size).text, units_count(reserved.size).text);
    }
    error_free(error);
}

/* A few instructions of an epilogue cost a sample now and then. A call with no rule cuts the stack
 * of all that it leads to. */
static bool has_call_without_rule(const struct firmware_image *image,
                                  const struct firmware_function *function)
{
    AUTO_VEC rule_spans spans = {0};
    firmware_function_spans(image, function, &spans);
    const struct rule_span *span = spans.items;
    struct instruction in;
    for (uint64_t at = function->start; at < function->end; at += in.length) {
        while (span != &VEC_LAST(&spans) && span[1].start <= at)
            span++;
        bool saves_return = span->rule.kind < MSHOT_RULE_SP || span->rule.return_slot;
        bool is_sparc_tail_call = image->elf->machine == EM_SPARC && span->rule.kind;
        if (firmware_decode(image, at, &in) && in.calls && !is_sparc_tail_call &&
            (!span->rule.kind || !saves_return))
            return true;
    }
    return false;
}

static void check_functions(struct firmware_check *check, const struct firmware_image *image)
{
    VEC_FOREACH(function, &image->functions) {
        if (function->is_root || (function->has_cfi && !has_call_without_rule(image, function)))
            continue;
        AUTO_FREE char *text = alloc_format("0x%08" PRIx64 " %s%s", function->start,
                                            function->name ? function->name : "[unknown]",
                                            function->has_cfi ? " (at a call)" : "");
        VEC_PUSH(&check->functions_without_rules, keep(check, text));
    }
    size_t lacking = check->functions_without_rules.count, all = image->functions.count;
    if (lacking) {
        add(check, "functions", FIRMWARE_LIMITED,
            "compile them with -g, or give assembly .cfi directives",
            "%s of %s have no rules: a stack ends there, or at their caller",
            units_count(lacking).text, units_count(all).text);
    } else {
        add(check, "functions", FIRMWARE_GOOD, NULL, "all %s have rules", units_count(all).text);
    }
}

struct error *firmware_check_elf(const char *path, struct firmware_check *check)
{
    AUTO_ELF struct elf_file *elf = NULL;
    TRY(elf_file_open(path, ELF_MAP, &elf));
    AUTO_FIRMWARE_IMAGE struct firmware_image image = {0};
    TRY(firmware_image_init(&image, elf));
    check_build_id(check, elf);
    check_ring(check, elf);
    check_table(check, &image);
    check_functions(check, &image);
    return NULL;
}

void firmware_check_deinit(struct firmware_check *check)
{
    VEC_FREE(&check->findings);
    VEC_FREE(&check->functions_without_rules);
    arena_deinit(&check->texts);
}
