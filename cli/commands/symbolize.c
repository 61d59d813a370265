/* microshot symbolize: function, file, line and inlined callers of addresses in an ELF file. */
#include <inttypes.h>
#include <jansson.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/file.h"
#include "base/map.h"
#include "cli/support/command.h"
#include "cli/support/messages.h"
#include "symbolizer/addresses.h"
#include "symbolizer/lookup.h"

struct symbolize_options {
    const char *elf, *sysroot;
    struct option_list debug_dirs;
    bool json, full_names, no_inline;
};

struct printer {
    const struct symbolize_options *options;
    struct lookup *lookup;
    FILE *out;
    struct map quoted; /* each text as JSON, by its pointer */
};

#define OPTION(member) offsetof(struct symbolize_options, member)

static const struct option_spec specs[] = {
    {'e', "elf", OPTION_TEXT, OPTION(elf), "FILE", "the program, library or debug file"},
    {0, "json", OPTION_FLAG, OPTION(json), NULL, "print one line of JSON for each address"},
    {0, "full-names", OPTION_FLAG, OPTION(full_names), NULL,
     "keep parameters and templates in C++ and Rust names"},
    {0, "no-inline", OPTION_FLAG, OPTION(no_inline), NULL, "leave inlined functions out"},
    {0, "debug-dir", OPTION_LIST, OPTION(debug_dirs), "DIR", "also look here for debug files"},
    {0, "sysroot", OPTION_TEXT, OPTION(sysroot), "DIR",
     "the root of the machine that the file is from"},
    {0},
};

static void printer_deinit(struct printer *printer)
{
    for (struct map_entry *entry = NULL; (entry = map_next(&printer->quoted, entry));)
        free(entry->pointer);
    map_deinit(&printer->quoted);
    lookup_close(printer->lookup);
}

static const char *quoted(struct printer *printer, const char *text)
{
    struct map_entry *entry = map_insert(&printer->quoted, (uintptr_t)text);
    if (!entry->pointer) {
        json_auto_t *value = text ? json_string(text) : json_null();
        entry->pointer = json_dumps(value, JSON_ENCODE_ANY);
    }
    return entry->pointer;
}

static void print_json(struct printer *printer, uint64_t address, struct frame_chain chain)
{
    fprintf(printer->out, "{\"address\": \"0x%" PRIx64 "\", \"frames\": [", address);
    for (uint32_t i = 0; i < chain.count; i++)
        fprintf(printer->out, "%s{\"function\": %s, \"file\": %s, \"line\": %" PRIu32 "}",
                i ? ", " : "", quoted(printer, chain.frames[i].function),
                quoted(printer, chain.frames[i].file), chain.frames[i].line);
    fputs("]}\n", printer->out);
}

static void print_text(struct printer *printer, uint64_t address, struct frame_chain chain)
{
    fprintf(printer->out, "0x%" PRIx64, address);
    for (uint32_t i = 0; i < chain.count; i++) {
        const struct source_frame *frame = &chain.frames[i];
        fprintf(printer->out, "%s%s", i ? "    inlined in " : " ", frame->function);
        if (frame->file)
            fprintf(printer->out, frame->line ? " at %s:%" PRIu32 : " at %s", frame->file,
                    frame->line);
        fputc('\n', printer->out);
    }
}

static struct error *print_all(struct printer *printer, const address_list *addresses)
{
    TRY(lookup_prepare(printer->lookup, addresses->items, addresses->count));
    VEC_FOREACH(address, addresses) {
        struct frame_chain chain = lookup_frames(printer->lookup, *address);
        if (printer->options->no_inline)
            chain = (struct frame_chain){&chain.frames[chain.count - 1], 1};
        (printer->options->json ? print_json : print_text)(printer, *address, chain);
    }
    return NULL;
}

/* Answers whatever has come before waiting for more, so that a program can ask one at a time. */
static struct error *print_input(struct printer *printer)
{
    CLEANUP(address_reader_deinit)
    struct address_reader reader = {.fd = STDIN_FILENO, .name = "standard input"};
    while (!reader.ended && fflush(printer->out) == 0) {
        AUTO_VEC address_list addresses = {0};
        struct error *bad_line = address_reader_next(&reader, &addresses);
        struct error *error = print_all(printer, &addresses); /* those before it */
        if (bad_line) {
            error_free(error);
            return bad_line;
        }
        TRY(error);
    }
    return NULL;
}

static struct error *run(void *values, const struct arguments *arguments, int *status)
{
    (void)status;
    const struct symbolize_options *options = values;
    if (!options->elf)
        return error_usage("name the ELF file with -e");
    AUTO_VEC address_list addresses = {0};
    for (size_t i = 0; i < arguments->operands.count; i++) {
        const char *word = arguments->operands.items[i];
        uint64_t address;
        if (!address_parse(word, strlen(word), &address))
            return error_usage("'%s' is not a hexadecimal address, such as 0x1a2b0", word);
        VEC_PUSH(&addresses, address);
    }

    const struct symbolizer_options naming = {
        .debug_dirs = options->debug_dirs.items,
        .debug_dir_count = options->debug_dirs.count,
        .sysroot = options->sysroot,
        .full_names = options->full_names,
        .notifier = &message_notifier,
    };
    CLEANUP(printer_deinit) struct printer printer = {.options = options};
    TRY(symbolizer_check_options(&naming));
    TRY(lookup_open(options->elf, &naming, &printer.lookup));
    AUTO_OUTPUT_FILE struct output_file out = {0};
    TRY(output_file_open(&out, "-", 0));
    printer.out = out.stream;
    TRY(addresses.count ? print_all(&printer, &addresses) : print_input(&printer));
    return output_file_commit(&out);
}

const struct command symbolize_command = {
    .name = "symbolize",
    .summary = "Print the function, file, line and inlined callers of addresses",
    .usage = "-e ELF [OPTIONS] [ADDRESS…]",
    .details =
        "Addresses are the ELF file's own, in hexadecimal, with or without 0x. If none is given,\n"
        "they are read from standard input, and each is answered as soon as its line ends.",
    .topic = TOPIC_READING,
    .options = (const struct option_group[]){{"Options", specs, 0}, {0}},
    .values_size = sizeof(struct symbolize_options),
    .run = run,
};
