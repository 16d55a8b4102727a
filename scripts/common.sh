# shellcheck shell=bash
# Shared by the scripts in this folder.
# shellcheck disable=SC2034 # The variables are read by those scripts.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=${BCAST_BUILD:-$root/build}
cache=${BCAST_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/bcast}

fail() {
    echo "$(basename "$0"): $*" >&2
    exit 2
}

# Installs those of the given Debian packages that are missing.
install_packages() {
    local missing=() package as_root=()
    command -v dpkg-query >/dev/null || { echo "Not Debian or Ubuntu; assuming the equivalents of: $*" >&2; return; }
    for package in "$@"; do
        [[ $(dpkg-query -W -f='${db:Status-Status}\n' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
    done
    [[ ${#missing[@]} -gt 0 ]] || return 0
    if [[ $EUID -ne 0 ]]; then
        command -v sudo >/dev/null || fail "as root, run: apt-get install ${missing[*]}"
        as_root=(sudo)
    fi
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${missing[@]}"
}

conda_tool() {
    command -v micromamba || command -v mamba || command -v conda
}

# conda_create PREFIX PACKAGE...: a failed download leaves nothing that looks installed.
conda_create() {
    local prefix=$1 tool
    shift
    tool=$(conda_tool) || fail "fetching $* needs micromamba, mamba or conda on PATH"
    rm -rf "$prefix"
    "$tool" create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "$@" ||
        { rm -rf "$prefix"; return 1; }
}

install_build_packages() {
    install_packages build-essential cmake ninja-build libcli11-dev libcsv-dev libeigen3-dev libfmt-dev libgtest-dev \
        libonnx-dev libprotobuf-dev libprotozero-dev libpugixml-dev libtomlplusplus-dev nlohmann-json3-dev
}

# configure [PRESET]: a folder that is already configured keeps its settings unless a preset is named.
configure() {
    local log
    if [[ $# -eq 0 && -e $build/build.ninja ]]; then
        set -- "$build"
    else
        set -- -S "$root" -B "$build" --preset "${1:-default}"
    fi
    log=$(cmake "$@" 2>&1) || { echo "$log" >&2; return 1; }
}

# compile TARGET...
compile() {
    cmake --build "$build" --parallel "$(nproc)" --target "$@"
}

# fetch_release ENGINE VERSION: prints the prefix. Each line of packages.txt is one way to get a release.
fetch_release() {
    local prefix=$cache/engines/$1-$2 line packages log=""
    if [[ ! -e $prefix/conda-meta/history ]]; then
        conda_tool >/dev/null || fail "fetching $1 $2 needs micromamba, mamba or conda on PATH; or give a path to it"
        echo "Fetching $1 $2 from conda-forge into $prefix" >&2
        while IFS= read -r line; do
            [[ $line != '#'* && ($line != *': '* || $line == "$2: "*) ]] || continue
            line=${line#*: }
            read -ra packages <<<"${line//@VERSION@/$2}"
            log=$(conda_create "$prefix" "${packages[@]}" 2>&1 </dev/null) && break
        done <"$root/runners/$1/packages.txt"
        [[ -e $prefix/conda-meta/history ]] || fail "cannot get $1 $2 from conda-forge${log:+: $log}"
    fi
    echo "$prefix"
}

# register REGISTRY ENGINE PATH [LABEL]: prints the name of the worker that the next build makes.
register() {
    local name entry
    name=$2-$(printf '%s\n' "$3" "${4:-}" | md5sum | cut -c1-8)
    entry=$(printf '%s\n' "$2" "$3" "${4:-}")
    mkdir -p "$1"
    [[ -e $1/$name.txt ]] || echo "$entry" >"$1/$name.txt"
    echo "$name"
}

# The engine and version, as in opencv-4.13.0+base, of a worker that has been built.
build_name_of() {
    sed -n '1s|/.*||p' "$build/libexec/bcast/$1/targets.txt" 2>/dev/null
}

# Forgets other workers of the same name as this one.
replace_namesakes() {
    local entry other
    for entry in "$build"/engines/*.txt; do
        other=$(basename "$entry" .txt)
        [[ $other != "$1" && $(build_name_of "$other") == "$(build_name_of "$1")" ]] || continue
        echo "$(build_name_of "$1") was $(sed -n 2p "$entry"), and is replaced. To keep both, give one a label with --as."
        rm -rf "$entry" "$build/libexec/bcast/$other"
    done
}

# Registers the engines that the main job tests by default, and prints their workers' names.
register_default_engines() {
    local release prefix
    if [[ -n ${OpenCV_DIR:-} ]]; then
        [[ -d $OpenCV_DIR ]] || fail "OpenCV_DIR is $OpenCV_DIR, which is not a folder"
        register "$build/engines" opencv "$(realpath "$OpenCV_DIR")"
    elif conda_tool >/dev/null; then
        for release in opencv:4.13.0 opencv:5.0.0 onnxruntime:1.24.2; do
            prefix=$(fetch_release "${release%:*}" "${release#*:}") || exit
            register "$build/engines" "${release%:*}" "$prefix"
        done
    else
        install_packages libopencv-dnn-dev >&2 || exit
        register "$build/engines" opencv /usr
    fi
}

# Builds bcast and the given newly registered workers. If they cannot be configured, they are forgotten again.
build_with_workers() {
    local worker
    if ! { configure ${preset:+"$preset"} && compile all; }; then
        for worker in "$@"; do
            [[ -e $build/libexec/bcast/$worker/targets.txt ]] || rm -f "$build/engines/$worker.txt"
        done
        fail "the build failed"
    fi
    for worker in "$@"; do replace_namesakes "$worker"; done
}

# Registers the releases that have expected files but are not tested by default.
register_test_engines() {
    local release prefix
    install_packages libopencv-dnn-dev mesa-vulkan-drivers ocl-icd-libopencl1 pocl-opencl-icd
    register "$build/test-engines" opencv /usr >/dev/null
    conda_tool >/dev/null || return 0
    for release in opencv:{4.7.0,4.8.1,4.9.0,4.10.0,4.11.0,4.12.0} ggml:0.12.0 openvino:2026.2.1; do
        prefix=$(fetch_release "${release%:*}" "${release#*:}") || exit
        register "$build/test-engines" "${release%:*}" "$prefix" >/dev/null
    done
}

# Builds everything that the project's own tests need.
build_for_development() {
    local names workers preset=develop
    install_build_packages
    install_packages ccache libbenchmark-dev librapidcheck-dev
    export CMAKE_CXX_COMPILER_LAUNCHER=ccache
    names=$(OpenCV_DIR="" register_default_engines) || exit
    mapfile -t workers <<<"$names"
    register_test_engines
    build_with_workers "${workers[@]}"
}

# Prints the folder of a Python with NumPy, ONNX and pytest. conda-forge's has the current ONNX, and the linters.
python_tools() {
    local prefix=$cache/tools/python
    if conda_tool >/dev/null; then
        [[ -e $prefix/conda-meta/history ]] ||
            conda_create "$prefix" 'onnx>=1.19' numpy ml_dtypes pytest pytest-xdist ruff mypy actionlint >&2 || exit
        echo "$prefix/bin"
    else
        install_packages python3-numpy python3-onnx python3-pytest python3-pytest-xdist >&2 || exit
        echo /usr/bin
    fi
}
