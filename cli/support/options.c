/* Command-line options, described once for both parsing and --help. */
#include "cli/support/options.h"

#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/text.h"
#include "base/units.h"

#define FOREACH_SPEC(group, spec, groups)                                                          \
    for (const struct option_group *group = (groups); group->specs; group++)                       \
        for (const struct option_spec *spec = group->specs; spec->name; spec++)

struct parser {
    const struct option_group *groups;
    char **words;
    char *values;
    struct arguments *arguments;
    size_t leading_operands;
};

static void list_append(struct option_list *list, const char *word)
{
    list->items = alloc_resize(list->items, list->count + 1, sizeof *list->items);
    list->items[list->count++] = word;
}

static bool parse_rate(const char *text, uint64_t *rate)
{
    *rate = OPTION_MAX;
    return strcmp(text, "max") == 0 || units_parse_count(text, rate);
}

static bool takes_value(const struct option_spec *spec)
{
    return spec->kind != OPTION_FLAG && spec->kind != OPTION_LEVEL && spec->kind != OPTION_IGNORED;
}

static void add_leading_operand(struct parser *parser, const char *word)
{
    struct option_list *operands = &parser->arguments->operands;
    list_append(operands, word);
    const char **place = operands->items + parser->leading_operands++;
    memmove(place + 1, place, (operands->count - parser->leading_operands) * sizeof *place);
    *place = word;
}

static struct error *store_number(const struct option_spec *spec, const char *text,
                                  struct option_number *number)
{
    static const struct {
        bool (*parse)(const char *, uint64_t *);
        const char *expected;
    } kinds[] = {
        [OPTION_COUNT] = {units_parse_count, "a whole number"},
        [OPTION_RATE] = {parse_rate, "a whole number or max"},
        [OPTION_SIZE] = {units_parse_size, "a size such as 64K or 256M"},
        [OPTION_DURATION] = {units_parse_duration, "a time such as 500ms, 10s or 2m"},
    };
    number->given = kinds[spec->kind].parse(text, &number->value);
    if (number->given)
        return NULL;
    return error_usage("--%s takes %s, not '%s'", spec->name, kinds[spec->kind].expected, text);
}

static struct error *store(struct parser *parser, const struct option_spec *found, const char *text)
{
    FOREACH_SPEC(group, spec, parser->groups) {
        void *member = parser->values + group->offset + spec->offset;
        if (spec != found && !(spec->letter && spec->letter == found->letter))
            continue;
        if (spec->kind == OPTION_FLAG)
            *(bool *)member = true;
        else if (spec->kind == OPTION_TEXT)
            *(const char **)member = text;
        else if (spec->kind == OPTION_LIST)
            list_append(member, text);
        else if (spec->kind == OPTION_LEVEL)
            ++*(unsigned *)member;
        else if (spec->kind == OPTION_OPERAND)
            add_leading_operand(parser, text);
        else if (spec->kind != OPTION_IGNORED)
            TRY(store_number(spec, text, member));
    }
    return NULL;
}

/* `attached` is the value that came in the same word, or NULL. */
static struct error *take(struct parser *parser, const struct option_spec *spec,
                          const char *attached)
{
    if (!takes_value(spec))
        return attached ? error_usage("--%s takes no value", spec->name) : store(parser, spec, "");
    if (!attached && !*parser->words)
        return error_usage("--%s needs a value: %s", spec->name, spec->value_name);
    return store(parser, spec, attached ? attached : *parser->words++);
}

static void note_refused(struct parser *parser, const char *dashes, const char *name)
{
    snprintf(parser->arguments->refused, sizeof parser->arguments->refused, "%s%s", dashes, name);
}

static struct error *refuse_unknown(struct parser *parser, const char *dashes, const char *name)
{
    note_refused(parser, dashes, name);
    return error_usage("unknown option %s%s", dashes, name);
}

static struct error *parse_long(struct parser *parser, const char *word)
{
    const char *equals = strchrnul(word, '='), *nearest = NULL;
    AUTO_FREE char *name = alloc_copy(word, (size_t)(equals - word));
    size_t least = 3;
    FOREACH_SPEC(group, spec, parser->groups) {
        if (strcmp(spec->name, name) == 0)
            return take(parser, spec, *equals ? equals + 1 : NULL);
        size_t distance = text_distance(name, spec->name);
        if (distance < least) {
            least = distance;
            nearest = spec->name;
        }
    }
    struct error *error = refuse_unknown(parser, "--", name);
    return nearest ? error_hint(error, "did you mean --%s?", nearest) : error;
}

static const struct option_spec *find_letter(const struct option_group *groups, char letter)
{
    FOREACH_SPEC(group, spec, groups) {
        if (spec->letter == letter)
            return spec;
    }
    return NULL;
}

static struct error *parse_letters(struct parser *parser, const char *letters)
{
    for (; *letters; letters++) {
        const struct option_spec *spec = find_letter(parser->groups, *letters);
        if (!spec)
            return refuse_unknown(parser, "-", (char[]){*letters, 0});
        if (takes_value(spec)) {
            struct error *error = take(parser, spec, letters[1] ? letters + 1 : NULL);
            if (error)
                note_refused(parser, "-", (char[]){*letters, 0});
            return error;
        }
        TRY(take(parser, spec, NULL));
    }
    return NULL;
}

struct error *options_parse(const struct option_group *groups, char **words,
                            enum program_start program, void *values, struct arguments *arguments)
{
    struct parser parser = {groups, words, values, arguments, 0};
    bool options_ended = false;
    while (*parser.words && !arguments->command && !arguments->help) {
        const char *word = *parser.words++;
        bool operand = options_ended || word[0] != '-' || !word[1];
        if (operand && program == PROGRAM_AT_OPERAND)
            arguments->command = parser.words - 1;
        else if (operand)
            list_append(&arguments->operands, word);
        else if (strcmp(word, "--") == 0 && program == PROGRAM_NOWHERE)
            options_ended = true;
        else if (strcmp(word, "--") == 0)
            arguments->command = parser.words;
        else if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0)
            arguments->help = true;
        else
            TRY(word[1] == '-' ? parse_long(&parser, word + 2) : parse_letters(&parser, word + 1));
    }
    if (arguments->command && !arguments->command[0])
        return error_usage("nothing follows --");
    return NULL;
}

void options_release(const struct option_group *groups, void *values, struct arguments *arguments)
{
    FOREACH_SPEC(group, spec, groups) {
        if (spec->kind == OPTION_LIST)
            free(TAKE(
                ((struct option_list *)((char *)values + group->offset + spec->offset))->items));
    }
    free(arguments->operands.items);
}

static const struct option_spec *find_name(const struct option_group *groups, const char *name)
{
    FOREACH_SPEC(group, spec, groups) {
        if (strcmp(spec->name, name) == 0)
            return spec;
    }
    return NULL;
}

static char *label_of(const struct option_spec *spec)
{
    char letter[] = {'-', spec->letter, ',', '\0'};
    return alloc_format("%3s --%s%s%s", spec->letter ? letter : "", spec->name,
                        spec->value_name ? " " : "", spec->value_name ? spec->value_name : "");
}

/* Characters count as columns, since no label has a wide one. */
static int columns_of(const char *label)
{
    int columns = 0;
    for (; *label; label++)
        columns += (*label & 0xc0) != 0x80;
    return columns;
}

void options_print_help(const struct option_group *groups, FILE *out)
{
    int widest = 0;
    FOREACH_SPEC(group, spec, groups) {
        AUTO_FREE char *label = label_of(spec);
        widest = MAX_OF(widest, columns_of(label));
    }
    FOREACH_SPEC(group, spec, groups) {
        if (spec == group->specs)
            fprintf(out, "\n%s:\n", group->title);
        if (find_name(groups, spec->name) != spec)
            continue;
        AUTO_FREE char *label = label_of(spec);
        fprintf(out, "  %s%*s  %s\n", label, widest - columns_of(label), "", spec->help);
    }
}
