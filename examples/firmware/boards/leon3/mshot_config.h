/* microshot's settings on this board, and the example's. */
#define MSHOT_MEMORY                                                                               \
    {0x40000000, 0x40020000},                                                                      \
    {                                                                                              \
        0x00000000, 0x00040000                                                                     \
    }
#define MSHOT_RULES_BYTES 2048

#define BOARD_TASK_STACK_BYTES 4096
#define BOARD_BAD_ADDRESS      0x70000002 /* unaligned */
