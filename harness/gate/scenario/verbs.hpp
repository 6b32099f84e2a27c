// The steps that a scenario can have.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace swapgate {
struct Node;
}

namespace swapgate::harness {

enum class Verb : std::uint8_t {
  load,
  reload,
  restart,
  build,
  edit,
  deliver,
  damage,
  await,
  step,
  pause,
  resume,
  cancel,
  collect,
  stop,
  reach,
  open,
  kill,
  lease,
  notice,
  debug,
  of_plugin,  // It goes by its name.
};

// How a step is written.
struct VerbForm {
  enum class Argument : std::uint8_t { none, generation, number, hold_point, choice, custom };

  Verb verb = Verb::of_plugin;
  std::string_view name;
  Argument argument = Argument::none;
  std::vector<std::string> options;
  std::vector<std::string> choices;
  std::vector<std::string> ways;                        // For `by`.
  std::string (*read_argument)(const Node&) = nullptr;  // For a custom one.
  bool is_optional = false;                             // A subject has it only if its hello says so.
};

// With those of the plug-ins.
std::span<const VerbForm> verb_forms();
// Not for a plug-in's.
const VerbForm& form_of(Verb verb);

}  // namespace swapgate::harness
