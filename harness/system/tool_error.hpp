#pragma once

#include <fmt/format.h>

#include <stdexcept>

#include "swapgate/outcome.hpp"

namespace swapgate::harness {

// Bad usage, or a failure of the tool itself. Never a finding and never a pass.
class ToolError : public std::runtime_error {
 public:
  template <class... Arguments>
  explicit ToolError(fmt::format_string<Arguments...> format, Arguments&&... arguments)
      : std::runtime_error(fmt::format(format, std::forward<Arguments>(arguments)...)) {}
};

template <class T>
T must(Result<T> result) {
  if (!result) throw ToolError("{}", result.error().message);
  if constexpr (!std::is_void_v<T>) return std::move(*result);
}

}  // namespace swapgate::harness
