// What Swapgate's commands need of a machine. Each is tried, since being on the PATH proves little.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "system/files.hpp"
#include "system/packages.hpp"

namespace swapgate::harness {

struct Trial {
  enum class State : std::uint8_t {
    works,
    missing,
    blocked,  // It is there, but the machine does not let it work.
  };

  State state = State::works;
  std::string complaint;  // What went wrong, if that is known.
};

struct Need {
  std::string what;
  std::function<Trial()> attempt;
  std::string loss;  // What is lost without it, as a clause.
  bool is_required = false;
  std::optional<Software> software;
  std::string cure;  // What to do besides installing that.
};

// The trials write to `folder`, which must outlive them.
std::vector<Need> all_needs(const Path& folder);
// The major version of the C compiler, if it is Clang.
std::optional<int> clang_version_of_c_compiler();

}  // namespace swapgate::harness
