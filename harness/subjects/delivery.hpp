// How a module's file reaches a subject.
#pragma once

#include <memory>

#include "subjects/output_writer.hpp"

namespace swapgate::harness {

// A module, ready to be delivered.
struct Artifact {
  static constexpr std::string_view symbols_name = "module.debug";

  std::string bytes;
  Path cached;               // The module, perhaps before it was stamped; good for its symbols.
  Path symbols;              // Empty unless they are separate, and this machine's tools can read them.
  std::string symbol_bytes;  // Of the file that goes beside the module, if there is one.
};

// What is unusual about one delivery.
struct Manner {
  std::string truncate;         // As a scenario writes it.
  std::optional<Delivery> way;  // Rename or overwrite, in place of the subject's own.
  std::string name;             // Of the file, from now on.
  bool has_same_time = false;   // As the file before it.
  bool deletes = false;         // The file is removed, and none takes its place.
  bool is_read_only = false;
  bool is_held = false;  // The linker keeps it open, until its writer lets go.
};

// Real builds are seconds apart, and a loader that polls the time in whole seconds may rely on that.
inline constexpr std::int64_t time_between_builds_ns = 1'000'000'000;

// `cut` is written as in a scenario, and may be empty.
std::string_view cut_short(std::string_view bytes, const std::string& cut);

// Hands modules over in the subject's own way.
class Deliverer {
 public:
  Deliverer(const Subject& subject, Path folder,
            std::unique_ptr<OutputWriter> writer = std::make_unique<OutputWriter>())
      : writer_(std::move(writer)), way_(subject.delivery), folder_(std::move(folder)), name_(subject.module_name) {}

  // Returns the file. After OutputLocked it may be tried again.
  Path deliver(const Artifact& artifact, const Manner& manner = {});
  OutputWriter& writer() { return *writer_; }

 private:
  std::unique_ptr<OutputWriter> writer_;
  Delivery way_;
  Path folder_;
  Path name_;
  int serial_ = 0;
  std::optional<std::int64_t> last_modified_ns_;
};

}  // namespace swapgate::harness
