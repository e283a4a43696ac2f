#!/bin/sh
# run.sh SECONDS NAME...: runs each fuzz target in turn, and fails if any of them found something.
set -eu

seconds=$1
shift
failed=0
for name; do
    corpus=build/fuzz/corpus/$name
    log=build/fuzz/$name.log
    mkdir -p "$corpus"
    if "build/fuzz/fuzz_$name" -max_total_time="$seconds" -max_len=16384 -timeout=60 \
        -artifact_prefix="build/fuzz/$name-" "$corpus" >"$log" 2>&1; then
        echo "$name: no finding. $(tail -n 1 "$log")"
    else
        tail -n 60 "$log"
        echo "$name: FAILED; the whole output is in $log"
        failed=1
    fi
done
exit "$failed"
