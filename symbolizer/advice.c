/* Tells the user where a module's names came from, and how to get better ones. */
#include "symbolizer/advice.h"

#include "base/alloc.h"
#include "base/text.h"

char *advice_names_from(const struct binary *binary)
{
    if (binary->used_dwarf)
        return alloc_format(NAMES_FROM_DWARF "%s", binary->files.dwarf->path);
    if (binary->symbols_kind)
        return alloc_format("%s in %s", binary->symbols_kind, binary->symbols_from->path);
    return NULL;
}

static bool is_from_distribution(const char *path)
{
    static const char *const folders[] = {"/usr/", "/lib/", "/lib64/", "/bin/", "/sbin/"};
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        if (text_starts_with(path, folders[i]))
            return !text_starts_with(path, "/usr/local/");
    return false;
}

static bool is_from_glibc(const char *path)
{
    const char *name = text_base_name(path);
    return text_starts_with(name, "libc.so") || text_starts_with(name, "libm.so") ||
           text_starts_with(name, "ld-linux");
}

static char *advice_for_missing(const struct module_description *module)
{
    if (module->kind == MSHOT_MODULE_VDSO)
        return alloc_string("run microshot pack on the machine that recorded it");
    if (!module->build_id.size)
        return alloc_string("give the very file, with its time unchanged, with --elf or "
                            "--debug-dir; or run microshot pack where it was recorded");
    return alloc_format("give the file with build ID %s with --elf, --debug-dir or --sysroot; or "
                        "run microshot pack where it was recorded",
                        build_id_hex(&module->build_id).text);
}

char *advice_for_binary(const struct binary *binary, const struct module_description *module)
{
    if (!binary_elf(binary))
        return advice_for_missing(module);
    if (binary->trouble)
        return alloc_string(binary->trouble);
    if (binary->files.dwarf || module->kind == MSHOT_MODULE_VDSO)
        return NULL;

    const char *gain = binary->has_all_symbols ? "lines and inlined calls" : "all names";
    if (!is_from_distribution(module->path))
        return alloc_format("for %s, build it with -g and do not strip it, or give the folder of "
                            "its debug file with --debug-dir",
                            gain);
    if (is_from_glibc(module->path))
        return alloc_format(
            "for %s, install libc6-dbg (elsewhere glibc-debuginfo), or set DEBUGINFOD_URLS", gain);
    return alloc_format("for %s, install its debug package (on Debian, find-dbgsym-packages %s "
                        "names it), or set DEBUGINFOD_URLS",
                        gain, module->path);
}

const char *advice_for_fileless(enum mshot_module_kind kind)
{
    if (kind == MSHOT_MODULE_KERNEL)
        return "record as a user who sees the addresses in /proc/kallsyms, such as root";
    if (kind == MSHOT_MODULE_JIT)
        return "record with --runtimes, or have the runtime write /tmp/perf-PID.map or a jitdump; "
               "for a JVM that still runs: jcmd PID Compiler.perfmap";
    return NULL;
}
