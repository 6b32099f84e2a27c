// A game project's files: the project file, the tuning document and images. Reading them runs none of its code.
// These functions may be called from any thread, and the caller owns what they return.
#pragma once

#include <map>

#include "swapgate/live_editing.hpp"
#include "swapgate/supervisor.hpp"

namespace swapgate {

// What a swapgate.toml says. Its paths are absolute.
struct Project {
  BuildOptions build;
  Path store;
  Path tuning;
  std::map<std::string, Path> images;
  std::optional<std::chrono::seconds> hang_deadline;  // If it is set, it replaces the supervisor's own.
  Path host;                                          // The program, if no target builds it.
  std::vector<std::string> host_arguments;
};

// From its file, or from the folder that has its swapgate.toml.
Result<Project> read_project(const Path& path);

// One property's value in a tuning document.
struct Tuned {
  std::string name;  // For people; the id counts.
  PropertyValue value;

  bool operator==(const Tuned& other) const { return to_text(value) == to_text(other.value); }
};
// By the properties' ids.
using Tuning = std::map<std::uint32_t, Tuned>;

struct TuningDocument {
  std::optional<std::string> text;  // Nothing if there is no file.
  Tuning values;
};
// A file that is missing is an empty document.
Result<TuningDocument> read_tuning(const Path& file);
// The text that has these values. Comments and the lines of unchanged values stay as they are.
std::string revise_tuning(const TuningDocument& document, const Tuning& values);

// Checks and decodes a PNG file, for LiveEditing::add_image.
Result<std::string> cook_image(const Path& file);

}  // namespace swapgate
