#!/bin/bash
# A warm walk by our rules, beside libunwind's unw_step with its cache on, on the same stack copies.
set -euo pipefail
# shellcheck source=tests/bench/support/workloads.sh
source "$(dirname "$0")/support/workloads.sh"

table 'Unwinding a warm stack' program 'frames a stack' 'rules, a frame' 'unw_step, a frame' \
    faster target
for name in "${WORKLOADS[@]}"; do
    workload "$name" 2
    if [ "$name" = g++ ]; then
        # The driver only waits for the compiler proper.
        g++ -E "${command[-1]}" -o templates.ii
        command=("$(g++ -print-prog-name=cc1plus)" -quiet -O2 templates.ii)
    fi
    "$BUILD/bench/unwind" "$name" "${command[@]}"
done
