/* Lets the tool stand alone. The linker sends the core's calls of three functions here. */
#include "sampler/sim/tool/startup.h"

#include <elf.h>

#include "sampler/sim/tool/link.h"

/* What the core takes for its folder. It is long, because the room that it takes on the program's
 * stack is where that program's own argv[0] goes. It is as long as all that Debian's `valgrind`
 * puts there, so that the stack lies about where it does under cachegrind. */
#define NO_FOLDER                                                                                  \
    "/nonexistent/microshot-simulator/..........................."                                 \
    "........................................................"

/* Private to the core. */
extern UWord *VG_(client_auxv);
extern SysRes VG_(am_mmap_anon_float_client)(SizeT size, Int protection);
extern Int VG_(check_executable)(Bool *is_setuid, const HChar *path, Bool allow_setuid);

static char own_path[VKI_PATH_MAX];

HChar *__real_vgPlain_getenv(const HChar *name);

/* The tool is its own launcher, which the core runs again at each exec. */
HChar *__wrap_vgPlain_getenv(const HChar *name)
{
    if (VG_(strcmp)(name, "VALGRIND_LIB") == 0)
        return NO_FOLDER;
    if (VG_(strcmp)(name, "VALGRIND_LAUNCHER") != 0)
        return __real_vgPlain_getenv(name);
    return VG_(readlink)("/proc/self/exe", own_path, sizeof(own_path) - 1) > 0 ? own_path : NULL;
}

/* We need none of the core's symbols or DWARF. Reading them is most of its start-up, and version
 * 3.19 gives up on what clang writes. */
ULong __wrap_vgPlain_di_notify_mmap(Addr address, Bool allow_own, Int fd)
{
    return 0;
}

static bool cannot_be_loaded(const char *path)
{
    Elf64_Ehdr header = {0};
    int fd = VG_(fd_open)(path, VKI_O_RDONLY | VKI_O_NONBLOCK, 0);
    if (fd < 0)
        return true; /* it may be run, but not read */
    VG_(read)(fd, &header, sizeof(header));
    VG_(close)(fd);
    return VG_(memcmp)(header.e_ident, ELFMAG, SELFMAG) == 0 &&
           (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != EM_X86_64);
}

/* The core would fail the exec of a program that it cannot load, or after a chroot. That runs by
 * itself instead, as do all programs once the recorder has gone. */
Bool __wrap_vgPlain_should_we_trace_this_child(const HChar *path, const HChar **arguments)
{
    if (!channel_is_open(&link_channel->channel))
        return False;
    Bool is_privileged = False;
    if (VG_(check_executable)(&is_privileged, path, False) != 0 && !is_privileged)
        return True; /* the exec will fail */
    if (!is_privileged && !cannot_be_loaded(path) && link_can_be_made_again() &&
        VG_(check_executable)(NULL, own_path, False) == 0)
        return True;
    struct sim_trouble trouble = {0};
    VG_(strncpy)(trouble.path, path, sizeof(trouble.path) - 1);
    link_report_trouble(SIM_RAN_NATIVELY, &trouble);
    return False;
}

static bool starts_with(const char *text, const char *start)
{
    return VG_(strncmp)(text, start, VG_(strlen)(start)) == 0;
}

/* The auxiliary vector follows the environment, so it moves down too. */
static void remove_variable(char **variable)
{
    UWord *end = VG_(client_auxv);
    while (*end != AT_NULL)
        end += 2;
    VG_(memmove)(variable, variable + 1, (char *)(end + 2) - (char *)(variable + 1));
    VG_(client_auxv)--;
}

/* Takes the core's library off the front of the list, and returns the room that this frees. */
static char *remove_preload(char **variable, size_t *room)
{
    const char name[] = "LD_PRELOAD=";
    char *start = *variable, *others = VG_(strchr)(start, ':');
    if (others && others[1]) {
        *variable = VG_(memcpy)(others + 1 - VG_(strlen)(name), name, VG_(strlen)(name));
        *room = *variable - start;
    } else {
        *room = VG_(strlen)(start);
        remove_variable(variable);
    }
    return start;
}

/* Where a program's memory lies can change its misses by several percent. So the pages that the
 * core's library would have taken stay taken, and all else lies as it does under cachegrind. */
static void keep_valgrinds_layout(void)
{
    const size_t library_pages = 5;
    for (const UWord *entry = VG_(client_auxv); *entry != AT_NULL; entry += 2)
        if (entry[0] == AT_BASE && entry[1])
            VG_(am_mmap_anon_float_client)(library_pages * VKI_PAGE_SIZE, VKI_PROT_NONE);
}

void startup_restore_program(const char *argv0)
{
    char *spare = NULL;
    size_t room = 0;
    for (char **variable = VG_(client_envp); *variable;) {
        if (starts_with(*variable, "LD_PRELOAD=" NO_FOLDER))
            spare = remove_preload(variable, &room);
        else if (starts_with(*variable, "VALGRIND_LIB=" NO_FOLDER))
            remove_variable(variable);
        else
            variable++;
    }

    keep_valgrinds_layout();

    /* Before the arguments lies their count; or, for a script, its interpreter. */
    size_t count = 1 + VG_(sizeXA)(VG_(args_for_client));
    char **arguments = VG_(client_envp) - 1 - count;
    if (argv0 && spare && VG_(strlen)(argv0) < room && (size_t)arguments[-1] == count)
        arguments[0] = VG_(strcpy)(spare, argv0);
    VG_(prctl)(VKI_PR_SET_NAME, (uintptr_t)VG_(basename)(VG_(args_the_exename)), 0, 0, 0);
}

void startup_pass_on(const char *option, const char *value)
{
    char *word = VG_(malloc)(COST_CENTRE, VG_(strlen)(option) + VG_(strlen)(value) + 1);
    VG_(strcat)(VG_(strcpy)(word, option), value);
    XArray *words = VG_(args_for_valgrind);
    for (Word i = VG_(sizeXA)(words); i-- > VG_(args_for_valgrind_noexecpass);)
        if (starts_with(*(char **)VG_(indexXA)(words, i), option))
            VG_(removeIndexXA)(words, i);
    VG_(addToXA)(words, &word);
}
