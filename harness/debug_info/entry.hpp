#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string_view>

#include "swapgate/reports/results.hpp"

namespace swapgate::harness {

class GraphReader;
struct TypeView;

// Debug info that is damaged or past a limit. What depends on it is not checked.
struct Unreadable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// A handle to a type, variable, function, member or enumerator in the debug info. It is valid while its DebugInfo
// lives, and nothing is read until it is asked for. An empty one has no name, no line and the type void.
struct Entry {
  const GraphReader* reader = nullptr;
  void* record = nullptr;  // These two mean something to the reader alone.
  void* context = nullptr;

  explicit operator bool() const { return record != nullptr; }
  // Differs for each entry of all open libraries.
  [[nodiscard]] const void* key() const { return record; }

  [[nodiscard]] std::string_view name() const;
  [[nodiscard]] reports::SourceLine declared_at() const;
  // Cheaper than `declared_at`, which reads a table of files.
  [[nodiscard]] std::optional<std::uint64_t> line() const;
  [[nodiscard]] bool is_rust() const;
  [[nodiscard]] bool is_zig() const;
  // What a variable or member holds, what a typedef or a base stands for, or a function's signature. For a type,
  // itself.
  [[nodiscard]] TypeView type() const;
  // Whether a variable, or each element of it, is declared const. For a pointer type, whether its target is.
  [[nodiscard]] bool is_constant() const;
};

}  // namespace swapgate::harness
