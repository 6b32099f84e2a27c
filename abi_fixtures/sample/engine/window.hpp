#pragma once

#include <memory>

#include "canvas.hpp"

class Window {
 public:
  enum class Wish : std::uint8_t { none, reload, restart, quit };

  // Null if there is no display, or SWAPGATE_HEADLESS is set.
  static std::unique_ptr<Window> open();
  virtual ~Window() = default;

  virtual void show(const Canvas& canvas) = 0;
  // Updates the input, and returns one wish at a time.
  virtual Wish poll(pond_input& input) = 0;
};
