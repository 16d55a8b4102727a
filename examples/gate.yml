# A GitHub Actions workflow for a fork of OpenCV: it fails a pull request that makes any broadcast worse than its base.
# Set the repository variable BCAST_REPOSITORY to the git URL of bcast.
name: Broadcasting
on: pull_request
permissions:
  contents: read

jobs:
  base-against-branch:
    runs-on: ubuntu-24.04
    env:
      DEVICE: cpu
    steps:
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: base
      - uses: actions/checkout@v4
        with:
          path: branch
      - name: Get bcast
        env:
          REPOSITORY: ${{ vars.BCAST_REPOSITORY }}
        run: git clone --depth 1 "$REPOSITORY" bcast
      - name: Build both sides
        run: |
          for side in base branch; do
            cmake -S "$side" -B "$side-build" -DBUILD_LIST=dnn -DBUILD_TESTS=OFF -DBUILD_PERF_TESTS=OFF
            cmake --build "$side-build" --parallel "$(nproc)"
            bcast/scripts/engine opencv "$side-build" --as "$side"
          done
      - name: Run the branch against what its base does
        run: |
          PATH=$PWD/bcast/build/bin:$PATH
          target() { bcast targets | grep -o "^[^ ]*+$1/$DEVICE " | tr -d ' '; }
          # Status 1 only says that there are failures. Whether they are new is for the diff to say.
          bcast run --target "$(target base)" --out results-base || [ $? -eq 1 ]
          # The base's results become the branch's expected file, so that the JUnit file lists only what changed.
          bcast bless results-base --expected expected
          mkdir -p "expected/$(dirname "$(target branch)")"
          cp "expected/$(target base).txt" "expected/$(target branch).txt"
          bcast run --target "$(target branch)" --out results-branch --expected expected || [ $? -eq 1 ]
      - name: Compare
        run: bcast/build/bin/bcast diff results-base results-branch >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: broadcasting
          path: |
            results-branch/*/*/junit.xml
            results-branch/*/*/*.md
