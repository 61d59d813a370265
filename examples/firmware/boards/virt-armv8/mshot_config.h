/* microshot's settings on this board, and the example's. */
#define MSHOT_MEMORY                                                                               \
    {0x40200000, 0x40220000},                                                                      \
    {                                                                                              \
        0x00000000, 0x00040000                                                                     \
    }
#define MSHOT_RING_BYTES  32768
#define MSHOT_RULES_BYTES 4096
#define MSHOT_EVENT       "cycles"
#define MSHOT_PERIOD      124021

#define MSHOT_CPUS          2
#define MSHOT_CURRENT_CPU() ((unsigned)BOARD_SYSTEM_REGISTER(mpidr_el1) & 0xff)

/* The system counter, in steps of 10 microseconds, so that a row's time is short. */
#define MSHOT_CLOCK()  ((uint32_t)(BOARD_SYSTEM_REGISTER(cntvct_el0) / 625))
#define MSHOT_CLOCK_HZ 100000

#define BOARD_SYSTEM_REGISTER(name)                                                                \
    ({                                                                                             \
        uint64_t value_;                                                                           \
        __asm__ volatile("mrs %0, " #name : "=r"(value_));                                         \
        value_;                                                                                    \
    })

#define BOARD_TASK_STACK_BYTES 4096
#define BOARD_BAD_ADDRESS      0x70000000
