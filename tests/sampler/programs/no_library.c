/* Spins two calls deep, and exits by the 32-bit x86 system call. It needs no C library. */
#define APART  __attribute__((noinline))
#define KEEP() __asm__ volatile("" : : : "memory")

APART void leaf(void)
{
    for (long i = 0; i < 400000000; i++)
        KEEP();
}

APART void outer(void)
{
    leaf();
    KEEP();
}

void _start(void)
{
    outer();
#ifdef __i386__
    __asm__ volatile("int $0x80" : : "a"(1), "b"(0));
#endif
}
