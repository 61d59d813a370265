/* microshot's settings on this board, and the example's. */
#define MSHOT_MEMORY                                                                               \
    {0x40200000, 0x40210000},                                                                      \
    {                                                                                              \
        0x00000000, 0x00040000                                                                     \
    }
#define MSHOT_RULES_BYTES 4096
#define MSHOT_EVENT       "cycles"
#define MSHOT_PERIOD      31013

/* The processor never sleeps and QEMU runs it at 1 GHz, so the samples serve as the clock. */
#define MSHOT_CLOCK_HZ (1000000000 / MSHOT_PERIOD)

#define BOARD_TASK_STACK_BYTES 2048
#define BOARD_BAD_ADDRESS      0x70000000
