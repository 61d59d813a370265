/* microshot's settings on this board, and the example's. */
#define MSHOT_MEMORY                                                                               \
    {0x20000000, 0x20004000},                                                                      \
    {                                                                                              \
        0x00000000, 0x00040000                                                                     \
    }
#define MSHOT_RING_BYTES     2048
#define MSHOT_RULES_BYTES    2048
#define MSHOT_MAX_DEPTH_KEPT 16

#define BOARD_TASK_STACK_BYTES 1024
#define BOARD_BAD_ADDRESS      0x70000000
