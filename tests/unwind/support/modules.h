/* ELF files for tests to unwind with. */
#ifndef TESTS_UNWIND_SUPPORT_MODULES_H
#define TESTS_UNWIND_SUPPORT_MODULES_H

#include "base/buffer.h"
#include "base/file.h"
#include "tests/support/shell.h"
#include "unwind/hosted/file.h"

#define ARM64_LIBC "/usr/aarch64-linux-gnu/lib/libc.so.6"

struct test_module {
    struct buffer bytes;
    struct unwind_file file;
};

/* Skips the test if a file of the system is not there. The result lives until the test ends. */
static inline struct test_module *read_module(const char *path)
{
    static struct test_module modules[4];
    static size_t count;
    cr_assert_lt(count, COUNT_OF(modules));
    struct test_module *module = &modules[count++];
    if (path[0] == '/')
        require_file(path);
    cr_assert_null(file_read(path, SIZE_MAX, &module->bytes));
    cr_assert(unwind_file_init(&module->file, module->bytes.data, module->bytes.size));
    return module;
}

static inline const char *host_libc(void)
{
    return shell_ok("realpath -z $(gcc -print-file-name=libc.so.6)");
}

#endif
