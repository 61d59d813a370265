/* Building fleet.c, and running it to its end or behind QEMU's gdb server. */
#ifndef TESTS_FIRMWARE_FLEET_SUPPORT_H
#define TESTS_FIRMWARE_FLEET_SUPPORT_H

#include "tests/firmware/boards.h"
#include "tests/firmware/programs/fleet.h"

#define FLEET_BOARD "mps2-an385"

/* Releases 1 to 3 are optimised in different ways. */
void build_fleet(const char *board, int release);

/* QEMU's options that have fleet.bin play it. They live until the next call. */
const char *fleet_options(enum fleet_scenario scenario, int variation);

/* Starts QEMU on NAME.bin, halted at its reset, with a gdb server on loopback. The file `server`
 * then holds its HOST:PORT. A test that calls it has stop_server as its `.fini`. */
void start_server(const char *name, const char *options);
void stop_server(void);

/* Gives QEMU's monitor a command, and returns the reply. */
const char *ask_monitor(const char *command);

#endif
