#!/usr/bin/env bash
# test_install.sh BUILD_FOLDER: installs, moves the result, and uses it as another project would.
set -euxo pipefail
consumer=$(dirname "$0")/consumer
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

cmake --install "$1" --prefix "$work/first" >/dev/null
prefix="$work/moved é"
mv "$work/first" "$prefix"

for library in "$prefix"/lib*/libagate{,-recompiler}.so; do
    names=$(nm --dynamic --defined-only --just-symbols "$library")
    [[ -n $names ]]
    for name in $names; do
        grep -qrw "$name" "$prefix/include/agate"
    done
done

cmake -G Ninja -S "$consumer" -B "$work/consumer" -DCMAKE_PREFIX_PATH="$prefix" >/dev/null
cmake --build "$work/consumer"
"$work/consumer/embed" >"$work/module.spv"
spirv-val --target-env vulkan1.3 "$work/module.spv"
[[ $("$work/consumer/submit") == 42 ]]

ln -s "$prefix" "$work/plain"
libraries=$(dirname "$work"/plain/lib*/libagate.so)
read -ra flags < <(PKG_CONFIG_PATH=$libraries/pkgconfig pkg-config --cflags --libs agate-recompiler)
cc "$consumer/embed.c" "${flags[@]}" -o "$work/embed"
LD_LIBRARY_PATH=$libraries "$work/embed" | cmp - "$work/module.spv"

"$prefix/bin/agate" run "$prefix/share/agate/sample" --headless --frames 1
"$prefix/bin/agate" exec --guest radv -- env -u DISPLAY vulkaninfo --summary >"$work/info" || true
grep -q 'RADV NAVI10' "$work/info"

grep -q '^\.SS agate recompile' "$prefix/share/man/man1/agate.1"
# shellcheck source=/dev/null
source "$prefix/share/bash-completion/completions/agate"
COMP_WORDS=(agate exec --guest z)
COMP_CWORD=3 _agate agate z --guest
[[ ${COMPREPLY[*]} == zink ]]
