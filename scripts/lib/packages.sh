# shellcheck shell=bash
# Installs programs and libraries, from the distribution and from conda-forge.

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

install_build_packages() {
    local packages
    mapfile -t packages <"$root/scripts/lib/debian-packages.txt"
    install_packages "${packages[@]}"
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

# Makes an environment for each shipped adapter, and links it as $build/pythons/NAME.
link_adapter_pythons() {
    local name packages prefix
    conda_tool >/dev/null || return 0
    mkdir -p "$build/pythons"
    while read -r name packages; do
        prefix=$cache/tools/$name-$(md5sum <<<"$packages" | cut -c1-8)
        read -ra packages <<<"$packages"
        [[ -e $prefix/conda-meta/history ]] || conda_create "$prefix" "${packages[@]}" </dev/null >&2 || exit
        ln -sfn "$prefix" "$build/pythons/$name"
    done <"$root/scripts/lib/adapter-packages.txt"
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
