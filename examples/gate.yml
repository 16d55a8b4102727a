# A GitHub Actions workflow for a fork of OpenCV: it fails a pull request that makes any broadcast worse than its base.
# Set the repository variable BCAST_REPOSITORY to the git URL of bcast.
name: Broadcasting
on: pull_request
permissions:
  contents: read

jobs:
  base-against-branch:
    runs-on: ubuntu-latest
    container: debian:13
    steps:
      - name: Get the tools and bcast
        env:
          REPOSITORY: ${{ vars.BCAST_REPOSITORY }}
        run: |
          apt-get update
          apt-get install -y --no-install-recommends build-essential ca-certificates ccache cmake git ninja-build
          git clone --depth 1 "$REPOSITORY" bcast
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: base
      - uses: actions/checkout@v4
        with:
          path: branch
      - name: Build both sides
        # Each side is built inside its own tree, so that ccache compiles only what the branch changed.
        run: |
          for side in base branch; do
            cmake -S "$side" -B "$side/build" -G Ninja -DBUILD_LIST=dnn -DBUILD_TESTS=OFF -DBUILD_PERF_TESTS=OFF \
              -DBUILD_opencv_apps=OFF -DCMAKE_C_COMPILER_LAUNCHER=ccache -DCMAKE_CXX_COMPILER_LAUNCHER=ccache
            CCACHE_BASEDIR="$PWD/$side" cmake --build "$side/build"
          done
      - name: Compare the branch with its base
        run: bcast/scripts/gate opencv/cpu base/build branch/build >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: broadcasting
          path: |
            results-gate/junit.xml
            results-gate/branch/*/*/*.md
