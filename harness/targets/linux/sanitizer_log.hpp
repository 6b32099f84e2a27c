#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "system/files.hpp"

namespace swapgate::harness {

// Gathers the sanitizers' reports of a program that runs for long, and may print much else. Most come in files, but
// GCC's UndefinedBehaviorSanitizer prints to stderr if AddressSanitizer is there too.
class SanitizerLog {
 public:
  // The files are written there.
  explicit SanitizerLog(Path folder) : folder_(std::move(folder)) {}

  // For the program.
  [[nodiscard]] std::vector<std::string> environment() const;

  // Both of these throw SanitizerTrouble.
  void note_output(std::string_view output);
  // Those since the last call.
  std::vector<std::string> take_reports();

 private:
  void search(std::string_view text);

  Path folder_;
  std::map<std::string, std::size_t> bytes_read_;  // By file name.
  std::string output_;                             // Not yet searched.
  std::vector<std::string> reports_;
};

}  // namespace swapgate::harness
