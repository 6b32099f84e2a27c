// What the monitor knows of one process.
#pragma once

#include <deque>
#include <set>

#include "tools/trace/image_file.hpp"

namespace swapgate::harness {

// One that was loaded after the start.
struct TracedImage : Mapped {
  std::set<std::string> names;  // For which dlopen returns it.
  os::FileStatus status;
  int watch = -1;
  int generation = 1;
  std::uint64_t loaded_at = 0;  // On the process's count of loads.
  std::uint64_t unloaded_at = 0;
  int opens = 0;
  bool was_closed = false;  // As often as it was opened.
  bool is_closing = false;
  std::uint64_t closing_thread = 0;  // Until that has been asked to guard it.
  int flags = 0;                     // Of all calls of dlopen.
  bool was_searched_for = false;
  Stack unloaded_by;

  [[nodiscard]] const ImageFacts* facts() const {
    return file->library() != nullptr ? &file->library()->facts() : nullptr;
  }
  // Whether it seems to be another generation of the same module.
  [[nodiscard]] bool is_related_to(const TracedImage& other) const;
  // Its file's name without digits.
  [[nodiscard]] std::string stem() const;
};

// How a count, such as that of threads, has risen from reload to reload.
struct Growth {
  std::size_t first = 0;
  std::size_t last = 0;
  std::size_t rises = 0;  // In a row, up to now.
};

// What the monitor knows of one process.
struct TracedProcess {
  int id = 0;
  std::vector<TracedImage> loaded;
  std::deque<TracedImage> unloaded;                              // Those whose ranges are guarded.
  std::map<std::uint64_t, std::pair<std::string, int>> opening;  // By thread: dlopen's path and flags.
  std::uint64_t loads = 0;
  std::map<std::string, std::map<std::string, Growth>> growth;  // By stem, and by what grows.

  [[nodiscard]] const TracedImage* unloaded_at(std::uint64_t address) const;
};

}  // namespace swapgate::harness
