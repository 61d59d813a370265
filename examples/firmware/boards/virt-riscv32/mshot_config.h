/* microshot's settings on this board, and the example's. */
#define MSHOT_MEMORY                                                                               \
    {0x80100000, 0x80110000},                                                                      \
    {                                                                                              \
        0x80000000, 0x80040000                                                                     \
    }
#define MSHOT_RULES_BYTES 4096
#define MSHOT_MARKS       4

#define BOARD_TASK_STACK_BYTES 2048
#define BOARD_BAD_ADDRESS      0x0e000000
