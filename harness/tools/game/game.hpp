// One play of a user's module, which stands still between requests.
#pragma once

#include <stdexcept>
#include <string>
#include <vector>

#include "tools/game/difference.hpp"
#include "tools/game/game_output.hpp"

namespace swapgate::harness {

// The module, or its reloader, did not do what was asked.
struct GameFailed : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Ctrl-C or SIGTERM has come.
struct Interrupted : std::runtime_error {
  Interrupted() : std::runtime_error("the check was interrupted") {}
};
void throw_if_interrupted();

// One thread at a time may use it. Each request may throw either of the above.
class Game {
 public:
  Game() = default;
  Game(const Game&) = delete;
  Game& operator=(const Game&) = delete;
  virtual ~Game() = default;

  virtual void step(std::uint64_t frames) = 0;
  virtual void swap_for_itself() = 0;
  // Whether the code that runs now is from another load than before the last swap.
  [[nodiscard]] virtual bool has_swapped() = 0;
  // The state. The view is good until the next request.
  virtual std::string_view dump() = 0;
  // Equal for equal states, whatever their frame. Unequal ones may still differ only in their order.
  [[nodiscard]] virtual std::uint64_t digest_of_dump(std::string_view dump) const = 0;
  [[nodiscard]] virtual std::optional<Difference> compare_dumps(std::string_view expected, std::string_view actual,
                                                                const Tolerance& tolerance) const = 0;
  // Those to the host since the last time, with the jobs' calls sorted at the end.
  virtual std::vector<std::string> take_calls() { return {}; }
  // The lines on stdout since the last time, or since the start was over.
  virtual std::vector<std::string> take_output() = 0;
  // Then only a dump tells which frame a call belongs to.
  [[nodiscard]] virtual bool has_run_jobs() const { return false; }
  [[nodiscard]] virtual std::vector<int> processes() const = 0;
  // Where the instance was at the last dump. 0 if that is not known.
  [[nodiscard]] virtual std::uint64_t instance_address() const { return 0; }
};

// Why one of its processes cannot be looked into. Empty if all can.
std::string denial_in(const Game& game);

}  // namespace swapgate::harness
