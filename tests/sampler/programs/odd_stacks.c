/* Spins in x86-64 code whose stack is hard to walk. Usage: odd_stacks SHAPE */
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define APART  __attribute__((noinline))
#define MOVED  __attribute__((noinline, section("moved_text")))
#define KEEP() __asm__ volatile("" : : : "memory")
#define ROUNDS 200000
#define PAGE   4096

typedef void spinner(long rounds);
spinner assembly, red_zone, unstated;
void start_fiber(void *stack_top, void (*function)(void));

#ifdef __x86_64__
__asm__(".text\n"
        ".macro function name; .p2align 4; .type \\name, @function; \\name:; .endm\n"
        /* No CFI, and RBP holds data. */
        "function assembly; push %rbp; push %rbx; sub $40, %rsp; mov $1, %ebp\n"
        "  call assembly_leaf; add $40, %rsp; pop %rbx; pop %rbp; ret\n"
        "function assembly_leaf; push %r12; 1: dec %rdi; jnz 1b; pop %r12; ret\n"
        /* The only way back lies below the stack pointer. */
        "function red_zone; mov %rsp, %rdx; sub $300, %rsp; and $-128, %rsp\n"
        "  mov %rdx, -16(%rsp); xor %edx, %edx; 1: dec %rdi; jnz 1b; mov -16(%rsp), %rsp; ret\n"
        /* Its frame has a size that no instruction states. */
        "function unstated; push %rbp; xor %ebp, %ebp; mov %rdi, %rdx; and $0xf0, %edx\n"
        "  sub %rdx, %rsp; 1: dec %rdi; jnz 1b; add %rdx, %rsp; pop %rbp; ret\n"
        "function start_fiber; mov %rdi, %rsp; lea end_fiber+1(%rip), %rax; push %rax; jmp *%rsi\n"
        "function end_fiber; nop; xor %edi, %edi; call _exit@PLT; hlt\n");
#endif

APART static void repeat(spinner *spin)
{
    for (clock_t end = clock() + CLOCKS_PER_SEC / 4; clock() < end;)
        for (int i = 0; i < 10; i++)
            spin(ROUNDS);
}

APART static void in_fiber(void)
{
    repeat(assembly);
    KEEP();
}

/* Of these frames, only the ends are ever touched. */
#define HOLLOW(name, bytes)                                                                        \
    APART static void name(long rounds)                                                            \
    {                                                                                              \
        char unused[bytes];                                                                        \
        assembly(rounds);                                                                          \
        __asm__ volatile("" : : "r"(unused));                                                      \
    }

HOLLOW(hollow, 6 * PAGE)
HOLLOW(huge, 40 * PAGE)

APART static void in_hollow_fiber(void)
{
    repeat(hollow);
    KEEP();
}

MOVED __attribute__((aligned(PAGE))) static void moved_leaf(long rounds)
{
    while (rounds--)
        KEEP();
}

MOVED static void moved(long rounds)
{
    moved_leaf(rounds);
    KEEP();
}

/* Puts the next section out of the page that is moved. */
__asm__(".pushsection moved_text,\"ax\",@progbits; .subsection 1; .p2align 12; .popsection");

static void move_text(void)
{
    static char copy[PAGE];
    void *page = (void *)moved_leaf;
    memcpy(copy, page, PAGE);
    if (mmap(page, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) !=
        page)
        _exit(1);
    memcpy(page, copy, PAGE);
    mprotect(page, PAGE, PROT_READ | PROT_EXEC);
}

/* The loop is the same in every version, and far from what differs. */
static spinner *generate(uint8_t *code, uint8_t frame)
{
    const uint8_t enter[] = {0x48, 0x83, 0xec, frame}, loop[] = {0x48, 0xff, 0xcf, 0x75, 0xfb};
    const uint8_t leave[] = {0x48, 0x83, 0xc4, frame, 0xc3};
    memset(code, 0x90, 128);
    memcpy(code, enter, sizeof enter);
    memcpy(code + 64, loop, sizeof loop);
    memcpy(code + 128, leave, sizeof leave);
    return (spinner *)code;
}

int main(int argc, char **argv)
{
    static _Alignas(16) char stack[65536];
    const char *shape = argc > 1 ? argv[1] : "";
    if (!strcmp(shape, "fiber"))
        start_fiber(stack + sizeof stack, in_fiber);
    if (!strcmp(shape, "hollow"))
        start_fiber(stack + sizeof stack, in_hollow_fiber);
    if (!strcmp(shape, "moved")) {
        move_text();
        repeat(moved);
    } else if (!strcmp(shape, "rewritten")) {
        void *code = mmap(NULL, PAGE, PROT_READ | PROT_WRITE | PROT_EXEC,
                          MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        repeat(generate(code, 24));
        repeat(generate(code, 56));
        usleep(200000); /* the recorder reads the code from this process */
    } else {
        repeat(!strcmp(shape, "red_zone")   ? red_zone
               : !strcmp(shape, "unstated") ? unstated
               : !strcmp(shape, "huge")     ? huge
                                            : assembly);
    }
    return 0;
}
