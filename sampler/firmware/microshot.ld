/* microshot's sections. Name your memory regions before SECTIONS:
 *
 *     REGION_ALIAS("MSHOT_FLASH", FLASH);
 *     REGION_ALIAS("MSHOT_RAM", RAM);
 *
 * and put `INCLUDE microshot.ld` in it, after the code and before .data. That leaves the ring
 * outside what start-up code copies and clears. */

.note.gnu.build-id : ALIGN(4) {
    mshot_build_id_note = .;
    KEEP(*(.note.gnu.build-id))
    ASSERT(. > mshot_build_id_note, "microshot needs a build ID: link with -Wl,--build-id");
} > MSHOT_FLASH

.mshot_rules : ALIGN(4) {
    mshot_rules = .;
    KEEP(*(.mshot_rules))
} > MSHOT_FLASH

.mshot_ring (NOLOAD) : ALIGN(16) {
    KEEP(*(.mshot_ring))
} > MSHOT_RAM
