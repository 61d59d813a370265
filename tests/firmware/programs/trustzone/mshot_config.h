/* The third SRAM is the non-secure side's. */
#include "examples/firmware/boards/mps2-an505/mshot_config.h"

#undef MSHOT_MEMORY
#ifdef BOARD_IS_NON_SECURE
#define MSHOT_MEMORY                                                                               \
    {0x28300000, 0x28310000},                                                                      \
    {                                                                                              \
        0x28200000, 0x28240000                                                                     \
    }
#undef BOARD_TIMER
#undef BOARD_UART
#define BOARD_TIMER 0x40000000
#define BOARD_UART  0x40200000
#else
#define MSHOT_MEMORY                                                                               \
    {0x38000000, 0x38010000}, {0x10000000, 0x10040000},                                            \
    {                                                                                              \
        0x28300000, 0x28310000                                                                     \
    }
#endif
