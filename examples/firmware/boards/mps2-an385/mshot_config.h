/* microshot's settings on this board, and the example's. */
#define MSHOT_MEMORY                                                                               \
    {0x20000000, 0x20010000},                                                                      \
    {                                                                                              \
        0x00000000, 0x00040000                                                                     \
    }
#define MSHOT_RULES_BYTES 2048

#define BOARD_TASK_STACK_BYTES 1024
#define BOARD_BAD_ADDRESS      0x70000000
#define BOARD_CLOCK_HZ         25000000
#define BOARD_TIMER            0x40000000
#define BOARD_TIMER_INTERRUPT  8
#define BOARD_UART             0x40004000
#define BOARD_WATCHDOG         0x40008000
