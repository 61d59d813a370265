/* Copy this to mshot_config.h in a folder on your include path. Only MSHOT_MEMORY is required; the
 * others show their defaults. docs/firmware-reference.md explains each. */

/* The start and end of each range that can be read without a fault: every RAM that holds a stack,
 * then the flash that holds tasks' names and asserts' texts. */
#define MSHOT_MEMORY                                                                               \
    {0x20000000, 0x20010000},                                                                      \
    {                                                                                              \
        0x08000000, 0x08040000                                                                     \
    }

/* How often your timer calls mshot_sample(). */
/* #define MSHOT_SAMPLE_HZ 997 */

/* RAM for samples and the crash. */
/* #define MSHOT_RING_BYTES 16384 */

/* Flash for the unwind rules. `microshot rules` says how much it needs. */
/* #define MSHOT_RULES_BYTES 8192 */

/* 0 leaves the encoder out. */
/* #define MSHOT_COMPRESS 1 */
