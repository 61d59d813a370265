/* microshot recover, on dumps that gdb, objcopy, xxd and hexdump made of a known ring. */
#include <stdio.h>

#include "base/buffer.h"
#include "base/text.h"
#include "formats/dump/freestanding/device.h"
#include "tests/support/device_ring.h"
#include "tests/support/random.h"
#include "tests/support/shell.h"

#define RECOVER "microshot recover --elf board.elf -o out.mshot "
#define FOLDED  "app;reset;first 1200\napp;reset;second 600\napp;reset;third 200\n"
#define GDB     "gdb-multiarch -nx -q -batch "

enum {
    SAMPLES = 2000,
    NOISE_BYTES = 4096,
};

static struct device_firmware firmware;
static struct device_ring ring;

static void append_word(struct buffer *bytes, uint32_t word)
{
    word = mshot_le32(word);
    buffer_append(bytes, &word, sizeof word);
}

static void write_serial_log(const char *name)
{
    AUTO_BUFFER struct buffer log = {0};
    AUTO_BUFFER struct buffer line = {0};
    for (uint32_t offset = 0; offset < DEVICE_RING_BYTES; offset += MSHOT_LINE_DATA_BYTES) {
        line.size = 0;
        append_word(&line, ring.samples);
        append_word(&line, offset);
        append_word(&line, DEVICE_RING_BYTES);
        buffer_append(&line, ring.memory + offset, MSHOT_LINE_DATA_BYTES);
        append_word(&line, mshot_checksum(MSHOT_CHECKSUM_START, line.data, line.size));
        buffer_append_text(&log, MSHOT_LINE_PREFIX);
        text_append_hex(&log, line.data, line.size);
        buffer_append_byte(&log, '\n');
    }
    write_file(name, log.data, log.size);
}

static void run_board(const struct device_firmware *running, unsigned samples)
{
    device_ring_init(&ring, running, (struct event_description){.name = "timer", .period = 1});
    for (unsigned i = 0; i < samples; i++)
        device_ring_add(&ring, running->functions[(i % 10 >= 6) + (i % 10 == 9)], 1, false);
}

/* Leaves board.elf, ring.bin, uart.log, and ram.bin, which has noise around the ring. */
static void set_up(void)
{
    firmware = device_firmware_link("board.elf", 0xb0a2d001);
    run_board(&firmware, SAMPLES);
    write_file("ring.bin", ring.memory, sizeof ring.memory);
    write_serial_log("uart.log");
    uint8_t noise[NOISE_BYTES];
    uint64_t seed = 1;
    for (size_t i = 0; i < sizeof noise; i++)
        noise[i] = (uint8_t)random_next(&seed);
    write_file("noise.bin", noise, sizeof noise);
    shell_ok("cat noise.bin ring.bin noise.bin >ram.bin");
}

TestSuite(recover, .init = set_up);

static struct ran recover_output_of(const char *command)
{
    return shell("(%s) >dump && " RECOVER "dump && microshot fold out.mshot", command);
}

static void assert_whole(const char *command, const char *form)
{
    struct ran ran = recover_output_of(command);
    cr_assert_str_eq(ran.out, FOLDED, "%s\ngave %s%s", command, ran.out, ran.err);
    assert_contains(ran.err, form);
    assert_lacks(ran.err, "lacked");
    assert_lacks(ran.err, "damaged");
}

static void assert_refused(const char *command, const char *reason)
{
    struct ran ran = recover_output_of(command);
    cr_assert_eq(ran.status, 1, "%s", ran.err);
    assert_contains(ran.err, reason);
    cr_assert_neq(shell("test -e out.mshot").status, 0);
}

Test(recover, raw_memory_is_read_from_any_base)
{
    assert_whole("cat ring.bin", "raw memory");
    assert_whole("cat ram.bin", "raw memory");
    assert_whole("printf '\\037\\213\\010'; cat ram.bin", "raw memory");
    shell_ok("zstd -tq out.mshot");
}

Test(recover, headers_that_straddle_the_search_window_are_found)
{
    for (int before = 1; before < 70; before += 17) {
        char command[64];
        snprintf(command, sizeof command, "head -c %d /dev/zero; cat ring.bin", (1 << 18) - before);
        assert_whole(command, "raw memory");
    }
}

Test(recover, reads_a_pipe_and_writes_one)
{
    cr_assert_str_eq(shell_ok("gzip <uart.log | zcat | microshot recover - --elf board.elf -o - |"
                              " microshot fold -"),
                     FOLDED);
}

Test(recover, reads_objcopys_hex_and_s_records)
{
    const char *convert = "objcopy -I binary -O %s --change-addresses %s ram.bin x && %s x";
    const char *const cases[][4] = {
        {"ihex", "0x2000e001", "cat", "Intel HEX"},
        {"ihex", "0x1e000", "tr A-F a-f <", "Intel HEX"},
        {"srec", "0", "cat", "S-records"},
        {"srec", "0x20000", "tac", "S-records"},
        {"srec --srec-len=250", "0x80000000", "sed 's/^/[0.5] /'", "S-records"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char command[160];
        snprintf(command, sizeof command, convert, cases[i][0], cases[i][1], cases[i][2]);
        assert_whole(command, cases[i][3]);
    }
}

Test(recover, reads_xxd_and_hexdump_in_their_usual_layouts)
{
    const char *const commands[] = {
        "xxd ram.bin",
        "xxd -a -u ram.bin",
        "xxd -g1 -c 7 ram.bin",
        "xxd -g4 ram.bin",
        "xxd -e ram.bin",
        "xxd -g0 -c32 ram.bin",
        "xxd -p ram.bin",
        "hexdump -C ram.bin",
        "hexdump ring.bin",
        "od -Ax -tx1z ram.bin",
        "xxd -i ram.bin",
        "xxd -p -c4 ram.bin",
        "od -An -v -tx1 ram.bin",
    };
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        assert_whole(commands[i], "hex listing");
}

Test(recover, reads_gdbs_listings_of_either_byte_order)
{
    require_program("gdb-multiarch");
    shell_ok("for order in little big; do objcopy -I binary -O elf32-$order --change-addresses %#x "
             "ring.bin $order.elf; done; " GDB
             "little.elf -ex 'x/16384xb %#x' -ex 'echo CUT\\n' -ex 'x/2048xg %#x' >little.txt; " GDB
             "big.elf -ex 'set endian big' -ex 'x/4096xw %#x' >big.txt",
             DEVICE_RING_ADDRESS, DEVICE_RING_ADDRESS, DEVICE_RING_ADDRESS, DEVICE_RING_ADDRESS);
    assert_contains(shell_ok("cat big.txt"), "0x5a2a4d18");
    assert_whole("sed '/CUT/,$d' little.txt | expand", "hex listing");
    assert_whole("sed '1,/CUT/d; 20~20s/^/--Type <RET> for more, q to quit--/' little.txt",
                 "hex listing");
    assert_whole("cat big.txt", "hex listing");
}

/* hexdump imitates the debuggers, in the layouts that their transcripts show. */
#define LISTED(layout) "hexdump -v -e " layout " ram.bin"
#define OPENOCD_MDB    LISTED("'\"0x2%07_ax: \" 32/1 \"%02x \" \" \\r\\n\"'")
#define OPENOCD_MDH    LISTED("'\"0x2%07_ax: \" 16/2 \"%04x \" \"\\n\"'")
#define OPENOCD_MDW    LISTED("'\"0x2%07_ax: \" 8/4 \"%08x \" \" \\n\"'")
#define J_LINK_MEM32   LISTED("'\"2%07_ax = \" 4/4 \"%08X \" \"\\r\\n\"'")
#define J_LINK_MEM                                                                                 \
    LISTED("'\"2%07_ax = \" 8/1 \"%02X \" \"  \" 8/1 \"%02X \" \"  \"' -e '16/1 \"%_p\" \"\\n\"'")
#define GDB_TEMPLATE LISTED("'\"0x2%07_ax <pool<int>::ram+8>:\" 4/4 \" 0x%08x\" \"\\n\"'")

Test(recover, reads_the_listings_of_openocd_and_j_link)
{
    const char *const commands[] = {OPENOCD_MDB, OPENOCD_MDH,
                                    "echo '> mdw 0x20000000 6144';" OPENOCD_MDW,
                                    "echo 'J-Link>mem32 20000000 1800';" J_LINK_MEM32, J_LINK_MEM};
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        assert_whole(commands[i], "hex listing");
}

Test(recover, a_timestamp_or_a_symbol_is_not_taken_for_a_listings_address)
{
    const char *const commands[] = {
        J_LINK_MEM32 " | sed 's/^/13:00:01.123456: /'",
        GDB_TEMPLATE " | sed 's/^/1798203601 /'",
        "hexdump -C ring.bin | sed 's/^/[13:00:01] /'",
        "xxd -p ram.bin | sed 's/^/[13:00:01] /'",
    };
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        assert_whole(commands[i], "hex listing");
}

Test(recover, rows_that_a_terminal_wrapped_are_joined_again)
{
    const char *const commands[] = {
        OPENOCD_MDW " | fold -w 80",
        OPENOCD_MDW " | fold -w 66 | sed 's/ *$//'",
        OPENOCD_MDB " | fold -w 40",
        GDB_TEMPLATE " | fold -w 71",
    };
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        assert_whole(commands[i], "hex listing");
}

Test(recover, reads_a_serial_log_however_it_was_captured)
{
    const char *const commands[] = {
        "cat uart.log",
        "cat noise.bin; sed '3~7a sensor: 20 C' uart.log",
        "sed 's/^/\\x1b[32m[12:00:01.5] \\x1b[0m/; s/$/\\x1b[K\\r/' uart.log",
        "tr '\\n' '\\r' <uart.log",
        "head -n 500 uart.log | tr -d '\\n'; tail -n +501 uart.log",
        "sed 's/$/\\r/' uart.log | iconv -t UTF-16",
        "fold -w 40 uart.log",
        "fold -w 80 uart.log | sed 's/^/12:00:01 /'",
        "sed 's/$/dead battery/' uart.log",
    };
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        assert_whole(commands[i], "serial log");
}

Test(recover, repeats_of_a_dump_fill_each_others_gaps)
{
    assert_whole("sed 1~2d uart.log; echo again; sed 2~2d uart.log", "serial log");
}

Test(recover, takes_the_newest_whole_dump_of_a_log_unless_told)
{
    run_board(&firmware, 500);
    write_serial_log("earlier.log");
    assert_whole("cat earlier.log uart.log", "from 2 dumps in a serial log");

    /* After a loss of power, the same blocks hold other samples. */
    struct device_firmware other = firmware;
    other.functions[0] = firmware.functions[1];
    run_board(&other, 500);
    write_serial_log("other.log");
    assert_whole("cat other.log uart.log", "holds 2 dumps; taking number 2");
    assert_whole("cat uart.log; head -n 70 other.log", "holds 2 dumps; taking number 1");
    cr_assert_eq(folded_count(shell_ok("cat other.log uart.log | " RECOVER "- --pick 1 && "
                                       "microshot fold out.mshot"),
                              ""),
                 500);
    cr_assert_eq(shell(RECOVER "uart.log --pick 2").status, 2);
    assert_contains(recover_output_of("cat uart.log; head -n 1 other.log").err,
                    "last dump has no intact block");
}

Test(recover, prefers_the_ring_of_the_given_firmware)
{
    struct device_firmware earlier = firmware;
    earlier.build_id.bytes[0]++;
    run_board(&earlier, SAMPLES + 500);
    write_file("earlier.bin", ring.memory, sizeof ring.memory);
    assert_whole("cat earlier.bin ram.bin", "of another build");
}

Test(recover, missing_and_damaged_lines_cost_only_their_blocks)
{
    const char *const cases[][2] = {
        {"sed 70d uart.log", "lacked 32 bytes"},
        {"sed '70s/.$/g/' uart.log", "skipped 1 damaged line"},
        {"xxd ring.bin | sed 140d", "lacked 16 bytes"},
        {"objcopy -I binary -O ihex ring.bin x; sed '140s/^:10/:11/' x", "skipped 1 damaged line"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct ran ran = recover_output_of(cases[i][0]);
        assert_contains(ran.err, cases[i][1]);
        assert_contains(ran.err, "lost 1 damaged or missing block");
        cr_assert_eq(shell_number("microshot info --json out.mshot | jq .damaged_blocks"), 1);
        double kept = folded_count(ran.out, "");
        cr_assert(kept > SAMPLES * 0.7 && kept < SAMPLES, "%s", ran.out);
    }
}

Test(recover, overwritten_samples_are_not_blamed_on_a_damaged_neighbour)
{
    const uint32_t magic = mshot_le32(MSHOT_MAGIC_BLOCK);
    ((struct mshot_ring_header *)ring.memory)->overwritten_blocks = mshot_le32(2);
    for (int i = 0; i < 3; i++)
        memset(memmem(ring.memory, sizeof ring.memory, &magic, sizeof magic), 0, sizeof magic);
    write_file("ring.bin", ring.memory, sizeof ring.memory);
    assert_contains(recover_output_of("cat ring.bin").err, "lost 1 damaged or missing block\n");
}

Test(recover, a_damaged_dump_does_not_vouch_that_there_was_no_crash)
{
    ring.memory[ring.sealed_end - 8] ^= 1;
    write_file("ring.bin", ring.memory, sizeof ring.memory);
    assert_contains(shell_ok(RECOVER "ring.bin && microshot info out.mshot"), "one may have been");
}

Test(recover, a_cut_dump_gives_the_rest_and_the_recording_remembers)
{
    struct ran ran = recover_output_of("head -c 3000 ring.bin");
    cr_assert_gt(folded_count(ran.out, "first"), 0);
    assert_contains(ran.err, "lacked 13,384 bytes");
    assert_contains(shell_ok("microshot info out.mshot"), "lacked 13,384 bytes");

    ran = recover_output_of("tail -c +30 ring.bin");
    cr_assert_str_eq(ran.out, FOLDED);
    assert_contains(ran.err, "header was damaged or not dumped");
}

Test(recover, the_wrong_elf_is_refused_with_both_ids_unless_forced)
{
    device_firmware_link("board.elf", 0xb0a2d002);
    assert_refused("cat ram.bin", "b0a2d001");
    assert_refused("cat ram.bin", "b0a2d002");
    assert_refused("cat ram.bin", "--force");
    cr_assert_str_eq(shell_ok(RECOVER "ram.bin --force && microshot fold out.mshot"), FOLDED);
    assert_contains(shell_ok("microshot info out.mshot"), "names may be wrong");
}

Test(recover, names_outlive_the_elf_and_need_no_cache)
{
    cr_assert_str_eq(shell_ok("export XDG_CACHE_HOME=/dev/null; " RECOVER
                              "ram.bin && mkdir away && "
                              "cd away && microshot fold ../out.mshot"),
                     FOLDED);
    assert_contains(shell("microshot recover ram.bin").err, "add --elf FIRMWARE");
    shell_ok(RECOVER "ram.bin");
    device_firmware_link("board.elf", 0xb0a2d002);
    cr_assert_str_eq(shell_ok("microshot fold out.mshot"), FOLDED);
    cr_assert_str_eq(shell_ok("microshot recover ram.bin && microshot fold"), FOLDED);
}

Test(recover, firmware_without_a_build_id_is_taken_on_trust_and_says_so)
{
    firmware = device_firmware_link("board.elf", 0);
    run_board(&firmware, SAMPLES);
    write_file("ring.bin", ring.memory, sizeof ring.memory);
    assert_whole("cat ring.bin", "--build-id");
}

Test(recover, a_dump_without_a_ring_says_which_addresses_to_dump)
{
    assert_refused("cat noise.bin", "0x20000000 to 0x20004000");
    shell_ok("strip board.elf");
    assert_refused("xxd noise.bin", "dump binary memory ring.bin 0x20000000 0x20004000");
    assert_contains(shell("microshot recover noise.bin").err, "add --elf");
    assert_contains(shell("microshot recover noise.bin --elf /bin/sh").err, "has no mshot_ring");
}

Test(recover, mistaken_inputs_get_their_own_errors)
{
    assert_refused("true", "is empty");
    assert_refused("cat board.elf", "is a program");
    assert_refused("od -tx1 ram.bin", "must both be in hex");
    assert_refused("gzip <uart.log", "is compressed");
    assert_refused("head -c 100 ring.bin", "no block in the rest is intact");
    assert_refused("sed 's/..$//' uart.log", "512 damaged lines");
    assert_contains(shell(RECOVER ".").err, "Is a directory");
    assert_contains(shell("microshot recover ram.bin --elf ring.bin").err, "linker's output");
}

Test(recover, never_overwrites_its_inputs)
{
    cr_assert_eq(shell("ln -s ring.bin link; microshot recover ring.bin -o link").status, 2);
    cr_assert_eq(shell("microshot recover ring.bin --elf board.elf -o board.elf").status, 2);
    cr_assert_eq(shell_number("stat -c %%s ring.bin"), DEVICE_RING_BYTES);
}

Test(recover, a_large_dump_is_searched_in_little_memory)
{
    require_program("/usr/bin/time");
    shell_ok("truncate -s 256M large.bin && cat ring.bin >>large.bin");
    double peak_kib = shell_number("/usr/bin/time -f %%M -o peak " RECOVER "large.bin && cat peak");
    cr_assert_lt(peak_kib, 100 << 10);
    cr_assert_str_eq(shell_ok("microshot fold out.mshot"), FOLDED);
}
