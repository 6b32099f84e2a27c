# Save as .github/workflows/reload.yml. Put in your copy of Swapgate's repository, your build commands, the paths of
# your library and engine, and the type of your state. docs/gating.md explains each step.
name: reload

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read
  actions: read # This and the next are for code scanning.
  security-events: write

env:
  BUILD: cmake -B build -DCMAKE_BUILD_TYPE=Debug && cmake --build build

jobs:
  reload:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v7
        with: { fetch-depth: 0 } # The merge base must be there.
      - id: build
        run: sh -c "$BUILD"

      # Add --baseline known.toml before the -- if your engine has known failures.
      - uses: YOUR_ORG/swapgate@YOUR_COMMIT
        with:
          args: run --module build/libgame.so -- build/engine

      - name: Compare the library with the merge base
        if: ${{ !cancelled() && steps.build.outcome == 'success' }}
        run: |
          # A pull request is checked out as a merge into its base, so HEAD^ is that base. On main it is the commit before.
          swapgate inspect build/libgame.so --host build/engine --state World --against HEAD^ --build "$BUILD" --out inspected

      # Delete this step if the repository has no code scanning, since it would fail.
      - if: ${{ !cancelled() && hashFiles('inspected/results.sarif') != '' }}
        uses: github/codeql-action/upload-sarif@v4
        with: { sarif_file: inspected/results.sarif, category: swapgate-inspect }

      - if: failure()
        uses: actions/upload-artifact@v7
        with:
          name: reload-reports
          path: |
            swapgate-out
            inspected
