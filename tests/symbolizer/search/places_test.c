/* Every place in which a recording's binary or debug file may be. */
#include "tests/symbolizer/support/subject.h"

#define BY_ID "id=$(readelf -n app | awk '/Build ID/ { print $3 }') && "

/* Records `app`, which is stripped; its debug file is kept/app.debug. */
static void record_stripped(const char *flags)
{
    subject_build("app", "g++", flags);
    shell_ok("mkdir kept && objcopy --only-keep-debug app kept/app.debug && strip app && "
             "objcopy --add-gnu-debuglink=kept/app.debug app");
    subject_record("app");
}

static void assert_named(const char *preparation, const char *options)
{
    struct ran ran = shell("%s && microshot fold %s", preparation, options);
    cr_assert(ran.status == 0 && !count_messages(ran.err), "%s", ran.err);
    assert_contains(ran.out, SUBJECT_STACK);
}

static const char *assert_unnamed(const char *preparation, const char *options)
{
    struct ran ran = shell("%s && microshot fold %s", preparation, options);
    cr_assert_eq(ran.status, 0, "%s", ran.err);
    assert_contains(ran.out, ";app+0x");
    assert_lacks(ran.out, "engine");
    assert_lacks(ran.out, "wrong");
    return ran.err;
}

Test(places, debug_file_is_found_wherever_it_is_put)
{
    record_stripped("-g");
    cr_assert_eq(count_messages(assert_unnamed("true", "")), 0);
    assert_named("true", "--debug-dir kept");
    assert_named("true", "--elf kept/app.debug");
    assert_named(BY_ID "mkdir -p ids/.build-id/${id:0:2} && cp kept/app.debug "
                       "ids/.build-id/${id:0:2}/${id:2}.debug",
                 "--debug-dir ids");
    assert_named("mkdir -p 'lib dir 3.1/a/b' && cp kept/app.debug 'lib dir 3.1/a/b/renamed'",
                 "--debug-dir 'lib dir 3.1'");
    assert_named("mkdir -p root$PWD root/usr/lib/debug && mv app root$PWD && cp -r ids/.build-id "
                 "root/usr/lib/debug",
                 "--sysroot root");
    assert_named("true", "--debug-dir kept"); /* with no binary at all */
    assert_named("mv root$PWD/app . && mv kept .debug", "");
}

Test(places, debuglink_is_checked_by_its_crc)
{
    record_stripped("-g -Wl,--build-id=none");
    assert_named("cp kept/app.debug .", "");
    assert_contains(assert_unnamed("echo >>app.debug", ""), "app.debug is of another build");
}

Test(places, file_of_another_build_is_never_used)
{
    record_stripped("-g");
    subject_build("other", "g++", "-g -Dengine=wrong");
    assert_unnamed(
        BY_ID "mkdir -p ids/.build-id/${id:0:2} && objcopy --only-keep-debug other app.debug && "
              "cp app.debug ids/.build-id/${id:0:2}/${id:2}.debug",
        "--debug-dir ids");
    const char *err = assert_unnamed("cp other app", "--debug-dir ids");
    assert_contains(err, "app is not the build that was recorded");
    cr_assert_eq(count_messages(err), 1);
}

Test(places, cut_debug_file_gives_one_warning)
{
    static const char *const flags[] = {"-g", "-g -Wl,--build-id=none"};
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        record_stripped(flags[i]);
        const char *err = assert_unnamed("truncate -s -100 kept/app.debug", "--debug-dir kept");
        assert_contains(err, "kept/app.debug is of another build, or damaged");
        cr_assert_eq(count_messages(err), 1);
        shell_ok("rm -r kept");
    }
}

Test(places, named_file_of_another_build_is_told)
{
    record_stripped("-g");
    assert_contains(assert_unnamed("true", "--elf /bin/true"), "--elf /bin/true is not used");
    assert_named("true", "--elf /bin/true --elf kept/app.debug"); /* as for the sides of a diff */
}

Test(places, mistyped_place_stops_every_command_before_it_starts)
{
    static const char *const options[] = {"--debug-dir", "--sysroot", "--elf"};
    static const char *const commands[][2] = {
        {"fold", "-"},        {"info", "-"},           {"report", "-"},
        {"diff", "a b"},      {"annotate", "- main"},  {"export", "- --format pprof -o out"},
        {"pack", "- -o out"}, {"top", "-- touch ran"}, {"flame", "-- touch ran"}};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        for (size_t j = 0; j < COUNT_OF(options); j++) {
            struct ran ran = shell("microshot %s %s typo %s </dev/null || test -e ran",
                                   commands[i][0], options[j], commands[i][1]);
            cr_assert_neq(ran.status, 0, "%s %s", commands[i][0], options[j]);
            assert_contains(ran.err, "typo: ");
        }
    }
}

Test(places, file_without_a_build_id_is_matched_by_size_and_time)
{
    subject_build("app", "g++", "-g -Wl,--build-id=none");
    subject_record("app");
    assert_named("true", "");
    assert_contains(assert_unnamed("touch -d tomorrow app", ""),
                    "is not the build that was recorded");
}

Test(places, cache_outlives_a_rebuild)
{
    subject_build("app", "g++", "-g");
    shell_ok("microshot record -e cpu-clock -- ./app");
    assert_named("cp /bin/true app", "");
}

Test(places, what_is_no_file_is_not_opened)
{
    subject_build("app", "g++", "-g");
    subject_record("app");
    assert_contains(assert_unnamed("rm app", ""), "app is missing");
    assert_contains(assert_unnamed("mkfifo app", "--debug-dir ."), "not a regular file");
    assert_contains(assert_unnamed("rm app && ln -s /dev/zero app", ""), "not a regular file");
    assert_contains(assert_unnamed("rm app && mkdir app", ""), "not a regular file");
}

Test(places, info_says_where_names_came_from_or_how_to_get_them)
{
    record_stripped("-g");
    assert_contains(shell_ok("microshot info"), "build it with -g");
    assert_contains(shell_ok("microshot info --debug-dir kept"), "DWARF in kept/app.debug");
    assert_contains(shell_ok("rm app && microshot info"), "give the file with build ID ");
}

/* Runs elfutils' server on a free port, until it has indexed the three files in kept/. */
#define SERVE                                                                                      \
    "export DEBUGINFOD_CACHE_PATH=$PWD/fetched no_proxy=127.0.0.1; unset DEBUGINFOD_URLS\n"        \
    "port=$(python3 -c 'import socket; s = socket.socket(); s.bind((\"127.0.0.1\", 0)); "          \
    "print(s.getsockname()[1])')\n"                                                                \
    "timeout 100 debuginfod -d :memory: -p $port -F kept >log 2>&1 & trap \"kill $!\" EXIT\n"      \
    "until curl -s 127.0.0.1:$port/metrics | grep 'scanned_files_total.* 3$' >/dev/null; do\n"     \
    "kill -0 $! || exit; sleep 0.05; done\n"

Test(places, debuginfod_is_asked_only_when_it_is_named)
{
    require_program("debuginfod");
    require_program("curl");
    record_stripped("-g");
    struct ran ran = shell(
        "(cd kept && cp app.debug ../twin && dwz -m common -M /nowhere/common app.debug ../twin) "
        "&& mv app kept\n" SERVE "microshot fold >without 2>/dev/null\n"
        "DEBUGINFOD_URLS=http://127.0.0.1:$port microshot fold");
    cr_assert(ran.status == 0 && !count_messages(ran.err), "%s", ran.err);
    assert_contains(ran.out, SUBJECT_STACK);
    assert_lacks(shell_ok("cat without"), "engine");
}
