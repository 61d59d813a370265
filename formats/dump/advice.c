/* Why a dump gave no recording, and how to get one that does. */
#include "formats/dump/advice.h"

#include <inttypes.h>

#include "base/units.h"
#include "formats/dump/freestanding/device.h"
#include "formats/elf/symbols.h"

struct dump_range dump_ring_of_firmware(struct elf_file *elf)
{
    struct elf_symbol symbol;
    if (elf_file_find_symbol(elf, MSHOT_RING_SYMBOL, &symbol) && symbol.size)
        return (struct dump_range){symbol.address, symbol.size};
    const struct elf_section *section = elf_file_section(elf, MSHOT_RING_SECTION);
    return section ? (struct dump_range){section->address, section->size} : (struct dump_range){0};
}

static struct error *tell_what_to_dump(struct error *error, struct elf_file *elf)
{
    if (!elf)
        return error_hint(error, "add --elf FIRMWARE, to be told which addresses to dump");
    struct dump_range ring = dump_ring_of_firmware(elf);
    if (!ring.size)
        return error_hint(error,
                          "check --elf: %s has no " MSHOT_RING_SYMBOL ", so it does not link "
                          "microshot's firmware library",
                          elf->path);
    uint64_t end = ring.address + ring.size;
    return error_hint(error,
                      "dump 0x%08" PRIx64 " to 0x%08" PRIx64
                      " (%s), before the board loses power:\n"
                      "    gdb:      dump binary memory ring.bin 0x%08" PRIx64 " 0x%08" PRIx64 "\n"
                      "    OpenOCD:  dump_image ring.bin 0x%08" PRIx64 " 0x%" PRIx64 "\n"
                      "    J-Link:   savebin ring.bin 0x%08" PRIx64 " 0x%" PRIx64,
                      ring.address, end, units_size(ring.size).text, ring.address, end,
                      ring.address, ring.size, ring.address, ring.size);
}

static struct error *describe_empty_ring(const struct dump *dump, const char *name)
{
    if (dump->missing_bytes)
        return error_new("%s lacks %s bytes of the ring, and no block in the rest is intact", name,
                         units_count(dump->missing_bytes).text);
    if (dump->bad_lines)
        return error_new("%s has %s damaged lines, and no block of the ring is intact", name,
                         units_count(dump->bad_lines).text);
    return error_new("the ring in %s has no intact block: it is damaged, or nothing was recorded",
                     name);
}

struct error *dump_explain_failure(const struct dump *dump, const char *name, struct elf_file *elf)
{
    if (dump->obstacle)
        return error_hint(
            error_new("cannot read the Zephyr coredump in %s: %s", name, dump->obstacle),
            "capture all its lines, from #CD:BEGIN# to #CD:END#");
    if (dump->newer_version)
        return error_hint(
            error_new("the ring in %s is damaged, or in format version %u, which this "
                      "microshot cannot read",
                      name, dump->newer_version),
            "read it with a newer microshot");
    if (dump->gave_up)
        return tell_what_to_dump(
            error_new("%s is so full of damaged blocks that the search was given up", name), elf);
    if (dump->saw_ring && dump->form == DUMP_SERIAL_LOG)
        return error_hint(describe_empty_ring(dump, name),
                          "have the device print the ring again, with flow control or more slowly");
    if (dump->saw_ring)
        return tell_what_to_dump(describe_empty_ring(dump, name), elf);
    if (dump->form == DUMP_COMPRESSED)
        return error_hint(error_new("%s is compressed", name),
                          "unpack it first, as in: zcat DUMP.gz | microshot recover - …");
    if (dump->form == DUMP_PROGRAM)
        return tell_what_to_dump(error_new("%s is a program, not a dump of its memory", name), elf);
    if (!dump->file_bytes)
        return tell_what_to_dump(error_new("%s is empty", name), elf);

    struct error *error =
        error_new("there is no ring in %s (%s, read as %s)%s", name,
                  units_size(dump->file_bytes).text, dump_form_name(dump->form),
                  dump->form == DUMP_LISTING
                      ? "\n  its addresses and values must both be in hex, as from gdb's x/Nxw"
                      : "");
    if (dump->form == DUMP_CORE && !(elf && dump_ring_of_firmware(elf).size))
        return error_hint(error, "a process's core has a ring only under record --via signal or "
                                 "libmicroshot;\n  for a board's, add --elf FIRMWARE to be told "
                                 "which addresses to dump");
    return tell_what_to_dump(error, elf);
}
