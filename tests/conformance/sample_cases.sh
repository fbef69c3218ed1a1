#!/usr/bin/env bash
# sample_cases.sh AGATE FOLDER STRIDE [OPTION...]: dispatches every STRIDE-th case of the folder.
set -euo pipefail
if [[ ! -d $2 ]]; then
    echo "skipped: there is no $2"
    exit 77
fi
LC_ALL=C
cases=("$2"/*.json)
sample=()
for ((i = 0; i < ${#cases[@]}; i += $3)); do
    sample+=("${cases[i]}")
done
exec "$1" dispatch "${@:4}" "${sample[@]}"
