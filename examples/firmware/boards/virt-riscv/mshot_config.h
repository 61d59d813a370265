/* microshot's settings on this board, and the example's. */
#ifdef BOARD_HAS_SBI
#define MSHOT_MEMORY                                                                               \
    {0x80300000, 0x80320000},                                                                      \
    {                                                                                              \
        0x80200000, 0x80240000                                                                     \
    }
#else
#define MSHOT_MEMORY                                                                               \
    {0x80100000, 0x80120000},                                                                      \
    {                                                                                              \
        0x80000000, 0x80040000                                                                     \
    }
#endif
#define MSHOT_RING_BYTES  32768
#define MSHOT_RULES_BYTES 4096
#define MSHOT_EVENT       "cycles"
#define MSHOT_PERIOD      31013

/* The processor never sleeps and QEMU runs it at 1 GHz, so the samples serve as the clock. */
#define MSHOT_CLOCK_HZ (1000000000 / MSHOT_PERIOD)

#define BOARD_TASK_STACK_BYTES 4096
#define BOARD_BAD_ADDRESS      0x70000000000
