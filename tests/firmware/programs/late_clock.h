/* A clock that the reset left running: it ticks once a sample, and wraps after 3,500 of them. */
#define MSHOT_CLOCK()                                                                              \
    ({                                                                                             \
        static uint32_t ticks_;                                                                    \
        ++ticks_ - 3500;                                                                           \
    })
#define MSHOT_CLOCK_HZ 1000
