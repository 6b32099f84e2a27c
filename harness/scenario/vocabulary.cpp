#include "scenario/vocabulary.hpp"

namespace swapgate::harness {

std::span<const Place> places() {
  using enum Place::Time;
  static const std::vector<Place> rows{
      {"constructor", before_commit, false, ""},
      {"entry", before_commit, true, "entry"},
      {"create", before_commit, true, "create"},
      {"restore", before_commit, true, "restore"},
      {"migrate", before_commit, true, "migrate"},
      {"validate", before_commit, true, "validate"},
      {"frame", in_frame, true, ""},
      {"callback", in_frame, false, "services"},
      {"job", in_frame, false, "services"},

      {"quiesce", on_the_way_out, true, "quiesce"},
      {"checkpoint", on_the_way_out, true, "checkpoint"},
      {"destroy", on_the_way_out, true, "destroy"},
      {"destructor", on_the_way_out, false, ""},
  };
  return rows;
}

std::span<const FaultKind> fault_kinds() {
  using enum FaultKind::Effect;
  static const std::vector<std::string_view> staging{"create", "restore", "validate"};
  static const std::vector<FaultKind> rows{
      {"segfault", crash},
      {"abort", crash},
      {"illegal-instruction", crash},
      {"stack-overflow", crash},
      {"exception", crash, "", {}, true},
      {"exit", crash},
      {"malloc-lock", crash},
      {"stdio-lock", crash},
      {"scribble", crash, "recovery"},
      {"endless-loop", hang},
      {"deadlock", hang},
      {"error", rejection, "errors"},
      {"write-resource", rejection, "services", {"restore", "validate"}},
      {"unstaged-service", rejection, "services", staging},
      {"register-callback", rejection, "services", staging},
      {"start-job", rejection, "services", staging},
      {"allocate", rejection, "services", staging},
      {"dangling-reference", rejection, "services", {"migrate"}},
      {"duplicate-id", rejection, "services", {"checkpoint"}},
      {"oversized", rejection, "services", {"checkpoint"}},
      {"keep-literal", rejection, "services", {"checkpoint"}},
      {"keep-function", rejection, "services", {"checkpoint"}},
      {"keep-vtable", rejection, "services", {"checkpoint"}, true},
      {"endless-job", wedge, "services", {"frame"}},
      {"background-job", none, "services", {"frame"}},
      {"stale-handle", none, "services", {"frame"}},
      {"leak-memory", none, "services", {"destroy"}, false, "leak of 1048576 byte"},
      {"leak-handle", none, "services", {"destroy"}},
      {"leak-callback", none, "services", {"destroy"}},
      {"late-call", none, "services", {"destroy"}},
  };
  return rows;
}

std::span<const Trait> traits() {
  using enum Trait::Fitness;
  static const std::vector<Trait> rows{
      {"stl", harmless, "", true},
      {"rust", harmless, "", false, {"-Wl,--gc-sections"}},
      {"large", harmless},
      {"separate-symbols", harmless},
      {"bfd", harmless, "", false, {"-fuse-ld=bfd"}},
      {"gold", harmless, "", false, {"-fuse-ld=gold"}},
      {"lld", harmless, "", false, {"-fuse-ld=lld"}},
      {"mold", harmless, "", false, {"-fuse-ld=mold"}},
      {"older-minor", harmless, "identity"},
      {"newer-minor", harmless, "identity"},
      {"canary-overflow", harmless},
      {"canary-undefined", harmless},
      {"canary-leak", harmless},
      {"canary-race", harmless},

      {"unique-symbols", hazardous, "", true, {}, true},
      {"static-libstdcxx", hazardous, "", true, {"-static-libstdc++"}, true},
      {"nodelete", hazardous, "", false, {"-Wl,-z,nodelete"}},
      {"initial-exec-tls", hazardous},
      {"thread-local-destructor", hazardous, "", true},
      {"key-destructor", hazardous},
      {"stray-thread", hazardous},
      {"signal-handler", hazardous},
      {"leaked-descriptor", hazardous},

      {"null-callback", unusable, "identity"},
      {"short-fill", unusable, "identity"},
      {"forgetful-restore", unusable, "services"},

      {"wrong-major", incompatible, "identity"},
      {"newer-services", incompatible, "identity"},
      {"short-table", incompatible, "identity"},
      {"shrunk-struct", incompatible, "identity"},
      {"grown-sdk-struct", incompatible, "identity"},
      {"wrong-sdk", incompatible, "identity"},
      {"no-identity", incompatible, "identity"},
      {"engine-state", incompatible, "identity"},
      {"other-sanitizer", incompatible, "identity"},
      {"no-entry", incompatible, "identity"},
      {"hidden-entry", incompatible, "", false, {}, true},
      {"unresolved-import", incompatible},
      {"missing-library", incompatible},
      {"wrong-architecture", incompatible},
      {"not-a-library", incompatible},
      {"executable", incompatible},
  };
  return rows;
}

std::vector<std::string> build_faults() {
  return {"syntax-error", "link-error", "configure-error", "compiler-killed", "hang", "no-artifact", "flood"};
}

std::vector<std::string> features() {
  return {"entry",      "create",           "restore",  "migrate",   "validate",   "quiesce",  "checkpoint",
          "destroy",    "errors",           "identity", "services",  "settings",   "manifest", "trials",
          "background", "background-build", "recovery", "authoring", "large-state"};
}

}  // namespace swapgate::harness
