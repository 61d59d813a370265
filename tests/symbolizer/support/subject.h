/* The C++ program in tests/symbolizer/programs, built in scratch() in any form. */
#ifndef TESTS_SYMBOLIZER_SUPPORT_SUBJECT_H
#define TESTS_SYMBOLIZER_SUPPORT_SUBJECT_H

#include "tests/support/shell.h"

#define COMPARE_PY "$SOURCE/tests/symbolizer/oracle/compare.py"

/* The end of the stack in which it spends a third of its time, with and without DWARF. */
#define SUBJECT_STACK_BY_SYMBOLS "main;engine::run;engine::churn"
#define SUBJECT_STACK            SUBJECT_STACK_BY_SYMBOLS ";engine::Mixer::operator()"

/* `compiler` is a command with its flags; -O2 comes before them. */
void subject_build(const char *name, const char *compiler, const char *flags);

/* Writes NAME.addresses: the first 200 bytes of each function. */
void subject_list_addresses(const char *name);

/* What `symbolize` says of those. It must not warn. */
const char *subject_symbolize(const char *name, const char *addresses_of);

/* Records it into profile.mshot, leaving the cache alone. */
void subject_record(const char *name);

/* How many lines of the text begin one of the command's messages. A caution about missing samples
 * is not counted, since a few milliseconds' stall of the machine gives a short recording one. */
size_t count_messages(const char *text);

#endif
