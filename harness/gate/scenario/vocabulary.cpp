#include "gate/scenario/vocabulary.hpp"

namespace swapgate::harness {

std::span<const Place> places() {
  using enum Place::Time;
  static const std::vector<Place> rows{
      {.name = "constructor", .time = before_commit},
      {.name = "entry", .time = before_commit, .can_return_error = true, .needs = "entry"},
      {.name = "create", .time = before_commit, .can_return_error = true, .needs = "create"},
      {.name = "restore", .time = before_commit, .can_return_error = true, .needs = "restore"},
      {.name = "migrate", .time = before_commit, .can_return_error = true, .needs = "migrate"},
      {.name = "validate", .time = before_commit, .can_return_error = true, .needs = "validate"},
      {.name = "frame", .time = in_frame, .can_return_error = true},
      {.name = "callback", .time = in_frame, .needs = "services"},
      {.name = "job", .time = in_frame, .needs = "services"},

      {.name = "quiesce", .time = on_the_way_out, .can_return_error = true, .needs = "quiesce"},
      {.name = "checkpoint", .time = on_the_way_out, .can_return_error = true, .needs = "checkpoint"},
      {.name = "destroy", .time = on_the_way_out, .can_return_error = true, .needs = "destroy"},
      {.name = "destructor", .time = on_the_way_out},
  };
  return rows;
}

std::span<const FaultKind> fault_kinds() {
  using enum FaultKind::Effect;
  static const std::vector<std::string_view> staging{"create", "restore", "validate"};
  static const std::vector<FaultKind> rows{
      {.name = "segfault", .effect = crash},
      {.name = "abort", .effect = crash},
      {.name = "illegal-instruction", .effect = crash},
      {.name = "stack-overflow", .effect = crash},
      {.name = "exception", .effect = crash, .needs_cpp = true},
      {.name = "exit", .effect = crash},
      {.name = "malloc-lock", .effect = crash},
      {.name = "stdio-lock", .effect = crash},
      {.name = "scribble", .effect = crash, .needs = "recovery"},
      {.name = "endless-loop", .effect = hang},
      {.name = "deadlock", .effect = hang},
      {.name = "error", .effect = rejection, .needs = "errors"},
      {.name = "grow-memory", .effect = none, .only_on = "wasm"},
      {.name = "write-resource", .effect = rejection, .needs = "services", .places = {"restore", "validate"}},
      {.name = "unstaged-service", .effect = rejection, .needs = "services", .places = staging},
      {.name = "register-callback", .effect = rejection, .needs = "services", .places = staging},
      {.name = "start-job", .effect = rejection, .needs = "services", .places = staging},
      {.name = "allocate", .effect = rejection, .needs = "services", .places = staging},
      {.name = "dangling-reference", .effect = rejection, .needs = "services", .places = {"migrate"}},
      {.name = "duplicate-id", .effect = rejection, .needs = "services", .places = {"checkpoint"}},
      {.name = "oversized", .effect = rejection, .needs = "services", .places = {"checkpoint"}},
      {.name = "keep-literal", .effect = rejection, .needs = "services", .places = {"checkpoint"}},
      {.name = "keep-function", .effect = rejection, .needs = "services", .places = {"checkpoint"}},
      {.name = "keep-vtable", .effect = rejection, .needs = "services", .places = {"checkpoint"}, .needs_cpp = true},
      {.name = "endless-job", .effect = wedge, .needs = "services", .places = {"frame"}},
      {.name = "background-job", .effect = none, .needs = "services", .places = {"frame"}},
      {.name = "stale-handle", .effect = none, .needs = "services", .places = {"frame"}},
      {.name = "leak-memory",
       .effect = none,
       .needs = "services",
       .places = {"destroy"},
       .sanitizer_report = "leak of 1048576 byte"},
      {.name = "leak-handle", .effect = none, .needs = "services", .places = {"destroy"}},
      {.name = "leak-callback", .effect = none, .needs = "services", .places = {"destroy"}},
      {.name = "late-call", .effect = none, .needs = "services", .places = {"destroy"}},
  };
  return rows;
}

std::span<const Trait> traits() {
  using enum Trait::Fitness;
  static const std::vector<Trait> rows{
      {.name = "stl", .fitness = harmless, .needs_cpp = true},
      {.name = "rust", .fitness = harmless, .link_flags = {"-Wl,--gc-sections"}},
      {.name = "large", .fitness = harmless},
      {.name = "allocates", .fitness = harmless, .only_on = "wasm"},
      {.name = "more-statics", .fitness = harmless, .only_on = "wasm"},
      {.name = "separate-symbols", .fitness = harmless},
      {.name = "bfd", .fitness = harmless, .link_flags = {"-fuse-ld=bfd"}},
      {.name = "gold", .fitness = harmless, .link_flags = {"-fuse-ld=gold"}},
      {.name = "lld", .fitness = harmless, .link_flags = {"-fuse-ld=lld"}},
      {.name = "mold", .fitness = harmless, .link_flags = {"-fuse-ld=mold"}},
      {.name = "older-minor", .fitness = harmless, .needs = "identity"},
      {.name = "newer-minor", .fitness = harmless, .needs = "identity"},
      {.name = "ledger", .fitness = harmless, .needs = "described-state"},
      {.name = "ledger-reordered", .fitness = harmless, .needs = "described-state"},
      {.name = "ledger-widened", .fitness = harmless, .needs = "described-state"},
      {.name = "ledger-edited", .fitness = harmless, .needs = "described-state"},
      {.name = "ledger-rename-declared", .fitness = harmless, .needs = "described-state"},
      {.name = "canary-overflow", .fitness = harmless},
      {.name = "canary-undefined", .fitness = harmless},
      {.name = "canary-leak", .fitness = harmless},
      {.name = "canary-race", .fitness = harmless},

      {.name = "unique-symbols", .fitness = hazardous, .needs_cpp = true, .without_version_script = true},
      {.name = "static-libstdcxx",
       .fitness = hazardous,
       .needs_cpp = true,
       .link_flags = {"-static-libstdc++"},
       .without_version_script = true},
      {.name = "nodelete", .fitness = hazardous, .link_flags = {"-Wl,-z,nodelete"}},
      {.name = "initial-exec-tls", .fitness = hazardous},
      {.name = "thread-local-destructor", .fitness = hazardous, .needs_cpp = true},
      {.name = "key-destructor", .fitness = hazardous},
      {.name = "stray-thread", .fitness = hazardous},
      {.name = "signal-handler", .fitness = hazardous},
      {.name = "leaked-descriptor", .fitness = hazardous},
      {.name = "pinned", .fitness = hazardous, .only_on = "windows"},
      {.name = "stale-symbols", .fitness = hazardous, .only_on = "windows"},

      {.name = "dll-main-fails",
       .fitness = unusable,
       .link_flags = {"-Wl,--entry=specimen_failing_dll_main"},
       .only_on = "windows"},
      {.name = "null-callback", .fitness = unusable, .needs = "identity"},
      {.name = "short-fill", .fitness = unusable, .needs = "identity"},
      {.name = "forgetful-restore", .fitness = unusable, .needs = "services"},
      {.name = "ledger-renamed", .fitness = unusable, .needs = "described-state", .needs_restart = true},
      {.name = "ledger-narrowed", .fitness = unusable, .needs = "described-state", .needs_restart = true},
      {.name = "ledger-lost-enumerator", .fitness = unusable, .needs = "described-state", .needs_restart = true},
      {.name = "ledger-unset-pointer", .fitness = unusable, .needs = "described-state"},

      {.name = "wrong-major", .fitness = incompatible, .needs = "identity"},
      {.name = "newer-services", .fitness = incompatible, .needs = "identity"},
      {.name = "short-table", .fitness = incompatible, .needs = "identity"},
      {.name = "shrunk-struct", .fitness = incompatible, .needs = "identity"},
      {.name = "grown-sdk-struct", .fitness = incompatible, .needs = "identity"},
      {.name = "wrong-sdk", .fitness = incompatible, .needs = "identity"},
      {.name = "no-identity", .fitness = incompatible, .needs = "identity"},
      {.name = "engine-state", .fitness = incompatible, .needs = "identity"},
      {.name = "other-sanitizer", .fitness = incompatible, .needs = "identity"},
      {.name = "no-entry", .fitness = incompatible, .needs = "identity"},
      {.name = "hidden-entry", .fitness = incompatible, .without_version_script = true},
      {.name = "unresolved-import", .fitness = incompatible},
      {.name = "missing-library", .fitness = incompatible},
      {.name = "wrong-architecture", .fitness = incompatible},
      {.name = "not-a-library", .fitness = incompatible},
      {.name = "executable", .fitness = incompatible},
  };
  return rows;
}

std::vector<std::string> build_faults() {
  return {"syntax-error", "link-error", "configure-error", "compiler-killed", "hang", "no-artifact", "flood"};
}

}  // namespace swapgate::harness
