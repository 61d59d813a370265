/* microshot's settings on this board, and the example's. All addresses are the secure ones. */
#define MSHOT_MEMORY                                                                               \
    {0x38000000, 0x38010000},                                                                      \
    {                                                                                              \
        0x10000000, 0x10040000                                                                     \
    }
#define MSHOT_RULES_BYTES 2048
#define MSHOT_MARKS       4

#define BOARD_TASK_STACK_BYTES 1024
#define BOARD_BAD_ADDRESS      0x70000000
#define BOARD_CLOCK_HZ         20000000
#define BOARD_TIMER            0x50000000
#define BOARD_TIMER_INTERRUPT  3
#define BOARD_UART             0x50200000
#define BOARD_WATCHDOG         0x50081000
