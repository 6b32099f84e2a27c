// One play of a user's module, which stands still between requests.
#pragma once

#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#include "system/files.hpp"

namespace swapgate::harness {

// The module, or its reloader, did not do what was asked.
struct GameFailed : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Adds the log's first sanitizer report, or else its end.
std::string with_output(const std::string& failure, const Path& log);

struct FieldValue {
  std::string name;   // As in "ship[3].x".
  std::string field;  // As in "ship.x".
  std::string value;
  bool is_bytes = false;
};
// By a key that no renaming or reordering changes.
using Fields = std::map<std::string, FieldValue>;

class Game {
 public:
  Game() = default;
  Game(const Game&) = delete;
  Game& operator=(const Game&) = delete;
  virtual ~Game() = default;

  virtual void step(std::uint64_t frames) = 0;
  virtual void swap_for_itself() = 0;
  // Whether the code that runs now is from another load than before the swap.
  [[nodiscard]] virtual bool has_swapped() = 0;
  [[nodiscard]] virtual std::string dump() = 0;
  [[nodiscard]] virtual Fields fields_in(const std::string& dump) const = 0;
  // Those to the host since the last time, with the jobs' calls sorted at the end.
  virtual std::vector<std::string> take_calls() { return {}; }
  [[nodiscard]] virtual std::vector<int> processes() const = 0;
};

}  // namespace swapgate::harness
