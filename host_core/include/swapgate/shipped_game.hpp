// A module that is linked into the executable. It gets the same services, and the executable gets no loader.
#pragma once

#include <memory>

#include "swapgate/module.h"
#include "swapgate/runtime.hpp"

namespace swapgate {

class ShippedGame {
 public:
  // Pass swg_module_entry.
  static Result<ShippedGame> start(decltype(&swg_module_entry) entry, RuntimeOptions options);

  ShippedGame(ShippedGame&&) noexcept;
  ShippedGame& operator=(ShippedGame&&) = delete;
  ~ShippedGame();

  Result<> frame();

 private:
  struct Parts;
  explicit ShippedGame(std::unique_ptr<Parts> parts);

  std::unique_ptr<Parts> parts_;
};

}  // namespace swapgate
