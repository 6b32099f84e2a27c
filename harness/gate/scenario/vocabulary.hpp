// The faults and traits that a generation can have. The specimen commits them; the oracle reads their meaning here.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "system/rows.hpp"

namespace swapgate::harness {

// In each row, `needs` is what a subject must list under `supports` for the row to apply to it.

struct Place {
  enum class Time : std::uint8_t { before_commit, in_frame, on_the_way_out };

  std::string_view name;
  Time time;
  bool can_return_error = false;
  std::string_view needs;
};

struct FaultKind {
  enum class Effect : std::uint8_t {
    crash,
    hang,
    rejection,  // The call that commits it fails, or must be made to fail.
    wedge,      // No further swap is safe in that process.
    none,
  };

  std::string_view name;
  Effect effect;
  std::string_view needs;
  std::vector<std::string_view> places;  // Empty: any.
  bool needs_cpp = false;
  std::string_view sanitizer_report;  // Part of the report that it is meant to cause.
  std::string_view only_on;           // A target. Empty: all that can have it.

  [[nodiscard]] bool ends_process() const { return effect == Effect::crash || effect == Effect::hang; }
};

struct Trait {
  enum class Fitness : std::uint8_t {
    harmless,
    hazardous,     // May be refused. If it is loaded, what it leaves behind must be reported.
    unusable,      // Must be refused; only its own code can show why.
    incompatible,  // Must be refused before any of its code runs.
  };

  std::string_view name;
  Fitness fitness;
  std::string_view needs;
  bool needs_cpp = false;
  std::vector<std::string> link_flags;
  bool without_version_script = false;
  bool needs_restart = false;  // No state crosses into it.
  std::string_view only_on;    // A target. Empty: all that can have it.
};

std::span<const Place> places();
std::span<const FaultKind> fault_kinds();
std::span<const Trait> traits();
std::vector<std::string> build_faults();

}  // namespace swapgate::harness
