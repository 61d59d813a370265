/* A list of events: its commas, its groups in braces, and where each event's parts begin. */
#include <string.h>

#include "base/cleanup.h"
#include "base/text.h"
#include "kernel-shim/linux/events/syntax/modifiers.h"
#include "kernel-shim/linux/events/syntax/name.h"
#include "kernel-shim/linux/events/syntax/tracepoint.h"

#define MAX_NAME_BYTES 255
#define MAX_EVENTS     4096
#define NO_GROUP       SIZE_MAX

struct parser {
    struct name_context context;
    struct event_list *list;
    const char *text, *at;
    size_t leader;               /* of the group that is being read, or NO_GROUP */
    const char *group_modifiers; /* or "" */
};

/* NAME[/TERMS/][:MODIFIERS] */
struct parts {
    const char *name, *terms, *modifiers;
};

static struct error *malformed(const struct parser *parser, const char *what)
{
    return error_hint(error_usage("%s in the events '%s'", what, parser->text),
                      "write them as cycles:u,cache-misses or '{cycles,instructions}'");
}

static void skip_spaces(struct parser *parser)
{
    parser->at += strspn(parser->at, " \t");
}

/* Commas between slashes belong to the event. A breakpoint's one slash gives its length. */
static size_t event_length(const char *text)
{
    bool has_terms = !text_starts_with(text, BREAKPOINT_PREFIX), in_terms = false;
    size_t length = 0;
    for (; text[length] && (in_terms || !strchr(",{} \t", text[length])); length++)
        in_terms ^= has_terms && text[length] == '/';
    return length;
}

/* Cuts `text` in place. */
static struct error *split(const struct parser *parser, char *text, struct parts *parts)
{
    *parts = (struct parts){.name = text, .modifiers = ""};
    char *slash = text_starts_with(text, BREAKPOINT_PREFIX) ? NULL : strchr(text, '/');
    if (slash) {
        char *closing = strchr(slash + 1, '/');
        if (!closing)
            return malformed(parser, "a '/' is not closed");
        *slash = *closing = '\0';
        parts->terms = slash + 1;
        parts->modifiers = closing + 1 + (closing[1] == ':');
        return closing[1] ? modifiers_check(parts->modifiers) : NULL;
    }
    char *colon = strrchr(text, ':');
    if (colon && modifiers_are_valid(colon + 1)) {
        *colon = '\0';
        parts->modifiers = colon + 1;
    }
    return NULL;
}

/* The group's modifiers become part of the name, since they change what is counted. */
static char *full_name(const struct parts *parts, const char *modifiers)
{
    if (parts->terms)
        return alloc_format("%s/%s/%s", parts->name, parts->terms, modifiers);
    const char *place = text_starts_with(parts->name, BREAKPOINT_PREFIX)
                            ? strchrnul(parts->name, BREAKPOINT_PLACE_MARK)
                            : strchr(parts->name, '\0');
    return alloc_format("%.*s%s%s%s", (int)(place - parts->name), parts->name,
                        place + strcspn(place, "/:"), *modifiers ? ":" : "", modifiers);
}

static struct error *add_event(struct parser *parser, const struct parts *parts)
{
    size_t index = parser->list->events.count;
    if (index == MAX_EVENTS)
        return error_usage("more than %d events were named", MAX_EVENTS);
    CLEANUP(event_deinit) struct event event = {0};
    TRY(name_resolve(&parser->context, parts->name, parts->terms, &event));
    AUTO_FREE char *modifiers = alloc_format("%s%s", parts->modifiers, parser->group_modifiers);
    event.leader = parser->leader == NO_GROUP ? index : parser->leader;
    modifiers_apply(modifiers, event.leader == index, &event);
    if (!event.name)
        event.name = full_name(parts, modifiers);

    /* Readers tell events apart by name, and would add the two together. */
    VEC_FOREACH(other, &parser->list->events)
        if (strcmp(other->name, event.name) == 0)
            return error_hint(error_usage("the event '%s' is named twice", event.name),
                              "leave one out, or rename it: cycles/name=second/");
    VEC_PUSH(&parser->list->events, event);
    event = (struct event){0};
    return NULL;
}

static struct error *parse_event(struct parser *parser)
{
    skip_spaces(parser);
    size_t length = event_length(parser->at);
    if (!length)
        return malformed(parser,
                         *parser->at == '{' ? "a group is in a group" : "a name is missing");
    if (length > MAX_NAME_BYTES)
        return error_usage("an event's name is longer than %d bytes", MAX_NAME_BYTES);
    AUTO_FREE char *text = alloc_copy(parser->at, length);
    parser->at += length;
    skip_spaces(parser);

    struct parts parts;
    TRY(split(parser, text, &parts));
    AUTO_NAME_LIST name_list matches = {0};
    if (strpbrk(parts.name, "*?["))
        tracepoint_match(parts.name, parser->context.source, &matches);
    VEC_FOREACH(match, &matches) {
        parts.name = *match;
        TRY(add_event(parser, &parts));
    }
    return matches.count ? NULL : add_event(parser, &parts);
}

static struct error *parse_group(struct parser *parser)
{
    const char *closing = strchr(parser->at, '}');
    if (!closing)
        return malformed(parser, "a '{' is not closed");
    const char *letters = closing + 1 + (closing[1] == ':');
    size_t length = closing[1] == ':' ? strcspn(letters, ", \t") : 0;
    AUTO_FREE char *modifiers = alloc_copy(letters, length);
    if (closing[1] == ':')
        TRY(modifiers_check(modifiers));

    parser->leader = parser->list->events.count;
    parser->group_modifiers = modifiers;
    do {
        parser->at++;
        TRY(parse_event(parser));
    } while (*parser->at == ',');
    if (parser->at != closing)
        return malformed(parser, "a comma is missing");
    parser->at = letters + length;
    skip_spaces(parser);
    return NULL;
}

static struct error *parse_list(struct parser *parser)
{
    do {
        parser->leader = NO_GROUP;
        parser->group_modifiers = "";
        skip_spaces(parser);
        TRY(*parser->at == '{' ? parse_group(parser) : parse_event(parser));
    } while (*parser->at == ',' && parser->at++);
    if (*parser->at)
        return malformed(parser,
                         *parser->at == '}' ? "a '}' closes nothing" : "a comma is missing");
    return NULL;
}

struct error *event_list_parse(struct event_list *list, const char *text,
                               const struct event_source *source)
{
    struct parser parser = {.context.source = source, .list = list, .text = text, .at = text};
    pmu_list_init(&parser.context.pmus, source);
    struct error *error = parse_list(&parser);
    pmu_list_deinit(&parser.context.pmus);
    return error;
}
