# Save as .gitlab-ci.yml, set the variable SWAPGATE_URL to Swapgate's git URL, and schedule a nightly pipeline.
# It expects the CMake presets release, asan and tsan, which build into build/PRESET; a subject reload/PRESET.toml for
# each; and the baseline reload/known.toml. docs/gating.md says how to make them.
stages: [package, judge, gate]

default:
  image: debian:12

variables:
  SWAPGATE_REF: main # Pin a commit: the package is cached under this name.

.clone: &clone |
  apt-get update && apt-get install -y git
  git clone "$SWAPGATE_URL" /tmp/swapgate && git -C /tmp/swapgate checkout "$SWAPGATE_REF"

.installed:
  before_script:
    - apt-get update && apt-get install -y ./package/swapgate_*.deb

.nightly:
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"

package:
  stage: package
  cache: { key: swapgate-$SWAPGATE_REF, paths: [package] }
  script:
    - if [ -d package ]; then exit 0; fi
    - *clone
    - /tmp/swapgate/dev package
    - mkdir package && cp /tmp/swapgate/build/release/*.deb package
  artifacts: { paths: [package] }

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
    - swapgate run --subject "reload/$PRESET.toml" --baseline reload/known.toml --preset "$PRESET" --shard "$SHARD/3"
      --out "results/$PRESET-$SHARD"
    - if [ "$SHARD" = 1 ]; then ctest --test-dir "build/$PRESET" --output-on-failure --no-tests=error; fi
  artifacts: { when: always, paths: [results] }

gate:
  extends: .installed
  stage: gate
  when: always
  script:
    - swapgate report merge results/* --preset release --preset asan --preset tsan --out merged
  artifacts:
    when: always
    expose_as: Reload report
    paths: [merged/report.html]
    reports: { junit: merged/junit.xml }

# New seeds are in no baseline, so list under `promises` only the rules that your reloader keeps today.
explore:
  extends: [.installed, .nightly]
  stage: judge
  script:
    - cmake --preset asan
    - cmake --build build/asan
    - swapgate explore --subject reload/asan.toml --seed "$((CI_PIPELINE_IID * 1000000))" --seconds 1800
  artifacts: { when: on_failure, paths: [swapgate-out] }

# For an engine that links the host core.
fuzz:
  extends: .nightly
  stage: judge
  script:
    - *clone
    - /tmp/swapgate/dev fuzz all 300
  after_script:
    - cp -r /tmp/swapgate/build/fuzz/fuzz fuzzing
  artifacts: { when: on_failure, paths: ["fuzzing/*-*", "fuzzing/*.log"] }

latency:
  extends: .installed
  stage: judge
  resource_group: latency
  cache: { key: latency, paths: [latency.jsonl], unprotect: true, when: always }
  script:
    - cmake --preset release
    - cmake --build build/release
    - swapgate bench build/release/game.so --subject reload/release.toml
    - status=0; swapgate report gate swapgate-out --history latency.jsonl || status=$?
    - if [ "$CI_COMMIT_BRANCH" = "$CI_DEFAULT_BRANCH" ]; then
      swapgate report record swapgate-out --history latency.jsonl --commit "$CI_COMMIT_SHA";
      swapgate report dashboard latency.html --history latency.jsonl;
      fi
    - exit "$status"
  allow_failure: { exit_codes: 3 } # This kind of machine has fewer than 5 runs so far, or too much noise.
  artifacts: { when: always, paths: [latency.html, latency.jsonl] }
