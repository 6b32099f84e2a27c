// Feeds files and folders to a target, under a compiler that has no libFuzzer.
#include <filesystem>
#include <vector>

#include "support/os/file.hpp"
#include "target.hpp"

int main(int count, char** arguments) {  // NOLINT(bugprone-exception-escape): an exception fails the test.
  namespace fs = std::filesystem;
  std::vector<fs::path> files;
  for (const char* argument : std::span(arguments + 1, arguments + count)) {
    if (!fs::is_directory(argument)) {
      files.emplace_back(argument);
      continue;
    }
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(argument)) {
      if (entry.is_regular_file()) files.push_back(entry.path());
    }
  }
  for (const fs::path& file : files) {
    const std::string bytes = swapgate::os::read_file(file, SIZE_MAX).value();
    LLVMFuzzerTestOneInput(reinterpret_cast<const std::uint8_t*>(bytes.data()), bytes.size());
  }
  std::printf("replayed %zu inputs\n", files.size());
  return files.empty() ? 1 : 0;
}
