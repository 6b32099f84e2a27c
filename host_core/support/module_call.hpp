#pragma once

#include <algorithm>
#include <string>

#include "swapgate/outcome.hpp"
#include "swapgate/status.h"

namespace swapgate {

// An exception that leaves a module ends the process here, before it can unwind through the host.
template <class Function, class... Arguments>
auto call_module(Function function, Arguments... arguments) noexcept {
  return function(arguments...);
}

// What a module answered. Holds no allocation, so that success costs none and failure can always be told.
struct CallResult {
  swg_status status = SWG_OK;
  swg_reason reason{};

  explicit operator bool() const { return status == SWG_OK; }
  [[nodiscard]] std::string_view text() const { return {reason.text, std::ranges::find(reason.text, '\0')}; }
  [[nodiscard]] std::string explain(std::string_view call) const {
    return concat(call, " failed: ", text().empty() ? concat("status ", status) : std::string(text()));
  }
};

// Calls a function whose last parameter is a reason.
template <class Function, class... Arguments>
CallResult ask_module(Function function, Arguments... arguments) noexcept {
  CallResult reply;
  reply.status = call_module(function, arguments..., &reply.reason);
  return reply;
}

}  // namespace swapgate
