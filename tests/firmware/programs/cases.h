/* What cases.c can be told to do. QEMU writes the number to `scenario` at every reset. */
#ifndef TESTS_FIRMWARE_CASES_H
#define TESTS_FIRMWARE_CASES_H

enum scenario {
    CASE_REGISTERS = 1,
    CASE_REGISTERS_UNALIGNED,
    CASE_REGISTERS_AFTER_FPU,
    CASE_ASSERT,
    CASE_DECOYS,
    CASE_ENDLESS_RECURSION,
    CASE_NONSENSE_BOUNDS,
    CASE_BAD_POINTER_CALL,
    CASE_FAULT_IN_INTERRUPT,
    CASE_FAULT_IN_HOOK,
    CASE_MANY_TASKS,
    CASE_NO_TABLES,
    CASE_HANG_IN_TASK,
    CASE_HANG_IN_HANDLER,
    CASE_HANG_IN_NESTED_HANDLER_AFTER_FPU,
    CASE_HANG_IN_HANDLER_ON_MAIN_STACK,
    CASE_HANG_IN_CRITICAL_SECTION,
    CASE_RESET_LOOP,
    CASE_CLEARED_CRASH,
    CASE_NOISE,
    CASE_READ_IN_PARTS,
    CASE_FOREVER,
};

/* fault_with_registers() puts this plus its number in each register, but SP in this one. */
#define KNOWN_VALUE       0x100
#define REGISTER_WITH_SP  6
#define BOOTS_IN_THE_LOOP 12

#endif
