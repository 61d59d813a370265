/* microshot rules: writes unwind rules into linked firmware. */
#include "base/units.h"
#include "cli/support/command.h"
#include "cli/support/messages.h"
#include "unwind/firmware/table.h"

struct values {
    bool quiet;
};

static const struct option_spec specs[] = {
    {'q', "quiet", OPTION_FLAG, offsetof(struct values, quiet), NULL, "print only errors"},
    {0},
};

static void report(const struct firmware_table *table, const struct firmware_image *image)
{
    const char *path = image->elf->path;
    message("unwind rules for %s functions take %s of the %s bytes reserved in %s",
            units_count(table->functions - table->functions_without_rules).text,
            units_count(table->bytes.size).text,
            units_count(firmware_reserved_table(image).size).text, path);
    if (table->bytes_for_derived)
        message("there is no room for the rules of code without CFI, and stacks end there\n"
                "  try: #define MSHOT_RULES_BYTES %zu",
                table->bytes_for_derived);
    else if (table->functions_without_rules || table->rules_left_out)
        message("some code has no rules, and stacks end there\n  try: microshot doctor --elf %s",
                path);
}

static struct error *run(void *given, const struct arguments *arguments, int *status)
{
    (void)status;
    const struct values *values = given;
    if (arguments->operands.count != 1)
        return error_usage("rules takes one ELF file");

    AUTO_ELF struct elf_file *elf = NULL;
    TRY(elf_file_open(arguments->operands.items[0], ELF_MAP, &elf));
    AUTO_FIRMWARE_IMAGE struct firmware_image image = {0};
    TRY(firmware_image_init(&image, elf));
    AUTO_FIRMWARE_TABLE struct firmware_table table = {0};
    firmware_table_init(&table, &image);
    TRY(firmware_table_write(&table, &image));
    if (!values->quiet)
        report(&table, &image);
    return NULL;
}

const struct command rules_command = {
    .name = "rules",
    .summary = "Write unwind rules into linked firmware",
    .usage = "[OPTIONS] FIRMWARE",
    .details =
        "Turns the DWARF of the ELF file FIRMWARE into the table by which the firmware walks\n"
        "its stacks, and writes it into the flash that the firmware reserves for it. Nothing\n"
        "else in the file changes. Run it after linking, before making a .bin or .hex.",
    .topic = TOPIC_RECORDING,
    .options = (const struct option_group[]){{"Options", specs, 0}, {0}},
    .values_size = sizeof(struct values),
    .run = run,
};
