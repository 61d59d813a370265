#!/bin/bash
# Wall-clock profiles as root, without root, and where perf events are forbidden: their shares beside
# what the programs measure of themselves and beside PostgreSQL's own view, and their cost.
# ONLY picks some of: mix brief lives postgres idle handover. SETTINGS picks some of: root user
# container. SECONDS_EACH (10), IDLE_SECONDS (60) and ROUNDS (5) size them.
set -eu
# shellcheck source=tests/bench/support/workloads.sh
. "$(dirname "$0")/support/workloads.sh"

span=${SECONDS_EACH:-10}
for level in 0 2; do
    gcc -O$level -g -D_GNU_SOURCE -pthread "$SOURCE/tests/programs/waits.c" -o waits-O$level
done
gcc -O2 "$SOURCE/tests/cli/programs/without_perf.c" -o without_perf
unprivileged true
read -ra settings <<<"${SETTINGS:-$([ "$(id -u)" != 0 ] || echo root) user container}"

# record SETTING ARGUMENT…: into SETTING.mshot. The command's output is passed on.
record() {
    local setting=$1 before=()
    shift
    [ "$setting" = root ] || before=(unprivileged)
    [ "$setting" != container ] || before+=(./without_perf)
    "${before[@]}" microshot record -e wall-clock -o "$setting.mshot" "$@" 2>"$setting.log" ||
        { cat "$setting.log" >&2 && return 1; }
}

# seconds_in FOLDED REGEX
seconds_in() {
    grep -E "$2" "$1" | awk '{ ns += $NF } END { printf "%.4f\n", ns / 1e9 }'
}

fold_by_time() {
    microshot fold --threads --weight events "$1.mshot" >folded 2>/dev/null
}

# Time in the queue for a CPU is in neither figure, so a busy machine lowers both.
part_mix() {
    local sleeping locked computing life
    table 'Sleeps 50%, waits for a lock 30%, computes 20%: measured (true), within 3 points' \
        setting build sleeps lock computes 'whole (≥ 99%)'
    for setting in "${settings[@]}"; do
        for level in 2 0; do
            record "$setting" -- "./waits-O$level" mix "$span" 0.13 >truth
            read -r sleeping locked computing life <truth
            fold_by_time "$setting"
            share() {
                printf '%s (%s)' "$(calculate %.1f "100 * $(seconds_in folded "$1") / $life")" \
                    "$(calculate %.1f "100 * $2 / $life")"
            }
            grep ';mixed;' folded | grep -v 'mixed;\[runnable\]' >with-stacks
            row "$setting" "-O$level" "$(share ';mixed;.*;nap;.*\[sleeping\]' "$sleeping")" \
                "$(share ';mixed;.*;take_lock;.*\[sleeping\]' "$locked")" \
                "$(share ';mixed;.*;compute[; ]' "$computing")" \
                "$(calculate %.1f%% "100 * $(seconds_in with-stacks ';start_thread;') / $(seconds_in with-stacks .)")"
        done
    done
}

part_brief() {
    local many one
    table '20,000 waits of 200 µs, and one as long as all: equal within 5 points' setting many one
    for setting in "${settings[@]}"; do
        record "$setting" -- ./waits-O2 brief 20000
        fold_by_time "$setting"
        many=$(seconds_in folded ';many_brief;.*\[sleeping\]') one=$(seconds_in folded ';one_long;.*\[sleeping\]')
        row "$setting" "$(calculate %.1f%% "100 * $many / ($many + $one)")" \
            "$(calculate %.1f%% "100 * $one / ($many + $one)")"
    done
}

part_lives() {
    table "Six threads' totals against their lifetimes" setting 'largest error (≤ 3%)'
    for setting in "${settings[@]}"; do
        record "$setting" -- ./waits-O2 lives 6 >truth
        microshot report --by thread --json "$setting.mshot" |
            jq -r '.rows[] | "\(.tid) \(.seconds | add)"' >totals
        row "$setting" "$(awk 'NR == FNR { total[$1] += $2; next }
            { error = total[$1] / $2 - 1; if (error * error > worst * worst) worst = error }
            END { printf "%+.1f%%", 100 * worst }' totals truth)"
    done
}

# The server is the command, as it must be in a container. It refuses to run as root, so root attaches
# before the clients connect. Eight clients update two rows, and hold them for a millisecond.
part_postgres() {
    local bin port=$((20000 + RANDOM % 10000)) server recorder from to ours
    bin=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1)
    local sql=(psql -qAtX -h 127.0.0.1 -p "$port" -U bench postgres)
    local serve=("$bin/postgres" -D data -p "$port" -k '' -h 127.0.0.1 -c fsync=off)
    quietly unprivileged "$bin/initdb" -D data -U bench -A trust --no-sync
    trap '[ ! -e data/postmaster.pid ] || kill -QUIT "$(head -n 1 data/postmaster.pid)"; rm -rf "$SCRATCH"' EXIT
    printf '%s\n' '\set id random(1, 2)' 'BEGIN;' 'UPDATE hot SET n = n + 1 WHERE id = :id;' \
        'SELECT pg_sleep(0.001);' 'END;' '\sleep 3 ms' >contended.sql
    table "PostgreSQL under pgbench: the clients' backends' share in locks, within 10 points" \
        setting microshot pg_stat_activity whole
    for setting in "${settings[@]}"; do
        if [ "$setting" = root ]; then
            unprivileged "${serve[@]}" 2>/dev/null &
        else
            record "$setting" -- "${serve[@]}" &
        fi
        server=$! recorder=
        # Only then is it sure that the port is this server's.
        until grep -qs '^ready' data/postmaster.pid; do
            kill -0 $server
            sleep 0.2
        done
        quietly "${sql[@]}" -c 'CREATE TABLE IF NOT EXISTS hot AS SELECT generate_series(1, 2) id, 0 n'
        if [ "$setting" = root ]; then
            record root -p "$(head -n 1 data/postmaster.pid)" &
            recorder=$!
            sleep 1
        fi
        pgbench -n -c 8 -T $((span + 2)) -f contended.sql -h 127.0.0.1 -p "$port" -U bench postgres >/dev/null &
        sleep 1
        from=$EPOCHREALTIME
        for ((i = 0; i < span * 40; i++)); do
            echo "SELECT pid, wait_event_type FROM pg_stat_activity WHERE application_name = 'pgbench';"
            sleep 0.02
        done | "${sql[@]}" >activity
        to=$EPOCHREALTIME
        wait $!
        kill -INT "$(head -n 1 data/postmaster.pid)"
        wait $server $recorder
        microshot fold --weight events --pid "$(cut -d'|' -f1 activity | sort -u | paste -sd,)" \
            --from "$(calculate %.3f "$from - $(fact "$setting.mshot" .started)")" \
            --to "$(calculate %.3f "$to - $(fact "$setting.mshot" .started)")" "$setting.mshot" >folded 2>/dev/null
        ours=$(calculate %.1f%% "100 * $(seconds_in folded ';ProcSleep;') / $(seconds_in folded .)")
        row "$setting" "$ours" "$(calculate %.1f%% "100 * $(grep -c '|Lock$' activity) / $(wc -l <activity)")" \
            "$(whole_percent "$setting.mshot")%"
    done
}

# The shell that is recorded reads the recorder's CPU time at its own end, so the start counts too.
part_idle() {
    local length=${IDLE_SECONDS:-60}
    table "1,000 idle threads for $length s" setting 'of a core (≤ 3%)' 'KB (≤ 200)' 'samples'
    for setting in "${settings[@]}"; do
        # shellcheck disable=SC2016 # for the inner shell
        record "$setting" -- sh -c './waits-O2 idle 1000 "$0"; cat /proc/$PPID/task/*/schedstat' "$length" >used &&
            rm -f ready
        row "$setting" "$(awk -v span="$length" '{ ns += $1 } END { printf "%.2f%%", ns / span / 1e7 }' used)" \
            "$(calculate %.0f "$(stat -c %s "$setting.mshot") / 1000")" "$(fact "$setting.mshot" .samples)"
    done
}

least() {
    sort -g | head -n 1
}

# On one CPU, where the time that they take is their CPU time. Other work still adds to that, through
# the caches, so the best run of each kind counts. The work between handovers is set so that they come
# 100,000 times a second.
part_handover() {
    local steps bare plain way
    local pinned=(taskset -c "$(awk '{ print $39 }' /proc/self/stat)" ./waits-O2 handover)
    bare=$(for _ in 1 2 3 4 5; do "${pinned[@]}" 20000 0; done | least)
    plain=$(for _ in 1 2 3 4 5; do "${pinned[@]}" 20000 10000; done | least)
    steps=$(calculate %.0f "$bare < 0.2 ? 10000 * (0.2 - $bare) / ($plain - $bare) : 0")
    pinned+=(150000 "$steps")
    for ((round = 0; round < ${ROUNDS:-5}; round++)); do
        "${pinned[@]}" >>bare.times
        for way in "${settings[@]}"; do
            record "$way" -- "${pinned[@]}" >>"$way.times"
        done
        record user --via proc -- "${pinned[@]}" >>'--via proc.times'
        perf record -q -N -o perf.data -e cpu-clock -F 99 -- "${pinned[@]}" >>perf.times
    done
    bare=$(least <bare.times)
    table "Two threads that hand work to each other $(calculate %.0f "150000 / $bare") times a second" \
        setting 'slowed by (≤ 10%)'
    for way in "${settings[@]}" '--via proc' perf; do
        row "$way" "$(calculate %+.1f%% "100 * ($(least <"./$way.times") / $bare - 1)")"
    done
}

for part in ${ONLY:-mix brief lives postgres idle handover}; do
    "part_$part"
done
