/* The settings of app.c. */
#define MSHOT_MEMORY                                                                               \
    {0x20000000, 0x20010000},                                                                      \
    {                                                                                              \
        0x00000000, 0x00040000                                                                     \
    }
#define MSHOT_RING_BYTES 32768
