/* Building and running firmware from a test. Each run leaves r.mshot, ram.bin and serial.log in
 * scratch(). */
#ifndef TESTS_FIRMWARE_BOARDS_H
#define TESTS_FIRMWARE_BOARDS_H

#include "tests/firmware/programs/cases.h"
#include "tests/support/shell.h"

/* Each defines the test BEHAVIOUR_on_BOARD for some boards, from the function of that name. */
#define ON_BOARD(suite, behaviour, name, board)                                                    \
    Test(suite, behaviour##_on_##name)                                                             \
    {                                                                                              \
        behaviour(board);                                                                          \
    }
#define ON_MPS2(suite, behaviour)                                                                  \
    ON_BOARD(suite, behaviour, m3, "mps2-an385")                                                   \
    ON_BOARD(suite, behaviour, m4, "mps2-an386")
#define ON_CORTEX_M(suite, behaviour)                                                              \
    ON_MPS2(suite, behaviour)                                                                      \
    ON_BOARD(suite, behaviour, m0, "microbit")
#define ON_M33(suite, behaviour)  ON_BOARD(suite, behaviour, m33, "mps2-an505")
#define ON_RV32(suite, behaviour) ON_BOARD(suite, behaviour, riscv32, "virt-riscv32")
#define ON_ALL_BUT_SPARC(suite, behaviour)                                                         \
    ON_CORTEX_M(suite, behaviour)                                                                  \
    ON_BOARD(suite, behaviour, armv7, "virt-armv7")                                                \
    ON_BOARD(suite, behaviour, armv8, "virt-armv8")                                                \
    ON_BOARD(suite, behaviour, riscv, "virt-riscv")
#define ON_EVERY_BOARD(suite, behaviour)                                                           \
    ON_ALL_BUT_SPARC(suite, behaviour)                                                             \
    ON_BOARD(suite, behaviour, sparc, "leon3")

/* Runs the example's Makefile with these further arguments, in a folder of that name that tests
 * share, and copies NAME.elf, NAME.bin and board.sh to scratch(). */
void build_firmware(const char *board, const char *folder, const char *name, const char *arguments);

void build_demo(const char *board);
void build_cases(const char *board);

/* Runs NAME.bin until it halts, and recovers its RAM. */
void run_firmware(const char *name, const char *qemu_options);

void run_demo(const char *board);
void run_case(const char *board, enum scenario scenario);

/* QEMU's option that has NAME.bin play the scenario. */
const char *scenario_option(const char *name, unsigned scenario);

/* Builds programs/NAME.c with these further arguments, and runs it. */
void run_program(const char *board, const char *name, const char *arguments, unsigned scenario);

/* The state and the functions of a task at the crash, with spaces between. */
const char *task_summary(const char *name);

unsigned long symbol_address(const char *name, const char *symbol);

/* Of r.mshot: the crash's functions from the innermost, with spaces between; and what jq prints. */
const char *crash_stack(void);
const char *info_json(const char *filter);

/* Fails unless each caller and callee in the folded stacks is among the "caller>callee" words of
 * `calls`. What microshot's own functions call is not looked at. */
void assert_only_true_calls(const char *folded, const char *calls);

#define assert_begins(text, start)                                                                 \
    do {                                                                                           \
        const char *whole_ = (text), *start_ = (start);                                            \
        cr_assert(!strncmp(whole_, start_, strlen(start_)), "'%s' does not begin '%s'", whole_,    \
                  start_);                                                                         \
    } while (0)

#endif
