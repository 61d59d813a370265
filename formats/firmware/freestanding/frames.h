/* Frames whose layout the processor dictates. Firmware and the host both step over them. */
#ifndef FORMATS_FIRMWARE_FRAMES_H
#define FORMATS_FIRMWARE_FRAMES_H

#include <stdbool.h>
#include <stdint.h>

/* What a Cortex-M pushes when it takes an exception. */
struct mshot_exception_frame {
    uint32_t r0_to_r3[4], r12, lr, pc, xpsr;
};

/* What lies below that frame once a non-secure handler has interrupted secure code. */
struct mshot_secure_frame {
    uint32_t signature, reserved, r4_to_r11[8];
};

#define MSHOT_LINK_AT_RESET 0xffffffffu

/* Frames for TrustZone's other side, whose stack cannot be seen. The first is also the return
 * address, FNC_RETURN, of a function that secure code called. */
#define MSHOT_FRAME_SECURE     0xfefffffeu
#define MSHOT_FRAME_NON_SECURE 0xfefffff0u

/* Before ARMv8-M, the bits for TrustZone are all set. */
enum {
    MSHOT_EXC_RETURN_SECURE_HANDLER = 1 << 0,
    MSHOT_EXC_RETURN_PROCESS_STACK = 1 << 2,
    MSHOT_EXC_RETURN_NO_FPU_STATE = 1 << 4,
    MSHOT_EXC_RETURN_NO_SECURE_FRAME = 1 << 5,
    MSHOT_EXC_RETURN_SECURE_STACK = 1 << 6,
    MSHOT_XPSR_STACK_WAS_ALIGNED = 1 << 9,
    MSHOT_FPU_STATE_BYTES = 72,
};

/* Whether a return address is an EXC_RETURN, which says that such a frame comes next. */
static inline bool mshot_is_exception_return(uint32_t address)
{
    return address >= 0xffffff00u && address < MSHOT_LINK_AT_RESET - 1;
}

/* The frame that stands for the interrupted code if that ran on TrustZone's other side, or 0. */
static inline uint32_t mshot_other_side(uint32_t exception_return)
{
    bool was_secure = exception_return & MSHOT_EXC_RETURN_SECURE_STACK;
    if (was_secure == (bool)(exception_return & MSHOT_EXC_RETURN_SECURE_HANDLER))
        return 0;
    return was_secure ? MSHOT_FRAME_SECURE : MSHOT_FRAME_NON_SECURE;
}

static inline bool mshot_has_secure_frame(uint32_t exception_return)
{
    return exception_return & MSHOT_EXC_RETURN_SECURE_STACK &&
           !(exception_return & MSHOT_EXC_RETURN_NO_SECURE_FRAME);
}

/* How far the exception lowered the stack pointer. */
static inline uint32_t mshot_exception_frame_bytes(uint32_t exception_return, uint32_t xpsr)
{
    return sizeof(struct mshot_exception_frame) +
           (exception_return & MSHOT_EXC_RETURN_NO_FPU_STATE ? 0 : MSHOT_FPU_STATE_BYTES) +
           (xpsr & MSHOT_XPSR_STACK_WAS_ALIGNED ? 4 : 0);
}

/* A SPARC register window, as it is saved at its stack pointer. */
struct mshot_window {
    uint32_t l0, trap_pc, l2_to_l7[6], i0_to_i5[6], fp, link;
};

#endif
