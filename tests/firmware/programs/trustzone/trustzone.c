/* Samples on one side of TrustZone while the other side runs. */
#include "tests/firmware/programs/common.h"

#ifdef BOARD_IS_NON_SECURE

static void worker(void)
{
    warm_up(300);
    mshot_pause();
    board_halt();
}

#else

void open_third_sram(void);

/* The non-secure code counts r1 down, and then loads from r0. */
static void worker(void)
{
    warm_up(20);
    open_third_sram();
    REGISTER(0x28200000) = 0xd1fd3901; /* subs r1, #1; bne back */
    REGISTER(0x28200004) = 0xbf006800; /* ldr r0, [r0]; nop */
    __asm__ volatile("dsb; isb; msr msp_ns, %0; mov r0, %1; mov r1, %2; bxns %3" ::"r"(0x28301000),
                     "r"(0x38000040), "r"(1000000), "r"(0x28200000)
                     : "r0", "r1");
}

#endif

int main(void)
{
    board_init();
    mshot_start(board_reset_reason());
    if (mshot_has_crash())
        board_halt();
    scheduler_add("worker", worker);
    board_start_sampling();
    scheduler_start();
}
