name: Swapgate
description: Judge an engine's native hot reload. Swapgate is built once, and then taken from the cache.

inputs:
  args:
    description: >-
      The arguments of swapgate, such as "run --module build/libgame.so -- build/engine". Quotes hold a word together.
      No shell sees them, so nothing is expanded. Without them, the action only puts swapgate on the PATH.
    default: ""
  tools:
    description: >-
      Whether to install the linkers, rustc and gdb, which some scenarios of an adapter use. That needs root or sudo.
      An unmodified engine and inspect need none of them.
    default: "true"

outputs:
  out:
    description: The folder with the reports, if the command wrote any.
    value: ${{ steps.judge.outputs.out }}

# The inputs reach the script through its environment, so they are never read as code.
runs:
  using: composite
  steps:
    - id: package
      shell: bash
      run: '"$GITHUB_ACTION_PATH/packaging/action" identify'
    - id: cache
      uses: actions/cache/restore@v6
      with:
        path: ${{ steps.package.outputs.tarball }}
        key: ${{ steps.package.outputs.key }}
    - if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: '"$GITHUB_ACTION_PATH/packaging/action" build'
    # It is saved at once, since actions/cache would save nothing after a gate that fails.
    - if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v6
      with:
        path: ${{ steps.package.outputs.tarball }}
        key: ${{ steps.package.outputs.key }}
    - shell: bash
      env:
        INPUT_TOOLS: ${{ inputs.tools }}
      run: '"$GITHUB_ACTION_PATH/packaging/action" install'
    - id: judge
      if: inputs.args != ''
      shell: bash
      env:
        INPUT_ARGS: ${{ inputs.args }}
      run: '"$GITHUB_ACTION_PATH/packaging/action" judge'
