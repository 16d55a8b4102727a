# shellcheck shell=bash
# The makers' npm package has this release's library, with the WebGPU provider. `npm pack` runs none of its scripts.

complete_release() (
    command -v npm >/dev/null || install_packages npm || exit
    cd "$1" && archive=$(npm pack --silent --ignore-scripts onnxruntime-node@1.31.1) || exit
    rm -f lib/libonnxruntime*.so*
    processor=$(uname -m | sed 's/x86_64/x64/; s/aarch64/arm64/')
    tar -xzf "$archive" -C lib --strip-components 5 "package/bin/napi-v6/linux/$processor/libonnxruntime.so.1" &&
        ln -s libonnxruntime.so.1 lib/libonnxruntime.so && rm "$archive"
)
