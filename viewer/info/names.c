/* What people call machines and registers. */
#include "viewer/info/names.h"

#include <elf.h>
#include <stdio.h>
#include <string.h>

#include "base/alloc.h"

static const struct machine {
    uint16_t number;
    const char *name;
    const char *registers; /* in DWARF's order */
} machines[] = {
    {EM_X86_64, "x86-64", "rax rdx rcx rbx rsi rdi rbp rsp r8 r9 r10 r11 r12 r13 r14 r15 rip"},
    {EM_386, "i386", "eax ecx edx ebx esp ebp esi edi eip"},
    {EM_AARCH64, "arm64",
     "x0 x1 x2 x3 x4 x5 x6 x7 x8 x9 x10 x11 x12 x13 x14 x15 x16 x17 x18 x19 x20 x21 x22 "
     "x23 x24 x25 x26 x27 x28 x29 x30 sp pc"},
    {EM_ARM, "arm", "r0 r1 r2 r3 r4 r5 r6 r7 r8 r9 r10 r11 r12 sp lr pc"},
    {EM_RISCV, "riscv",
     "zero ra sp gp tp t0 t1 t2 s0 s1 a0 a1 a2 a3 a4 a5 a6 a7 s2 s3 s4 s5 s6 s7 s8 s9 s10 "
     "s11 t3 t4 t5 t6"},
    {EM_SPARC, "sparc",
     "g0 g1 g2 g3 g4 g5 g6 g7 o0 o1 o2 o3 o4 o5 sp o7 l0 l1 l2 l3 l4 l5 l6 l7 i0 i1 i2 i3 "
     "i4 i5 fp i7"},
};

static const struct machine *find_machine(uint16_t number)
{
    if (number == EM_SPARC32PLUS || number == EM_SPARCV9)
        number = EM_SPARC;
    for (size_t i = 0; i < COUNT_OF(machines); i++)
        if (machines[i].number == number)
            return &machines[i];
    return NULL;
}

const char *machine_name(uint16_t machine)
{
    return find_machine(machine) ? find_machine(machine)->name : NULL;
}

struct units_text register_name(uint16_t machine, uint32_t dwarf_number)
{
    const char *word = find_machine(machine) ? find_machine(machine)->registers : "";
    for (uint32_t i = 0; i < dwarf_number && *word; i++) {
        word += strcspn(word, " ");
        word += *word == ' ';
    }
    struct units_text name;
    if (*word)
        snprintf(name.text, sizeof name.text, "%.*s", (int)strcspn(word, " "), word);
    else
        snprintf(name.text, sizeof name.text, "reg%u", dwarf_number);
    return name;
}

char *moment_cause(const struct profile_moment *moment)
{
    if (moment->text || !moment->signal)
        return alloc_string(moment->text ? moment->text : "unknown cause");
    return alloc_string(signal_name(moment->signal).text);
}
