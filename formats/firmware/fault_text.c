/* Puts a processor's fault registers into words. */
#include "formats/firmware/fault_text.h"

#include <inttypes.h>
#include <string.h>

#include "formats/firmware/freestanding/fault.h"

#define NAME_OF(names, number, otherwise)                                                          \
    ((number) < COUNT_OF(names) && (names)[number] ? (names)[number] : (otherwise))

static void set_address(struct firmware_fault *fault, bool valid, uint64_t address)
{
    if (valid) {
        fault->has_address = true;
        fault->address = address;
    }
}

/* Returns the separator for what follows. */
static const char *list_causes(struct buffer *text, const char *separator, uint64_t bits,
                               const char *const *causes, size_t count)
{
    for (size_t bit = 0; bit < count; bit++) {
        if (bits >> bit & 1 && causes[bit]) {
            buffer_format(text, "%s%s", separator, causes[bit]);
            separator = ", ";
        }
    }
    return separator;
}

static void decode_cortex_m(const uint64_t *values, struct firmware_fault *fault)
{
    static const char *const exceptions[] = {
        [2] = "NMI",      [3] = "HardFault",  [4] = "MemManage",
        [5] = "BusFault", [6] = "UsageFault", [7] = "SecureFault",
    };
    static const char *const causes[32] = {
        [0] = "instruction fetch from protected memory (IACCVIOL)",
        [1] = "access to protected memory (DACCVIOL)",
        [3] = "protected stack on return from an exception (MUNSTKERR)",
        [4] = "stack overflow into protected memory (MSTKERR)",
        [5] = "protected stack when saving FPU state (MLSPERR)",
        [8] = "bus error on an instruction fetch (IBUSERR)",
        [9] = "bus error on a data access (PRECISERR)",
        [10] = "bus error on an earlier write (IMPRECISERR)",
        [11] = "bus error on return from an exception (UNSTKERR)",
        [12] = "stack pointer outside memory (STKERR)",
        [13] = "bus error when saving FPU state (LSPERR)",
        [16] = "undefined instruction (UNDEFINSTR)",
        [17] = "jump to an address without the Thumb bit (INVSTATE)",
        [18] = "bad return from an exception (INVPC)",
        [19] = "the FPU is off or absent (NOCP)",
        [20] = "stack overflow (STKOF)",
        [24] = "unaligned access (UNALIGNED)",
        [25] = "division by zero (DIVBYZERO)",
    };
    static const char *const secure_causes[] = {
        [0] = "call into secure code that is no entry point (INVEP)",
        [1] = "bad signature in an exception's frame (INVIS)",
        [2] = "bad return from a non-secure exception (INVER)",
        [3] = "non-secure access to secure memory (AUVIOL)",
        [4] = "plain branch into non-secure code (INVTRAN)",
        [5] = "secure memory when saving FPU state (LSPERR)",
        [7] = "error in the lazy saving of FPU state (LSERR)",
    };
    enum {
        SFAR_VALID = 1 << 6,
        MMFAR_VALID = 1 << 7,
        BFAR_VALID = 1 << 15,
        VECTOR_TABLE = 1 << 1,
        FIRST_IRQ = 16
    };
    const uint64_t debug_event = UINT64_C(1) << 31;
    uint64_t exception = values[0], active = values[1] & 0x1ff, cfsr = values[2], hfsr = values[3];
    uint64_t sfsr = values[6];

    struct buffer *text = &fault->text;
    if (exception >= FIRST_IRQ)
        buffer_format(text, "unexpected interrupt %" PRIu64, exception - FIRST_IRQ);
    else
        buffer_append_text(text, NAME_OF(exceptions, exception, "unexpected system exception"));
    const char *separator = list_causes(text, ": ", cfsr, causes, COUNT_OF(causes));
    separator = list_causes(text, separator, sfsr, secure_causes, COUNT_OF(secure_causes));
    if (hfsr & VECTOR_TABLE)
        buffer_format(text, "%sbus error on reading the vector table (VECTTBL)", separator);
    else if (hfsr & debug_event)
        buffer_format(text, "%sbreakpoint with no debugger (DEBUGEVT)", separator);
    if (active >= FIRST_IRQ)
        buffer_format(text, ", in the handler of interrupt %" PRIu64, active - FIRST_IRQ);
    if (cfsr || hfsr)
        buffer_format(text, " [CFSR 0x%08" PRIx64 ", HFSR 0x%08" PRIx64 "]", cfsr, hfsr);
    if (sfsr)
        buffer_format(text, " [SFSR 0x%08" PRIx64 "]", sfsr);
    set_address(fault, sfsr & SFAR_VALID, values[7]);
    set_address(fault, cfsr & BFAR_VALID, values[5]);
    set_address(fault, cfsr & MMFAR_VALID, values[4]);
}

/* The status codes of AArch64, and of ARMv7's long descriptors. */
static const char *long_abort_name(uint64_t status)
{
    static const char *const by_level[] = {"address too wide", "translation fault",
                                           "access flag fault", "permission fault"};
    static const char *const others[] = {[0x10] = "bus error",
                                         [0x11] = "bus error on an earlier access",
                                         [0x21] = "unaligned access"};
    status &= 0x3f;
    return status < 0x10 ? by_level[status / 4] : NAME_OF(others, status, "memory fault");
}

static void decode_armv7_a(const uint64_t *values, struct firmware_fault *fault)
{
    static const char *const short_names[] = {
        [1] = "unaligned access",  [2] = "breakpoint",
        [3] = "access flag fault", [5] = "translation fault",
        [6] = "access flag fault", [7] = "translation fault",
        [8] = "bus error",         [9] = "domain fault",
        [11] = "domain fault",     [13] = "permission fault",
        [15] = "permission fault", [22] = "bus error on an earlier access",
    };
    enum {
        UNDEFINED = 1,
        DATA_ABORT = 4,
        LONG = 1 << 9,
        WRITE = 1 << 11,
        ASYNCHRONOUS = 22
    };
    uint64_t vector = values[0], fsr = values[2], status = (fsr & 0xf) | (fsr >> 6 & 0x10);
    if (vector == UNDEFINED) {
        buffer_append_text(&fault->text, "undefined instruction");
        return;
    }
    const char *access = fsr & WRITE ? "data abort on a write" : "data abort on a read";
    buffer_format(&fault->text, "%s: %s [FSR 0x%08" PRIx64 "]",
                  vector == DATA_ABORT ? access : "prefetch abort",
                  fsr & LONG ? long_abort_name(fsr) : NAME_OF(short_names, status, "memory fault"),
                  fsr);
    set_address(fault, fsr & LONG || status != ASYNCHRONOUS, values[3]);
}

static void decode_aarch64(const uint64_t *values, struct firmware_fault *fault)
{
    static const char *const classes[] = {
        [0x00] = "undefined instruction",
        [0x07] = "the FPU is off",
        [0x0d] = "bad branch target",
        [0x0e] = "illegal execution state",
        [0x15] = "supervisor call",
        [0x18] = "trapped system register",
        [0x1c] = "bad pointer signature",
        [0x20] = "instruction abort",
        [0x21] = "instruction abort",
        [0x22] = "unaligned PC",
        [0x24] = "data abort",
        [0x25] = "data abort",
        [0x26] = "unaligned stack pointer",
        [0x2c] = "floating-point exception",
        [0x2f] = "system error",
        [0x3c] = "breakpoint",
    };
    enum {
        WRITE = 1 << 6,
        ADDRESS_INVALID = 1 << 10
    };
    uint64_t esr = values[0], class = esr >> 26 & 0x3f;
    bool on_data = (class | 1) == 0x25, is_abort = on_data || (class | 1) == 0x21;
    buffer_append_text(&fault->text, NAME_OF(classes, class, "exception"));
    if (on_data)
        buffer_append_text(&fault->text, esr & WRITE ? " on a write" : " on a read");
    if (is_abort)
        buffer_format(&fault->text, ": %s", long_abort_name(esr));
    buffer_format(&fault->text, " [ESR 0x%08" PRIx64 "]", esr);
    set_address(fault, is_abort && !(esr & ADDRESS_INVALID), values[2]);
}

static void decode_riscv(const uint64_t *values, struct firmware_fault *fault)
{
    static const char *const causes[] = {
        [0] = "unaligned instruction", [1] = "instruction access fault",
        [2] = "illegal instruction",   [3] = "breakpoint",
        [4] = "unaligned load",        [5] = "load access fault",
        [6] = "unaligned store",       [7] = "store access fault",
        [8] = "environment call",      [9] = "environment call",
        [11] = "environment call",     [12] = "instruction page fault",
        [13] = "load page fault",      [15] = "store page fault",
    };
    enum {
        CAUSES_WITH_AN_ADDRESS = 0xb0f3
    };
    uint64_t cause = values[0];
    buffer_format(&fault->text, "%s [%s 0x%" PRIx64 "]", NAME_OF(causes, cause, "unexpected trap"),
                  values[3] ? "scause" : "mcause", cause);
    set_address(fault, cause < COUNT_OF(causes) && CAUSES_WITH_AN_ADDRESS >> cause & 1, values[2]);
}

static void decode_sparc(const uint64_t *values, struct firmware_fault *fault)
{
    static const char *const traps[] = {
        [0x01] = "instruction access exception",
        [0x02] = "illegal instruction",
        [0x03] = "privileged instruction",
        [0x04] = "the FPU is off",
        [0x07] = "unaligned access",
        [0x08] = "floating-point exception",
        [0x09] = "data access exception",
        [0x0a] = "tag overflow",
        [0x0b] = "watchpoint",
        [0x21] = "instruction access error",
        [0x29] = "data access error",
        [0x2a] = "division by zero",
        [0x2b] = "bus error on an earlier write",
    };
    buffer_format(&fault->text, "%s [trap 0x%02" PRIx64 "]",
                  NAME_OF(traps, values[0], "unexpected trap"), values[0]);
}

void firmware_fault_decode(const uint64_t *status, size_t count, struct firmware_fault *fault)
{
    static void (*const decoders[])(const uint64_t *, struct firmware_fault *) = {
        [MSHOT_FAULT_CORTEX_M] = decode_cortex_m, [MSHOT_FAULT_ARMV7_A] = decode_armv7_a,
        [MSHOT_FAULT_AARCH64] = decode_aarch64,   [MSHOT_FAULT_RISCV] = decode_riscv,
        [MSHOT_FAULT_SPARC] = decode_sparc,
    };
    uint64_t values[MSHOT_FAULT_MAX_VALUES] = {0};
    memcpy(values, status, MIN_OF(count, COUNT_OF(values)) * sizeof *values);
    if (values[0] < COUNT_OF(decoders) && decoders[values[0]])
        decoders[values[0]](values + 1, fault);
    else if (values[0] == MSHOT_FAULT_NONE)
        buffer_append_text(&fault->text, "a fault that the firmware's own handler stored");
    else
        buffer_append_text(&fault->text, "a fault of an unknown processor");
}
