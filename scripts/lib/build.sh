# shellcheck shell=bash
# Configures and compiles the build folder.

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

# add_engine ENGINE VERSION_OR_PATH LABEL: builds its worker, and sets `added` to a name such as opencv-4.13.0+base.
add_engine() {
    local path worker
    [[ " $(engine_names) " == *" $1 "* ]] || fail "unknown engine '$1'; choose one of: $(engine_names)"
    [[ $3 =~ ^[A-Za-z0-9._-]*$ ]] || fail "a label takes letters, digits, dots, dashes and underscores"
    if [[ -d $2 ]]; then
        path=$(realpath "$2")
    elif [[ $2 =~ ^[0-9]+(\.[0-9]+)+$ ]]; then
        path=$(fetch_release "$1" "$2")
    else
        fail "'$2' is neither a folder nor a version such as 4.13.0"
    fi
    install_build_packages
    worker=$(register "$build/engines" "$1" "$path" "$3")
    build_with_workers "$worker"
    # shellcheck disable=SC2034 # The caller reads it.
    added=$(build_name_of "$worker")
}

# Builds everything that the project's own tests need.
build_for_development() {
    local names workers preset=develop
    install_build_packages
    install_packages ccache libbenchmark-dev librapidcheck-dev
    # With paths relative to the build folder, the tests' own builds find these objects.
    export CMAKE_CXX_COMPILER_LAUNCHER=ccache CCACHE_BASEDIR=$build
    names=$(OpenCV_DIR="" register_default_engines) || exit
    mapfile -t workers <<<"$names"
    register_test_engines
    link_adapter_pythons
    build_with_workers "${workers[@]}"
}
