/* Tells whether a firmware's ELF file is ready to give whole stacks. */
#include "cli/doctor/firmware.h"

#include <inttypes.h>
#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/text.h"
#include "base/units.h"
#include "formats/dump/freestanding/device.h"
#include "unwind/firmware/spans.h"
#include "unwind/firmware/stack.h"
#include "unwind/firmware/table.h"

static void check_build_id(struct findings *findings, const struct elf_file *elf)
{
    AUTO_BUFFER struct buffer hex = {0};
    text_append_hex(&hex, elf->build_id.bytes, elf->build_id.size);
    if (elf->build_id.size)
        findings_add(findings, "build ID", VERDICT_WORKS, NULL, "%s", buffer_text(&hex));
    else
        findings_add(findings, "build ID", VERDICT_FAILS, "link with -Wl,--build-id",
                     "there is none");
}

static void check_ring(struct findings *findings, const struct elf_file *elf)
{
    const char *fix = "put INCLUDE microshot.ld in the linker script (see docs/firmware.md)";
    const struct elf_section *ring = elf_file_section(elf, MSHOT_RING_SECTION);
    if (!ring || !ring->size) {
        findings_add(findings, "ring", VERDICT_FAILS, fix,
                     "there is no section " MSHOT_RING_SECTION);
    } else if (ring->type != SHT_NOBITS) {
        findings_add(findings, "ring", VERDICT_FAILS, fix,
                     "it is loaded with the image, so a reset clears it");
    } else {
        findings_add(findings, "ring", VERDICT_WORKS, NULL,
                     "%s; dump from 0x%" PRIx64 " to 0x%" PRIx64, units_size(ring->size).text,
                     ring->address, ring->address + ring->size);
    }
}

static void check_table(struct findings *findings, const struct firmware_image *image)
{
    AUTO_FIRMWARE_TABLE struct firmware_table table = {0};
    firmware_table_init(&table, image);
    struct elf_bytes reserved = firmware_reserved_table(image);
    struct error *error = firmware_table_check(&table, image);
    AUTO_FREE char *command = alloc_format("microshot rules %s", image->elf->path);
    if (error) {
        findings_add(findings, "unwind rules", VERDICT_FAILS, error->hint, "%s", error->message);
    } else if (memcmp(reserved.data, table.bytes.data, table.bytes.size)) {
        findings_add(findings, "unwind rules", VERDICT_FAILS, command, "missing or out of date");
    } else if (table.bytes_for_derived) {
        AUTO_FREE char *fix =
            alloc_format("#define MSHOT_RULES_BYTES %zu", table.bytes_for_derived);
        findings_add(findings, "unwind rules", VERDICT_LIMITED, fix,
                     "there is no room for those of code without CFI");
    } else if (table.rules_left_out) {
        findings_add(
            findings, "unwind rules", VERDICT_LIMITED, NULL,
            "the %zu rarest shapes of frame do not fit in the table, and stacks end at them",
            table.rules_left_out);
    } else {
        findings_add(findings, "unwind rules", VERDICT_WORKS, NULL, "%s of the %s bytes reserved",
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
        bool is_delay_slot_tail_call = image->architecture->has_delay_slots && span->rule.kind;
        if (firmware_decode(image, at, &in) && in.calls && !is_delay_slot_tail_call &&
            (!span->rule.kind || !saves_return))
            return true;
    }
    return false;
}

static bool has_rules(const struct firmware_image *image, const struct firmware_function *function)
{
    return function->has_cfi || firmware_span_at(image, function->start).rule.kind;
}

static bool lacks_rules(const struct firmware_image *image,
                        const struct firmware_function *function)
{
    if (function->is_root || firmware_is_in_task_switch(image, function->start))
        return false;
    return !has_rules(image, function) || has_call_without_rule(image, function);
}

static void check_functions(struct findings *findings, const struct firmware_image *image)
{
    size_t lacking = 0, all = image->functions.count;
    VEC_FOREACH(function, &image->functions)
        lacking += lacks_rules(image, function);
    if (!lacking) {
        findings_add(findings, "functions", VERDICT_WORKS, NULL, "all %s have rules",
                     units_count(all).text);
        return;
    }
    findings_add(findings, "functions", VERDICT_LIMITED,
                 "compile them with -g, or give assembly .cfi directives",
                 "%s of %s lack rules, so a stack ends there or at their caller",
                 units_count(lacking).text, units_count(all).text);
    VEC_FOREACH(function, &image->functions) {
        if (!lacks_rules(image, function))
            continue;
        const char *name = function->name ? function->name : "[unknown]";
        AUTO_BUFFER struct buffer printable = {0};
        text_append_printable(&printable, name, strlen(name));
        findings_add(findings, has_rules(image, function) ? "some rules" : "no rules",
                     VERDICT_LIMITED, NULL, "0x%08" PRIx64 " %s", function->start,
                     buffer_text(&printable));
    }
}

struct error *doctor_check_firmware(struct findings *findings, const char *path, bool *usable)
{
    AUTO_ELF struct elf_file *elf = NULL;
    TRY(elf_file_open(path, ELF_MAP, &elf));
    AUTO_FIRMWARE_IMAGE struct firmware_image image = {0};
    TRY(firmware_image_init(&image, elf));
    check_build_id(findings, elf);
    check_ring(findings, elf);
    check_table(findings, &image);
    check_functions(findings, &image);
    *usable = true;
    VEC_FOREACH(finding, &findings->list)
        *usable &= finding->verdict != VERDICT_FAILS;
    return NULL;
}
