// How a module's file reaches a subject.
#pragma once

#include "subjects/subject.hpp"

namespace swapgate::harness {

// A module, ready to be delivered.
struct Artifact {
  static constexpr std::string_view symbols_name = "module.debug";

  std::string bytes;
  Path cached;   // The module, perhaps before it was stamped; good for its symbols.
  Path symbols;  // Empty unless they are separate.
};

// What is unusual about one delivery.
struct Manner {
  std::string truncate;         // As a scenario writes it.
  std::optional<Delivery> way;  // Rename or overwrite, in place of the subject's own.
  std::string name;             // Of the file, from now on.
  bool has_same_time = false;   // As the file before it.
  bool deletes = false;         // The file is removed, and none takes its place.
};

// Real builds are seconds apart, and a loader that polls the time in whole seconds may rely on that.
inline constexpr std::int64_t time_between_builds_ns = 1'000'000'000;

// `cut` is written as in a scenario, and may be empty.
std::string_view cut_short(std::string_view bytes, const std::string& cut);

// Hands modules over in the subject's own way.
class Deliverer {
 public:
  Deliverer(const Subject& subject, Path folder)
      : way_(subject.delivery), folder_(std::move(folder)), name_(subject.module_name) {}

  // Returns the file.
  Path deliver(const Artifact& artifact, const Manner& manner = {});

 private:
  Delivery way_;
  Path folder_;
  Path name_;
  int serial_ = 0;
  std::optional<std::int64_t> last_modified_ns_;
};

}  // namespace swapgate::harness
