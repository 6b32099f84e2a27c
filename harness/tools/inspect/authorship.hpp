#pragma once

#include <unordered_map>

#include "tools/inspect/inspection.hpp"

namespace swapgate::harness {

inline constexpr std::string_view standard_library = "the standard library";

// Tells the user's own sources from those of third-party libraries, by their paths.
class Authorship {
 public:
  Authorship(const DebugInfo& debug, const InspectionRequest& request);

  // Such as "imgui". Empty for a file of the user's, and for none.
  [[nodiscard]] const std::string& library_of(const std::string& file) const;
  [[nodiscard]] const std::string& library_of(const Entry& entry) const { return library_of(entry.declared_at().file); }

  // A library that is loaded with the module. If it is the system's, so are the classes whose functions it exports.
  void add_loaded(const LibraryFile& library);
  // By its qualified name. Empty if no such library has it.
  [[nodiscard]] std::string library_with_class(const std::string& name) const;

 private:
  [[nodiscard]] std::string classify(const Path& file) const;

  Path build_root_;  // Above it and above the working folder, the names of folders say nothing.
  std::vector<Path> third_party_;
  std::vector<Path> own_;
  std::vector<const LibraryFile*> system_libraries_;
  mutable std::unordered_map<std::string, std::string> libraries_;  // By file.
};

// By their names alone.
bool is_below(const Path& file, const Path& folder);
// Whether a library or a program is installed with the system, or is a compiler's own runtime.
bool is_system_file(const Path& file);

}  // namespace swapgate::harness
