/* What fleet.c can be told to do. QEMU writes the number to `scenario` at every reset. */
#ifndef TESTS_FIRMWARE_FLEET_H
#define TESTS_FIRMWARE_FLEET_H

enum fleet_scenario {
    FLEET_BAD_PACKET = 1,
    FLEET_BAD_SETTING,
    FLEET_ASSERT,
    FLEET_RECURSION,
    FLEET_HANG,
    FLEET_FAULTS = FLEET_HANG,
    FLEET_PRINTS,
    FLEET_RARE_PRINTS,
    FLEET_FOREVER,
    FLEET_THROUGH_ROM,
    FLEET_REPORTS_EACH_CRASH,
    FLEET_HANG_ENDS_IN_HANDLER,
};

#define FLEET_PRINT_COUNT 12
#define FLEET_ROM_ADDRESS 0x30000

#endif
