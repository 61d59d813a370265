#!/bin/busybox sh
# shellcheck shell=dash
# The guest's first process: runs each function named test_* in each of cases/*.sh, and powers off.

TEST_SECONDS=240

/bin/busybox --install -s /usr/bin
export PATH=/usr/bin HOME=/tmp
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
mount -t tmpfs -o mode=1777 tmpfs /tmp
printf 'root:x:0:0::/tmp:/bin/sh\nuser:x:1000:1000::/tmp:/bin/sh\n' >/etc/passwd
printf 'root:x:0:\nuser:x:1000:\n' >/etc/group

# An emulated interrupt is so slow that the kernel would keep lowering the permitted rate.
echo 0 >/proc/sys/kernel/perf_cpu_time_max_percent
paranoid_at_boot=$(cat /proc/sys/kernel/perf_event_paranoid)

# Each test gets a shell, an empty folder and the kernel's settings as they were at boot.
run_test() {
    local name began
    name="$(basename "$1" .sh): ${2#test_}"
    began=$(date +%s)
    mkdir -m 777 /tmp/test
    if (cd /tmp/test && timeout -s KILL $TEST_SECONDS sh -e -o pipefail -c \
        ". /tests/harness.sh; . $1; $2") >/tmp/output 2>&1 </dev/null; then
        echo "ok $name ($(($(date +%s) - began)) s)"
        grep '^# ' /tmp/output
    else
        echo "not ok $name"
        tail -n 40 /tmp/output | cut -c1-400 | sed 's/^/    /'
    fi
    rm -rf /tmp/test /tmp/.cache
    echo "$paranoid_at_boot" >/proc/sys/kernel/perf_event_paranoid
    echo 0 >/proc/sys/kernel/kptr_restrict
}

IFS=: read -r file_pattern test_pattern </tests/selection
echo "guest: Linux $(uname -rm)"
for file in /tests/cases/${file_pattern:-*}.sh; do
    # shellcheck disable=SC2013 # the names are single words
    for test in $(sed -n 's/^\(test_[a-z0-9_]*\)().*/\1/p' "$file" | grep -e "$test_pattern"); do
        run_test "$file" "$test"
    done
done
echo "guest: done"
poweroff -f
