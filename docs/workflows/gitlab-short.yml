# Save as .gitlab-ci.yml, and set the CI/CD variables SWAPGATE_URL and SWAPGATE_COMMIT to a git URL of Swapgate and a
# commit there. Put in your build commands, the paths of your library and engine, and the type of your state.
# docs/gating.md explains each step.
workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH

default:
  image: debian:13

variables:
  DEBIAN_FRONTEND: noninteractive
  BUILD: cmake -B build -DCMAKE_BUILD_TYPE=Debug && cmake --build build

package:
  stage: build
  cache: { key: swapgate-debian-13-$SWAPGATE_COMMIT, paths: [swapgate-package/] }
  script:
    - if ls swapgate-package/swapgate_*.deb; then exit 0; fi
    - apt-get update
    - apt-get install -y git
    - git clone --no-checkout "$SWAPGATE_URL" /tmp/swapgate
    - git -C /tmp/swapgate checkout "$SWAPGATE_COMMIT"
    - /tmp/swapgate/dev package
    - install -D -m 644 -t swapgate-package /tmp/swapgate/build/release/swapgate_*.deb
  artifacts: { paths: [swapgate-package/], expire_in: 1 week }

.judge:
  stage: test
  before_script:
    - apt-get update
    - apt-get install -y git ./swapgate-package/swapgate_*.deb
    - sh -c "$BUILD"
  artifacts:
    when: always
    paths: [swapgate-out/]
    reports: { junit: swapgate-out/junit.xml }

# Add --baseline known.toml before the -- if your engine has known failures.
run:
  extends: .judge
  script:
    - swapgate run --module build/libgame.so -- build/engine

inspect:
  extends: .judge
  variables: { GIT_DEPTH: "0" } # The merge base must be there.
  script:
    - swapgate inspect build/libgame.so --host build/engine --state World
      --against "${CI_MERGE_REQUEST_DIFF_BASE_SHA:-HEAD^}" --build "$BUILD" --out swapgate-out
