# A GitHub Actions workflow for a fork of OpenCV: it fails a pull request that makes any broadcast worse than its base.
name: Broadcasting
on: pull_request
permissions:
  contents: read
env:
  # Put the git URL of bcast here. A pull request from a fork gets no repository variables or secrets.
  BCAST_REPOSITORY: https://example.org/bcast.git

jobs:
  base-against-branch:
    runs-on: ubuntu-latest
    container: gcc:16
    steps:
      - name: Get the tools and bcast
        run: |
          apt-get update
          apt-get install -y --no-install-recommends ccache ninja-build pipx
          PIPX_BIN_DIR=/usr/local/bin pipx install 'cmake>=4.4'
          git clone --depth 1 "$BCAST_REPOSITORY" bcast
      - uses: actions/checkout@v6
        with:
          path: branch
          fetch-depth: 2
      - name: Check out the base
        # The branch is a merge commit. Its first parent differs from it by this pull request alone.
        run: git -c safe.directory='*' -C branch worktree add --detach ../base HEAD^1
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
      - uses: actions/upload-artifact@v6
        if: always()
        with:
          name: broadcasting
          path: |
            results-gate/junit.xml
            results-gate/branch/*/*/*.md
