#!/usr/bin/env bash
# lint.sh BUILD_FOLDER [--fix]: runs every check, and fails if any did. --fix formats the C files.
set -uo pipefail
build=$1
cd "$(dirname "$0")/.." || exit

failed=()
check() {
    echo "lint: $1"
    "${@:2}" || failed+=("$1")
}

# each_file PATTERN... -- COMMAND...
each_file() {
    local patterns=()
    while [[ $1 != -- ]]; do
        patterns+=("$1")
        shift
    done
    git ls-files -z --cached --others --exclude-standard -- "${patterns[@]}" | xargs -0 -r "${@:2}"
}

tidy() {
    local log=$build/clang-tidy.log
    run-clang-tidy-19 -p "$build" -quiet -j "$(nproc)" '\.c$' >"$log" 2>&1 && return
    grep -Ev '^\[ *[0-9]+/|warnings? generated|^Running clang-tidy|^$' "$log"
    return 1
}

format=(--dry-run --Werror)
[[ ${2-} != --fix ]] || format=(-i)
check clang-format each_file '*.c' '*.h' -- clang-format-19 "${format[@]}"
check clang-tidy tidy
check shellcheck each_file dev .ci/run '*.sh' -- shellcheck --external-sources
check flake8 each_file '*.py' -- flake8 --max-line-length 100 --extend-ignore E203
check mypy each_file '*.py' -- mypy --strict --cache-dir "$build/mypy"
check includes each_file '*.c' '*.h' '*.def' -- python3 scripts/check_includes.py

((${#failed[@]} == 0)) || {
    echo "lint failed: ${failed[*]}"
    exit 1
}
echo "lint passed"
