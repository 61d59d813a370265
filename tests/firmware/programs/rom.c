/* An image of its own, which works for a while and then calls back. */

void rom_entry(void (*call_back)(void));

static __attribute__((noinline)) void rom_verify(void)
{
    for (volatile int i = 0; i < 300000; i++)
        continue;
}

__attribute__((section(".text.startup"))) void rom_entry(void (*call_back)(void))
{
    rom_verify();
    call_back();
    __asm__ volatile("");
}
