/* What `doctor` has found out, as text and as JSON. */
#include "cli/doctor/findings.h"

#include <jansson.h>
#include <string.h>

#include "base/alloc.h"
#include "base/cleanup.h"
#include "base/text.h"

static const struct {
    const char *word, *color;
} verdicts[] = {
    [VERDICT_WORKS] = {"ok", "\033[32m"},
    [VERDICT_LIMITED] = {"limited", "\033[33m"},
    [VERDICT_FAILS] = {"no", "\033[31m"},
};

static char *printable_copy(const char *text)
{
    struct buffer safe = {0};
    text_append_printable(&safe, text, strlen(text));
    return buffer_take(&safe);
}

void findings_add(struct findings *findings, const char *topic, enum verdict verdict,
                  const char *remedy, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = alloc_vformat(format, arguments);
    va_end(arguments);
    VEC_PUSH(&findings->list, (struct finding){topic, verdict, printable_copy(text),
                                               remedy ? printable_copy(remedy) : NULL});
}

bool findings_add_outcome(struct findings *findings, const char *topic, struct error *error,
                          const char *text)
{
    if (!error) {
        findings_add(findings, topic, VERDICT_WORKS, NULL, "%s", text);
        return true;
    }
    findings_add(findings, topic, VERDICT_FAILS, error->hint, "%s", error->message);
    error_free(error);
    return false;
}

void findings_print(const struct findings *findings, bool color, FILE *out)
{
    int width = 0;
    VEC_FOREACH(finding, &findings->list)
        width = MAX_OF(width, (int)strlen(finding->topic));
    VEC_FOREACH(finding, &findings->list) {
        fprintf(out, "%s%-7s%s  %-*s  %s\n", color ? verdicts[finding->verdict].color : "",
                verdicts[finding->verdict].word, color ? "\033[m" : "", width, finding->topic,
                finding->text);
        if (finding->remedy)
            fprintf(out, "%-7s  %-*s  %s\n", "", width, "", finding->remedy);
    }
}

void findings_print_json(const struct findings *findings, FILE *out)
{
    json_t *list = json_array();
    VEC_FOREACH(finding, &findings->list)
        json_array_append_new(list, json_pack("{s:s, s:s, s:s, s:s?}", "topic", finding->topic,
                                              "status", verdicts[finding->verdict].word, "detail",
                                              finding->text, "remedy", finding->remedy));
    json_dumpf(list, out, JSON_INDENT(2));
    fputc('\n', out);
    json_decref(list);
}

void findings_deinit(struct findings *findings)
{
    VEC_FOREACH(finding, &findings->list) {
        free(finding->text);
        free(finding->remedy);
    }
    VEC_FREE(&findings->list);
}
