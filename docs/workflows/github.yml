# Save as .github/workflows/reload.yml, and set the repository variable SWAPGATE_URL to Swapgate's git URL.
# It expects the CMake presets release, asan and tsan, which build into build/PRESET; a subject reload/PRESET.toml for
# each; and the baseline reload/known.toml. docs/gating.md says how to make them.
name: reload

on:
  pull_request:
  push:
    branches: [main]
  schedule:
    - cron: "17 2 * * *"

env:
  SWAPGATE_URL: ${{ vars.SWAPGATE_URL }}
  SWAPGATE_REF: main # Pin a commit: the package is cached under this name.
  INSTALL: apt-get update && apt-get install -y ./package/swapgate_*.deb

permissions:
  contents: read

jobs:
  package:
    runs-on: ubuntu-latest
    container: debian:12
    steps:
      - id: cache
        uses: actions/cache@v4
        with:
          path: package
          key: swapgate-${{ env.SWAPGATE_REF }}
      - if: steps.cache.outputs.cache-hit != 'true'
        run: |
          apt-get update && apt-get install -y git
          git clone "$SWAPGATE_URL" swapgate && git -C swapgate checkout "$SWAPGATE_REF"
          swapgate/dev package
          mkdir package && cp swapgate/build/release/*.deb package
      - uses: actions/upload-artifact@v4
        with: { name: package, path: package }

  matrix:
    needs: package
    runs-on: ubuntu-latest
    container: debian:12
    strategy:
      fail-fast: false
      matrix:
        preset: [release, asan, tsan]
        shard: [1, 2, 3]
    env:
      PRESET: ${{ matrix.preset }}
      SHARD: ${{ matrix.shard }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with: { name: package, path: package }
      - run: sh -c "$INSTALL"
      - run: cmake --preset "$PRESET" && cmake --build "build/$PRESET"
      - run: swapgate run --subject "reload/$PRESET.toml" --baseline reload/known.toml --preset "$PRESET" --shard "$SHARD/3"
      - if: ${{ !cancelled() && matrix.shard == 1 }}
        run: ctest --test-dir "build/$PRESET" --output-on-failure --no-tests=error
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: results-${{ matrix.preset }}-${{ matrix.shard }}
          path: swapgate-out

  # Make this the required check. It always runs, since GitHub takes a skipped one for a pass.
  gate:
    needs: matrix
    if: always()
    runs-on: ubuntu-latest
    container: debian:12
    permissions:
      contents: read
      security-events: write
    steps:
      - uses: actions/download-artifact@v4
      - run: sh -c "$INSTALL"
      - run: swapgate report merge results-* --preset release --preset asan --preset tsan --out merged
      - if: needs.matrix.result != 'success'
        run: exit 1
      - if: ${{ !cancelled() }}
        run: cat merged/summary.md >>"$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with: { name: report, path: merged }
      - if: ${{ !cancelled() }}
        continue-on-error: true # Not every repository has code scanning.
        uses: github/codeql-action/upload-sarif@v3
        with: { sarif_file: merged/results.sarif }

  # New seeds are in no baseline, so list under `promises` only the rules that your reloader keeps today.
  explore:
    if: github.event_name == 'schedule'
    needs: package
    runs-on: ubuntu-latest
    container: debian:12
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with: { name: package, path: package }
      - run: sh -c "$INSTALL"
      - run: cmake --preset asan && cmake --build build/asan
      - run: swapgate explore --subject reload/asan.toml --seed "$((GITHUB_RUN_NUMBER * 1000000))" --seconds 1800
      - if: failure()
        uses: actions/upload-artifact@v4
        with: { name: histories, path: swapgate-out }

  # For an engine that links the host core.
  fuzz:
    if: github.event_name == 'schedule'
    runs-on: ubuntu-latest
    container: debian:12
    steps:
      - run: |
          apt-get update && apt-get install -y git
          git clone "$SWAPGATE_URL" swapgate && git -C swapgate checkout "$SWAPGATE_REF"
          swapgate/dev fuzz all 300
      - if: failure()
        uses: actions/upload-artifact@v4
        with: { name: fuzzing, path: swapgate/build/fuzz/fuzz/*-* }

  latency:
    if: github.event_name != 'schedule'
    needs: package
    runs-on: ubuntu-latest
    container: debian:12
    concurrency: latency-${{ github.ref }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with: { name: package, path: package }
      - uses: actions/cache/restore@v4
        with:
          path: latency.jsonl
          key: latency-${{ github.run_id }}
          restore-keys: latency-
      - run: sh -c "$INSTALL"
      - run: cmake --preset release && cmake --build build/release
      - run: swapgate bench build/release/game.so --subject reload/release.toml
      - run: |
          swapgate report gate swapgate-out --history latency.jsonl ||
            { [ $? = 3 ] && echo "::warning::Latency was not checked: this kind of machine has too little history, or too much noise"; }
      - if: ${{ !cancelled() && github.event_name == 'push' }}
        run: |
          swapgate report record swapgate-out --history latency.jsonl --commit "$GITHUB_SHA"
          swapgate report dashboard latency.html --history latency.jsonl
      - if: ${{ !cancelled() && github.event_name == 'push' }}
        uses: actions/cache/save@v4
        with:
          path: latency.jsonl
          key: latency-${{ github.run_id }}
      # A cache can be evicted, so the history is kept here too.
      - if: ${{ !cancelled() && github.event_name == 'push' }}
        uses: actions/upload-artifact@v4
        with: { name: latency, path: latency.* }
