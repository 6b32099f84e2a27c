// The harness's side of the memory that the agents post to.
#pragma once

#include <chrono>
#include <vector>

#include "subjects/engine/generations.hpp"
#include "support/os/memory.hpp"

namespace swapgate::harness {

// Something that an engine was seen to do.
struct Sighting {
  // agent/board.h says what each means. `attempted` is a read of the delivered file, or a dlopen of its name.
  enum class Kind : std::uint8_t { joined, opening, loaded, looked_up, executed, unloaded, crashed, attempted };

  Kind kind = Kind::attempted;
  int process = 0;
  int thread = 0;
  std::chrono::steady_clock::time_point time;
  GenerationStamp stamp = 0;
  std::uint64_t base = 0;
  std::uint64_t offset = 0;
  std::string path;
  bool is_a_call = false;    // The engine executes an image that it has finished loading.
  bool is_a_return = false;  // The image's code had called out, and goes on.
};

// One file in a folder, mapped by the harness and by each process that loads a generation.
class Board {
 public:
  explicit Board(const Path& folder);

  // What a command needs to be watched with all its children. The agent comes after those that `earlier` preloads.
  [[nodiscard]] std::vector<std::string> environment(std::vector<std::string> earlier) const;
  // Has the agents see the next execution of each generation.
  void arm();
  std::vector<Sighting> take_new();
  // Whether posts were overwritten before they were taken, since the last call.
  bool has_overflowed() { return std::exchange(has_overflowed_, false); }

 private:
  Path file_;
  os::Mapping memory_;
  std::uint64_t posts_seen_ = 0;
  std::vector<std::uint64_t> unfinished_;  // Their numbers. A process may die in the middle of one.
  bool has_overflowed_ = false;
};

}  // namespace swapgate::harness
