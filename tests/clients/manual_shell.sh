# shellcheck shell=bash
# What a shell example of the manual may call; manual.py sources this before each. Any other program fails the
# example. A command that cannot run inside a test is checked as far as it can be, and written to $NOTES.
set -euo pipefail
unset MAKEFLAGS MAKELEVEL
REAL_PATH=$PATH
# shellcheck disable=SC2123 # so that every program goes through this file
PATH=/nowhere

real() { PATH=$REAL_PATH command "$@"; }
only_checked() { echo "$*" >>"$NOTES"; }

# Also ends the example from inside $(...), where the status may be lost.
fail() {
    echo "$*" >&2
    kill $$
    exit 1
}

finish() { for job in $(jobs -p); do wait "$job"; done; }

command_not_found_handle() {
    case $1 in
    base64 | cat | cut | date | filterd-batch | grep | jq | mkdir | openssl | tar) real "$@" ;;
    *) fail "manual_shell.sh does not know $1" ;;
    esac
}

# Programs that run, but offline, briefly, or more strictly.

curl() { real curl --fail-with-body "$@"; }
pip() { real pip "$@" --no-index --no-build-isolation --no-deps --target installed; }

npm() {
    mkdir -p path/to && real ln -s "$ROOT" path/to/filterd
    real npm "$@" --prefix . --offline --no-audit --no-fund --no-update-notifier
}

wrk() {
    PATH=$REAL_PATH type -P wrk >/dev/null || { only_checked "wrk is not installed"; return; }
    report=$(real wrk --timeout 20 "${@/#-d*s/-d1s}")
    [[ $report == *Requests/sec* && $report != *Non-2xx* ]] || fail "$report"
}

# Servers: `serve URL COMMAND...` returns once URL answers, and leaves COMMAND running.

serve() (
    log=$(real mktemp -p .)
    real "${@:2}" >"$log" 2>&1 &
    until curl -s -o /dev/null "$1"; do
        kill -0 $! || fail "$(cat "$log")"
        real sleep 0.02
    done
)

filterd() { serve "$FILTERD_URL/readyz" "$ROOT/build/filterd" --backend cpu "$@"; }
build/filterd() { filterd "$@"; }
node() { serve "http://127.0.0.1:$PORT/gallery" node "$@"; }

# `make run` starts what its recipe names. Other targets are planned, and their programs asked about ARGS.
make() {
    local plan word arguments=
    plan=$(real make -C "$ROOT" --no-print-directory --dry-run --old-file build/filterd "$@")
    for word; do
        [[ $word != *=* ]] || is_read_by_make "${word%%=*}" || fail "no makefile reads ${word%%=*}"
        [[ $word != ARGS=* ]] || arguments=${word#ARGS=}
    done
    if [ "${1-}" = run ]; then
        eval "${plan##*$'\n'}"
    else
        [ -z "$arguments" ] || check_flags "$(grep -F -- "$arguments" <<<"${plan//\\$'\n'/}")"
        only_checked make "$@"
    fi
}

is_read_by_make() { grep -q "\$($1[):]" "$ROOT"/{Makefile,.ci/*.mk,docker/*.mk,tests/*.mk,tests/*/*.mk}; }

# Before it reaches --help, argparse judges the values, but not the flags.
check_flags() {
    local help word
    help=$(cd "$ROOT" && eval "real $1 --help")
    for word in $1; do
        [[ $word != --* ]] || grep -qw -- "${word%%=*}" <<<"$help" || fail "no flag $word in: $1"
    done
}

# Programs that need root, a GPU, Docker or a cluster.

check_and_skip() {
    local word previous=
    for word; do
        case $previous in
        -f) [ -e "$word" ] || fail "no file $word" ;;
        --target) grep -q " AS $word\$" docker/Dockerfile || fail "no stage $word" ;;
        esac
        previous=$word
    done
    only_checked "$1" "$2"
}

sudo() { "$@"; }
apt() { check_and_skip apt "$@"; }
docker() { check_and_skip docker "$@"; }
kubectl() { check_and_skip kubectl "$@"; }

compute-sanitizer() {
    local program=${*: -1}
    [ -e "$ROOT/${program#build/}.c" ] || fail "no source for $program"
    only_checked compute-sanitizer "$program"
}
