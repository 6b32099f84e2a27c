# Save as .github/workflows/reload.yml. Put in your copy of Swapgate's repository, the path of your module, and the
# type of your state. It expects the CMake presets release, asan and tsan, which build into build/PRESET; and for each
# a subject reload/PRESET.toml with a baseline reload/PRESET-known.toml. docs/gating.md says how to make them.
name: reload

on:
  pull_request:
  push:
    branches: [main]
  schedule:
    - cron: "17 2 * * *"

env:
  MODULE: build/release/game.so

permissions:
  contents: read

# No job has a container, in which ThreadSanitizer could not start.
jobs:
  # It fills the cache, so that the other jobs do not each build Swapgate.
  package:
    runs-on: ubuntu-24.04
    steps:
      - uses: YOUR_ORG/swapgate@YOUR_COMMIT
        with: { tools: false }

  matrix:
    needs: package
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        preset: [release, asan, tsan]
        shard: [1, 2, 3]
    env:
      PRESET: ${{ matrix.preset }}
      SHARD: ${{ matrix.shard }}
    steps:
      - uses: actions/checkout@v7
      - uses: YOUR_ORG/swapgate@YOUR_COMMIT
      - run: |
          cmake --preset "$PRESET"
          cmake --build "build/$PRESET"
      - run: >-
          swapgate run --subject "reload/$PRESET.toml" --baseline "reload/$PRESET-known.toml" --preset "$PRESET"
          --shard "$SHARD/3"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: results-${{ matrix.preset }}-${{ matrix.shard }}
          path: |
            swapgate-out
            !swapgate-out/**/work

  # The findings of inspect and check are in your own code, so code scanning can show them on their lines.
  module:
    needs: package
    runs-on: ubuntu-24.04
    permissions:
      contents: read
      actions: read
      security-events: write
    env:
      BUILD: cmake --preset release && cmake --build build/release
    steps:
      - uses: actions/checkout@v7
        with: { fetch-depth: 0 } # The merge base must be there.
      - uses: YOUR_ORG/swapgate@YOUR_COMMIT
      - id: build
        run: sh -c "$BUILD"
      - run: |
          # A pull request is checked out as a merge into its base, so HEAD^ is that base. On main it is the commit before.
          swapgate inspect "$MODULE" --state World --against HEAD^ --build "$BUILD" --out inspected
      # This needs an adapter that can dump the state.
      - if: ${{ !cancelled() && steps.build.outcome == 'success' }}
        run: swapgate check "$MODULE" --subject reload/release.toml --out checked
      # Delete these two steps if the repository has no code scanning, since they would fail.
      - if: ${{ !cancelled() && hashFiles('inspected/results.sarif') != '' }}
        uses: github/codeql-action/upload-sarif@v4
        with: { sarif_file: inspected/results.sarif, category: swapgate-inspect }
      - if: ${{ !cancelled() && hashFiles('checked/results.sarif') != '' }}
        uses: github/codeql-action/upload-sarif@v4
        with: { sarif_file: checked/results.sarif, category: swapgate-check }

  # Make this the required check. It always runs, since GitHub takes a skipped one for a pass.
  gate:
    needs: [matrix, module]
    if: always()
    runs-on: ubuntu-24.04
    steps:
      - uses: YOUR_ORG/swapgate@YOUR_COMMIT
        with: { tools: false }
      - uses: actions/download-artifact@v8
        with: { pattern: results-* }
      - run: swapgate report merge results-* --preset release --preset asan --preset tsan --out merged
      - if: ${{ !cancelled() && hashFiles('merged/summary.md') != '' }}
        run: cat merged/summary.md >>"$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() && hashFiles('merged/summary.md') != '' }}
        uses: actions/upload-artifact@v7
        with: { name: report, path: merged }
      - if: needs.matrix.result != 'success' || needs.module.result != 'success'
        run: |
          echo "::error::A job that the gate needs has failed, or did not run"
          exit 1

  explore:
    if: github.event_name == 'schedule'
    needs: package
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v7
      - uses: YOUR_ORG/swapgate@YOUR_COMMIT
      - run: |
          cmake --preset asan
          cmake --build build/asan
      - run: >-
          swapgate explore --subject reload/asan.toml --baseline reload/asan-known.toml
          --seed "$((GITHUB_RUN_NUMBER * 1000000))" --seconds 1800
      - if: failure()
        uses: actions/upload-artifact@v7
        with:
          name: histories
          path: |
            swapgate-out
            !swapgate-out/**/work

  # For an engine that links the host core.
  fuzz:
    if: github.event_name == 'schedule'
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v7
        with: { repository: YOUR_ORG/swapgate, ref: YOUR_COMMIT }
      - run: ./dev fuzz all 300
      - if: failure()
        uses: actions/upload-artifact@v7
        with:
          name: fuzzing
          path: |
            build/fuzz/fuzz/*.log
            build/fuzz/fuzz/*-crash-*
            build/fuzz/fuzz/*-leak-*
            build/fuzz/fuzz/*-oom-*
            build/fuzz/fuzz/*-timeout-*

  latency:
    if: github.event_name != 'schedule'
    needs: package
    runs-on: ubuntu-24.04
    concurrency: latency-${{ github.ref }}
    steps:
      - uses: actions/checkout@v7
      - uses: YOUR_ORG/swapgate@YOUR_COMMIT
      - uses: actions/cache/restore@v6
        with:
          path: latency.jsonl
          key: latency-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: latency-
      - run: |
          cmake --preset release
          cmake --build build/release
      - id: bench
        run: swapgate bench "$MODULE" --subject reload/release.toml
      - run: |
          status=0
          swapgate report gate swapgate-out --history latency.jsonl || status=$?
          [ "$status" = 3 ] || exit "$status"
          echo "::warning::Latency was not checked: this kind of machine has too little history, or too much noise"
      - id: record
        if: ${{ !cancelled() && steps.bench.outcome == 'success' && github.event_name == 'push' }}
        run: |
          swapgate report record swapgate-out --history latency.jsonl --commit "$GITHUB_SHA"
          swapgate report dashboard latency.html --history latency.jsonl
      - if: ${{ !cancelled() && steps.record.outcome == 'success' }}
        uses: actions/cache/save@v6
        with:
          path: latency.jsonl
          key: latency-${{ github.run_id }}-${{ github.run_attempt }}
      # A cache can be evicted, so the history is kept here too.
      - if: ${{ !cancelled() && steps.record.outcome == 'success' }}
        uses: actions/upload-artifact@v7
        with: { name: latency, path: latency.* }
