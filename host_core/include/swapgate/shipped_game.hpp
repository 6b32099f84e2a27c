// A module that is linked into the executable. It goes through the same checks and gets the same services as in a
// host, and the executable gets no loader.
#pragma once

#include <memory>

#include "swapgate/module.h"
#include "swapgate/runtime.hpp"

namespace swapgate {

// All its calls are for one thread, the frame thread.
class ShippedGame {
 public:
  // Creates and validates the instance. Pass swg_module_entry.
  static Result<ShippedGame> start(decltype(&swg_module_entry) entry, RuntimeOptions options);
  ShippedGame(ShippedGame&&) noexcept;
  ShippedGame& operator=(ShippedGame&&) = delete;
  // Waits for the instance's jobs, and destroys it. If a job does not end, the instance is left to it.
  ~ShippedGame();

  // Runs the module's frame and callbacks. After a failure the state cannot be trusted.
  Result<> frame();

 private:
  struct Parts;
  explicit ShippedGame(std::unique_ptr<Parts> parts);

  std::unique_ptr<Parts> parts_;
};

}  // namespace swapgate
