/* The C++ program that the symbolizer's tests build. */
#include "tests/symbolizer/support/subject.h"

void subject_build(const char *name, const char *compiler, const char *flags)
{
    require_program(compiler);
    shell_ok("cp $SOURCE/tests/symbolizer/programs/{*.cc,*.h} . && PATH=/usr/bin:$PATH && "
             "%s -O2 %s -c main.cc engine.cc && %s -O2 %s main.o engine.o -o '%s'",
             compiler, flags, compiler, flags, name);
}

void subject_list_addresses(const char *name)
{
    shell_ok(
        "nm -S -t d '%s' | awk 'NF == 4 && $3 ~ /[tTW]/ { for (i = 0; i < $2 + 0 && i < 200; i++) "
        "printf \"0x%%x\\n\", $1 + i }' >'%s.addresses'",
        name, name);
}

const char *subject_symbolize(const char *name, const char *addresses_of)
{
    struct ran ran = shell("microshot symbolize -e '%s' <'%s.addresses'", name, addresses_of);
    cr_assert(ran.status == 0 && !*ran.err, "%s", ran.err);
    return ran.out;
}

void subject_record(const char *name)
{
    shell_ok("microshot record --no-cache -e cpu-clock -- './%s'", name);
}

static bool is_about_sampling(const char *line, size_t size)
{
    static const char *const findings[] = {" unsampled (", ") lost", ") truncated",
                                           " of throttling"};
    for (size_t i = 0; i < COUNT_OF(findings); i++)
        if (memmem(line, size, findings[i], strlen(findings[i])))
            return true;
    return false;
}

size_t count_messages(const char *text)
{
    size_t count = 0;
    for (const char *at = text; (at = strstr(at, "microshot: ")); at++)
        count += (at == text || at[-1] == '\n') && !is_about_sampling(at, strcspn(at, "\n"));
    return count;
}
