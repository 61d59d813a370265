/* A stand-in for a board: a small ELF, and a ring written as firmware writes one. */
#ifndef TESTS_SUPPORT_DEVICE_RING_H
#define TESTS_SUPPORT_DEVICE_RING_H

#include "formats/ring/description.h"
#include "formats/ring/freestanding/row.h"

enum {
    DEVICE_RING_BYTES = 16 << 10,
    DEVICE_FUNCTIONS = 3,
};

#define DEVICE_RING_ADDRESS 0x20000000u

/* Its functions are first, second and third, each called by reset. */
struct device_firmware {
    struct build_id build_id;
    uintptr_t reset, functions[DEVICE_FUNCTIONS];
};

/* Links it in scratch(). `id` is a build ID of four bytes, or 0 for none. */
struct device_firmware device_firmware_link(const char *name, uint32_t id);

struct device_ring {
    _Alignas(uint32_t) uint8_t memory[DEVICE_RING_BYTES];
    const struct device_firmware *firmware;
    struct event_description event;
    uint64_t throttled; /* set it before adding a sample */

    uint32_t sequence, samples;
    size_t sealed_end;
    uint64_t stored_throttled;
    struct mshot_lane lane;
    struct mshot_row_state state;
    uintptr_t frames[2];
};

void device_ring_init(struct device_ring *ring, const struct device_firmware *firmware,
                      struct event_description event);

/* A sample at `pc`, called by reset, in the task "app". Fails the test when the ring is full. */
void device_ring_add(struct device_ring *ring, uintptr_t pc, uint64_t weight, bool kernel_mode);

#endif
