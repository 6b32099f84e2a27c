# Save as .gitlab-ci.yml, set the CI/CD variables SWAPGATE_URL and SWAPGATE_COMMIT to a git URL of Swapgate and a
# commit there, and schedule a nightly pipeline. Put in the path of your module, and the type of your state.
# It expects the CMake presets release, asan and tsan, which build into build/PRESET; and for each a subject
# reload/PRESET.toml with a baseline reload/PRESET-known.toml. docs/gating.md says how to make them.
# The preset tsan needs a runner that lets a job turn address randomisation off: see docs/sanitizers.md.
workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_PIPELINE_SOURCE == "schedule"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH

stages: [package, judge, gate]

default:
  image: debian:13

variables:
  DEBIAN_FRONTEND: noninteractive
  MODULE: build/release/game.so

.clone: &clone
  - apt-get update
  - apt-get install -y git
  - git clone --no-checkout "$SWAPGATE_URL" /tmp/swapgate
  - git -C /tmp/swapgate checkout "$SWAPGATE_COMMIT"

.installed:
  before_script:
    - apt-get update
    - apt-get install -y git ./swapgate-package/swapgate_*.deb

.nightly:
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"

package:
  stage: package
  cache: { key: swapgate-debian-13-$SWAPGATE_COMMIT, paths: [swapgate-package/] }
  script:
    - if ls swapgate-package/swapgate_*.deb; then exit 0; fi
    - *clone
    - /tmp/swapgate/dev package
    - install -D -m 644 -t swapgate-package /tmp/swapgate/build/release/swapgate_*.deb
  artifacts: { paths: [swapgate-package/], expire_in: 1 week }

matrix:
  extends: .installed
  stage: judge
  parallel:
    matrix:
      - PRESET: [release, asan, tsan]
        SHARD: ["1", "2", "3"]
  script:
    - cmake --preset "$PRESET"
    - cmake --build "build/$PRESET"
    - swapgate run --subject "reload/$PRESET.toml" --baseline "reload/$PRESET-known.toml" --preset "$PRESET"
      --shard "$SHARD/3" --out "results/$PRESET-$SHARD"
  artifacts:
    when: always
    paths: [results/]
    exclude: ["results/**/work/**/*"]

module:
  extends: .installed
  stage: judge
  variables:
    GIT_DEPTH: "0" # The merge base must be there.
    BUILD: cmake --preset release && cmake --build build/release
  script:
    - sh -c "$BUILD"
    - status=0
    - swapgate inspect "$MODULE" --state World --against "${CI_MERGE_REQUEST_DIFF_BASE_SHA:-HEAD^}" --build "$BUILD"
      --out inspected || status=$?
    # This needs an adapter that can dump the state.
    - swapgate check "$MODULE" --subject reload/release.toml --out checked || status=$?
    - exit "$status"
  artifacts:
    when: always
    paths: [inspected/, checked/]
    reports: { junit: [inspected/junit.xml, checked/junit.xml] }

gate:
  extends: .installed
  stage: gate
  needs: [package, matrix]
  when: always
  script:
    - swapgate report merge results/* --preset release --preset asan --preset tsan --out merged
  artifacts:
    when: always
    expose_as: Reload report
    paths: [merged/report.html]
    reports: { junit: merged/junit.xml }

explore:
  extends: [.installed, .nightly]
  stage: judge
  timeout: 2h
  script:
    - cmake --preset asan
    - cmake --build build/asan
    - swapgate explore --subject reload/asan.toml --baseline reload/asan-known.toml
      --seed "$((CI_PIPELINE_IID * 1000000))" --seconds 1800
  artifacts:
    when: on_failure
    paths: [swapgate-out/]
    exclude: ["swapgate-out/**/work/**/*"]

# For an engine that links the host core.
fuzz:
  extends: .nightly
  stage: judge
  needs: []
  timeout: 3h
  script:
    - *clone
    - /tmp/swapgate/dev fuzz all 300
  after_script:
    - cp -r /tmp/swapgate/build/fuzz/fuzz fuzzing
  artifacts:
    when: on_failure
    paths: [fuzzing/*.log, fuzzing/*-crash-*, fuzzing/*-leak-*, fuzzing/*-oom-*, fuzzing/*-timeout-*]

# A merge request only reads the history, or it could put an older one in place of the newest.
latency:
  extends: .installed
  stage: judge
  resource_group: latency
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
      variables: { HISTORY_POLICY: pull }
    - if: $CI_PIPELINE_SOURCE == "push"
      variables: { HISTORY_POLICY: pull-push }
  cache: { key: latency, paths: [latency.jsonl], policy: $HISTORY_POLICY, unprotect: true, when: always }
  script:
    - cmake --preset release
    - cmake --build build/release
    - swapgate bench "$MODULE" --subject reload/release.toml
    - status=0
    - swapgate report gate swapgate-out --history latency.jsonl || status=$?
    - if [ "$status" = 3 ]; then status=75; fi
    - if [ "$HISTORY_POLICY" = pull ]; then exit "$status"; fi
    - swapgate report record swapgate-out --history latency.jsonl --commit "$CI_COMMIT_SHA"
    - swapgate report dashboard latency.html --history latency.jsonl
    - exit "$status"
  # 75 stands for the gate's own 3: this kind of machine has too little history, or too much noise.
  allow_failure: { exit_codes: 75 }
  artifacts: { when: always, paths: [latency.html, latency.jsonl] }
