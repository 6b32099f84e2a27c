#pragma once

#include <filesystem>
#include <map>
#include <string>

namespace swapgate::reports {

// Gives files the names that they have in the user's repository, by which a code review finds them.
class Repository {
 public:
  // The one around the working folder, from which relative names start.
  static Repository around_here();
  // The same, for merged results, whose relative names start at its top already.
  static Repository for_merged_results();

  // With links resolved. A file outside the repository keeps an absolute name.
  [[nodiscard]] const std::string& name_of(const std::string& file) const;

 private:
  [[nodiscard]] std::filesystem::path locate(const std::filesystem::path& file) const;

  std::filesystem::path here_;  // Empty if relative names stay as they are.
  std::filesystem::path top_;   // Empty if the working folder is in none.
  mutable std::map<std::string, std::string> names_;
};

}  // namespace swapgate::reports
