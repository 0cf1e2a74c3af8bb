#!/bin/sh
# Soak tonight, hold the run to the last one that passed, and redraw the trend.
#
#     nightly.sh HISTORY [arguments for `sparring soak`]
#
# Exits with tonight's verdict. HISTORY/tonight and HISTORY/baseline each hold a run's name.
set -eu

history=${1:?"usage: nightly.sh HISTORY [arguments for sparring soak]"}
shift
mkdir -p "$history"
name=$(date -u +%Y%m%d-%H%M%S)
echo "$name" > "$history/tonight"

if [ -f "$history/baseline" ]; then
    baseline="$history/$(cat "$history/baseline")"
    if [ -f "$baseline/run.json" ]; then
        set -- "$@" --baseline "$baseline"
    else
        echo "The baseline $baseline is gone, so tonight is not compared with anything." >&2
    fi
fi
verdict=0
sparring soak "$@" --out "$history/$name" || verdict=$?

if [ "$verdict" -eq 0 ]; then
    echo "$name" > "$history/baseline"
fi
# The trend is a by-product: it must not change the verdict.
sparring report "$history" || true
exit "$verdict"
