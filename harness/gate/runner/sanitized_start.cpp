#include "gate/runner/sanitized_start.hpp"

#include <unistd.h>

#include <algorithm>

#include "image/image.hpp"
#include "system/mapped_file.hpp"
#include "targets/linux/sanitizer_trouble.hpp"

namespace swapgate::harness {
namespace {

// Empty for what is no program or library.
ImageFacts facts_if_any(const Path& file) {
  std::error_code unreadable;
  if (!fs::is_regular_file(file, unreadable) || ::access(file.c_str(), R_OK) != 0) return {};
  return read_image(MappedFile(file).bytes()).value_or(ImageFacts());
}

bool uses_a_sanitizer(const ImageFacts& image) {
  const auto handler = image.imports.lower_bound("__ubsan_handle_");
  return image.is_sanitized() || (handler != image.imports.end() && handler->first.starts_with("__ubsan_handle_"));
}

}  // namespace

bool has_sanitizer(const Path& file) { return uses_a_sanitizer(facts_if_any(file)); }

// Other subjects keep their random addresses, without which a pointer from another process might seem to work.
bool prepare_for_sanitizers(const Words& command, bool has_sanitized_modules) {
  bool is_sanitized = has_sanitized_modules;
  std::vector<Path> programs;
  for (const std::string& word : command) {
    const ImageFacts image = facts_if_any(word);
    is_sanitized |= uses_a_sanitizer(image);
    if (image.is_sanitized() && !image.is_library && ::access(word.c_str(), X_OK) == 0)
      programs.push_back(fs::absolute(word));
  }
  if (is_sanitized) turn_off_address_randomisation();
  std::ranges::for_each(programs, require_sanitizer_starts);
  return is_sanitized;
}

}  // namespace swapgate::harness
