/* The few functions of libc that the parts which the tool shares with the recorder call. */
#include <stdarg.h>

#include "kernel-shim/sim/valgrind/valgrind.h"

/* Unlike libc's, it returns an errno negated. It always passes six arguments on. */
long syscall(long number, ...)
{
    long words[6];
    va_list arguments;
    va_start(arguments, number);
    for (int i = 0; i < 6; i++)
        words[i] = va_arg(arguments, long);
    va_end(arguments);
    register long r10 __asm__("r10") = words[3], r8 __asm__("r8") = words[4],
                      r9 __asm__("r9") = words[5];
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(words[0]), "S"(words[1]), "d"(words[2]), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}

int getpid(void)
{
    return VG_(getpid)();
}

/* The core's allocator ends the process rather than fail. */
void *malloc(size_t size)
{
    return VG_(malloc)(COST_CENTRE, size);
}

void *calloc(size_t count, size_t size)
{
    return VG_(calloc)(COST_CENTRE, count, size);
}

void *reallocarray(void *memory, size_t count, size_t size)
{
    return __builtin_mul_overflow(count, size, &size) ? NULL
                                                      : VG_(realloc)(COST_CENTRE, memory, size);
}

void free(void *memory)
{
    VG_(free)(memory);
}

void qsort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
    VG_(ssort)(items, count, size, compare);
}

size_t strlen(const char *text)
{
    return VG_(strlen)(text);
}

int strncmp(const char *a, const char *b, size_t limit)
{
    return VG_(strncmp)(a, b, limit);
}

int memcmp(const void *a, const void *b, size_t size)
{
    return VG_(memcmp)(a, b, size);
}

/* Debian's decompressors need thread-local storage, which a tool lacks. So a compressed
 * .debug_frame goes unread; a Go program, which has one, is unwound from its own table. */
uint8_t *__wrap_elf_compressed_expand(const void *compressed)
{
    return NULL;
}
