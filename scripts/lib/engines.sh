# shellcheck shell=bash
# Fetches engines, and keeps the build folder's list of those that get a worker.

engine_names() {
    (cd "$root/runners" && dirname ./*/CMakeLists.txt | cut -c3- | xargs)
}

# fetch_release ENGINE VERSION: prints the prefix. Each line of packages.txt is one way to get a release, and
# complete-VERSION.sh adds what conda-forge lacks.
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
        if [[ -e $root/runners/$1/complete-$2.sh ]]; then
            # shellcheck source=runners/onnxruntime/complete-1.31.1.sh
            source "$root/runners/$1/complete-$2.sh"
            # It counts as installed only once it is complete.
            mv "$prefix/conda-meta/history" "$prefix/history"
            complete_release "$prefix" >&2 || fail "cannot complete $1 $2"
            mv "$prefix/history" "$prefix/conda-meta/history"
        fi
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

# Registers the releases that have expected files but are not tested by default.
register_test_engines() {
    local release prefix
    install_packages libopencv-dnn-dev mesa-vulkan-drivers ocl-icd-libopencl1 pocl-opencl-icd
    register "$build/test-engines" opencv /usr >/dev/null
    conda_tool >/dev/null || return 0
    for release in opencv:{4.7.0,4.8.1,4.9.0,4.10.0,4.11.0,4.12.0} ggml:0.12.0 onnxruntime:1.31.1 openvino:2026.2.1; do
        prefix=$(fetch_release "${release%:*}" "${release#*:}") || exit
        register "$build/test-engines" "${release%:*}" "$prefix" >/dev/null
    done
}
