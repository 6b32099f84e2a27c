// A game project's files: the project file, the tuning document and images. Reading them runs none of its code.
#pragma once

#include <map>

#include "swapgate/property.hpp"
#include "swapgate/supervisor.hpp"

namespace swapgate {

struct Project {
  BuildOptions build;
  os::Path store;
  os::Path tuning;
  std::map<std::string, os::Path> images;
};

// From its file, or from the folder that has its swapgate.toml.
Result<Project> read_project(const os::Path& path);

struct Tuned {
  std::string name;  // For people; the id counts.
  PropertyValue value;

  bool operator==(const Tuned& other) const { return to_text(value) == to_text(other.value); }
};
using Tuning = std::map<std::uint32_t, Tuned>;

struct TuningDocument {
  std::optional<std::string> text;  // Nothing if there is no file.
  Tuning values;
};
Result<TuningDocument> read_tuning(const os::Path& file);
// The text that has these values. Comments and the lines of unchanged values stay as they are.
std::string revise_tuning(const TuningDocument& document, const Tuning& values);

// Checks and decodes a PNG file.
Result<std::string> cook_image(const os::Path& file);

}  // namespace swapgate
