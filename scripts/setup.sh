# shellcheck shell=bash disable=SC2034
# Installing what ./dev needs, and choosing Vulkan drivers. Sourced by ./dev.
#
# Debian 12's lavapipe has no descriptor indexing and its validation layer cannot check device
# addresses, so newer ones are unpacked under the user's cache folder. The system's stay as they are.

build_packages=(
    gcc libc6-dev cmake ninja-build pkg-config python3 glslang-tools spirv-headers spirv-tools
    libvulkan-dev librenderdoc-dev libxxhash-dev libzstd-dev libjansson-dev libpng-dev libsdl2-dev
    libmsgpack-dev libmd-dev libzydis-dev libelf-dev libdrm-dev libxcb1-dev libcmocka-dev
    clang-19 lld-19 llvm-19 mesa-vulkan-drivers
)
test_packages=(vulkan-tools xvfb xauth xdotool libgl1-mesa-dri libegl1 libegl-mesa0 renderdoccmd
    python3-renderdoc)
lint_packages=(git clang-format-19 clang-tidy-19 shellcheck flake8 mypy)
conformance_packages=(piglit glmark2-x11)
sanitizer_packages=(libclang-rt-19-dev)

cache=${XDG_CACHE_HOME:-${HOME:-/tmp}/.cache}/agate
conda_packages=(mesa-lavapipe=26.2.3 vulkan-validation-layers=1.4.341)

fail() {
    echo "dev: $*" >&2
    exit 2
}

is_installed() {
    [[ $(dpkg-query --show --showformat '${db:Status-Status}\n' "$1" 2>/dev/null) == installed* ]]
}

install_packages() {
    if ! command -v apt-get >/dev/null; then
        echo "dev: this is not Debian, so install the counterparts of these yourself: $*" >&2
        return
    fi
    local package missing=() apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq)
    for package; do
        is_installed "$package" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    if ((EUID != 0)); then
        command -v sudo >/dev/null || fail "as root, run: apt-get install ${missing[*]}"
        apt=(sudo "${apt[@]}")
    fi
    echo "Installing ${missing[*]}"
    "${apt[@]}" update || echo "dev: going on with the package lists that are here" >&2
    "${apt[@]}" install --yes --no-install-recommends "${missing[@]}" >/dev/null
}

# copy_manifest FROM TO LIBRARY. With a bare library name the loader would find the system's copy.
copy_manifest() {
    mkdir -p "$(dirname "$2")"
    python3 - "$@" <<'END'
import json, pathlib, sys
source, target, library = sys.argv[1:]
manifest = json.loads(pathlib.Path(source).read_bytes())
manifest["ICD" if "ICD" in manifest else "layer"]["library_path"] = library
pathlib.Path(target).write_bytes(json.dumps(manifest, indent=4, ensure_ascii=False).encode())
END
}

install_lavapipe_26() {
    local prefix=$cache/conda
    if [[ ! -f $prefix/lib/libVkLayer_khronos_validation.so || ! -f $prefix/lib/libvulkan_lvp.so ]]; then
        command -v micromamba >/dev/null || return
        echo "Installing ${conda_packages[*]} in $prefix"
        micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge \
            "${conda_packages[@]}" >/dev/null || return
    fi
    copy_manifest "$prefix/share/vulkan/explicit_layer.d/VkLayer_khronos_validation.json" \
        "$cache/layers/validation.json" "$prefix/lib/libVkLayer_khronos_validation.so" &&
        copy_manifest "$prefix"/share/vulkan/icd.d/lvp_icd*.json "$cache/lavapipe-26.json" \
            "$prefix/lib/libvulkan_lvp.so"
}

# From bookworm-backports on the machine's own mirror, through package lists of our own: installing
# it would upgrade the system's Mesa, whose AMD drivers are the guests of agate exec.
install_lavapipe_25() (
    mirror=$(apt-get update --print-uris | sed -n "s|^'\(.*\)/dists/bookworm/InRelease'.*|\1|p")
    [[ -n $mirror ]] || return
    echo "Unpacking lavapipe 25 in $cache/backports"
    work=$(mktemp -d)
    trap 'rm -rf "$work"' EXIT
    cd "$work" && mkdir -p lists/partial || return
    echo "deb ${mirror%%$'\n'*} bookworm-backports main" >sources.list
    apt=(apt-get -qq -o "Dir::Etc::SourceList=$work/sources.list" -o Dir::Etc::SourceParts=-
        -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work" -o "APT::Sandbox::User=$(id -un)")
    "${apt[@]}" update && "${apt[@]}" download mesa-vulkan-drivers/bookworm-backports &&
        dpkg-deb --extract mesa-vulkan-drivers_*.deb . &&
        install -D usr/lib/*/libvulkan_lvp.so "$cache/backports/libvulkan_lvp.so" &&
        copy_manifest usr/share/vulkan/icd.d/lvp_icd*.json "$cache/lavapipe-25.json" \
            "$cache/backports/libvulkan_lvp.so"
)

has_gpu() {
    [[ -e /dev/nvidiactl ]] || compgen -G '/dev/dri/renderD*' >/dev/null
}

install_drivers() {
    [[ -f $cache/lavapipe-26.json ]] || install_lavapipe_26 ||
        echo "dev: going on without lavapipe 26 and the new validation layer (they need micromamba)" >&2
    [[ -f $cache/lavapipe-25.json ]] || install_lavapipe_25 ||
        echo "dev: going on without lavapipe 25 (it comes from bookworm-backports)" >&2
    [[ -f $cache/layers/validation.json ]] || install_packages vulkan-validationlayers
    [[ -f $cache/lavapipe-26.json || -f $cache/lavapipe-25.json ]] || has_gpu ||
        fail "there is no GPU, and no recent lavapipe could be installed"
}

# use_drivers gpu|lavapipe. A caller's own VK_DRIVER_FILES stands.
use_drivers() {
    [[ ! -f $cache/layers/validation.json ]] || export VK_LAYER_PATH=${VK_LAYER_PATH:-$cache/layers}
    [[ -z ${VK_DRIVER_FILES-} ]] || return 0

    # Lavapipe 26 comes first: it and the validation layer need newer libraries than Debian's, and
    # the first copy of a library to load is the one that everything gets.
    local manifest manifests=()
    for manifest in "$cache"/lavapipe-{26,25}.json; do
        [[ ! -f $manifest ]] || manifests+=("$manifest")
    done
    if [[ $1 == gpu || ${#manifests[@]} == 0 ]] && has_gpu; then
        for manifest in {/etc,/usr/local/share,/usr/share}/vulkan/icd.d/*.json; do
            [[ ! -f $manifest || $manifest == */lvp_icd* ]] || manifests+=("$manifest")
        done
    fi
    ((${#manifests[@]})) || return 0
    VK_DRIVER_FILES=$(IFS=: && echo "${manifests[*]}")
    export VK_DRIVER_FILES VK_ICD_FILENAMES=$VK_DRIVER_FILES
}
