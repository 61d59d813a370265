/* Building and running fleet.c. */
#include "tests/firmware/fleet.h"

#include <signal.h>

#include "base/alloc.h"
#include "base/cleanup.h"

static pid_t server;

void build_fleet(const char *board, int release)
{
    static const char *const levels[] = {"-Os", "-O2", "-O1 -fno-inline"};
    AUTO_FREE char *name = alloc_format("fleet%d", release);
    AUTO_FREE char *arguments =
        alloc_format("PROGRAM=tests/firmware/programs/fleet.c PROGRAM_FLAGS='%s -DRELEASE=%d'",
                     levels[release - 1], release);
    build_firmware(board, board, name, arguments);
    shell_ok("cp %s.elf fleet.elf && cp %s.bin fleet.bin", name, name);
}

const char *fleet_options(enum fleet_scenario scenario, int variation)
{
    static char options[160];
    snprintf(
        options, sizeof options,
        "-device loader,addr=%lu,data=%d,data-len=1 -device loader,addr=%lu,data=%d,data-len=1",
        symbol_address("fleet", "scenario"), scenario, symbol_address("fleet", "variation"),
        variation);
    return options;
}

/* The second command's echo shows that the first is done. */
const char *ask_monitor(const char *command)
{
    return shell_ok("seen=$(wc -c <monitor.log); printf '%%s\\ninfo version\\n' '%s' >monitor; "
                    "until tail -c +$((seen + 1)) monitor.log | grep -aq '^[0-9]*\\.[0-9]*\\.'; "
                    "do sleep 0.02; done; tail -c +$((seen + 1)) monitor.log",
                    command);
}

void start_server(const char *name, const char *options)
{
    server = (pid_t)shell_number(
        ". board.sh; rm -f monitor; mkfifo monitor; : >monitor.log; "
        "setsid timeout 600 $qemu %s.bin -nic none -display none -serial file:serial.log -S "
        "-chardev socket,id=gdb,host=127.0.0.1,port=0,server=on,wait=off,nodelay=on "
        "-gdb chardev:gdb -monitor stdio %s <>monitor >monitor.log 2>&1 & echo $!",
        name, options);
    write_text("chardevs", ask_monitor("info chardev"));
    shell_ok("grep -aoE '127.0.0.1:[0-9]+' chardevs >server");
}

void stop_server(void)
{
    if (server > 0)
        kill(server, SIGTERM);
    server = 0;
}
