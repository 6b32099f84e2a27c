// Finds Zig declarations in their source files, since the debug info has no line for a field, and that from the LLVM
// back end has no file for a struct.
#pragma once

#include <map>
#include <set>
#include <vector>

#include "system/files.hpp"

namespace swapgate::harness::dwarf::zig {

class Sources {
 public:
  // One that the debug info lists. Its folder, or one above, is where the names of a module start.
  void add_file(const Path& file);

  // For a name such as "world.enemy.Brain", the file world/enemy.zig. Empty if none is known.
  [[nodiscard]] Path file_of_type(std::string_view name) const;
  // Lines count from 1, and are 0 if the file cannot be read or does not have that.
  [[nodiscard]] std::uint64_t line_of_type(const Path& file, std::string_view name) const;
  [[nodiscard]] std::uint64_t line_of_field(const Path& file, std::uint64_t type_line, std::string_view field) const;

 private:
  // Without comments and the contents of strings. Empty if it cannot be read.
  [[nodiscard]] const std::string& code_of(const Path& file) const;
  [[nodiscard]] Path file_below(const Path& root, const std::vector<std::string>& parts) const;

  std::set<Path> listed_;
  std::set<Path, std::greater<>> own_roots_;  // The deeper come first.
  Path standard_root_;
  mutable std::map<std::string, std::string> code_;  // By file.
};

}  // namespace swapgate::harness::dwarf::zig
