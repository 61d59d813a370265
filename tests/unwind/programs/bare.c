/* Frames of several shapes that any machine's compiler can link without a library. */
#define APART       __attribute__((noinline))
#define KEEP(value) __asm__ volatile("" : : "r"(value) : "memory")

APART int leaf(int value)
{
    KEEP(value);
    return value + 1;
}

APART int saves_registers(int a, int b, int c)
{
    if (a == b)
        return leaf(c);
    int sum = leaf(a) + leaf(b) + leaf(c);
    return sum + a + b + c;
}

APART int has_a_large_frame(int value)
{
    char large[70000];
    KEEP(large);
    return saves_registers(value, large[1], large[2]) + 1;
}

APART int grows_its_frame(int size)
{
    KEEP(__builtin_alloca(size));
    return has_a_large_frame(size) + 1;
}

void _start(void)
{
    for (int i = 0;; i++)
        KEEP(grows_its_frame(i));
}
