// The engine's one service. It draws into memory, so it works the same with no window and in a rehearsal.
#pragma once

#include "../sdk.h"
#include "swapgate/runtime.hpp"

class Canvas {
 public:
  swapgate::Extension extension();

  void fill(std::uint32_t top, std::uint32_t bottom);
  void disc(float x, float y, float radius, std::uint32_t colour);
  void text(int x, int y, std::string_view text, std::uint32_t colour);
  void image(int x, int y, const swg_image& image);
  // Prints a line that is equal for equal frames.
  void print_digest() const;

  std::vector<std::uint32_t> pixels = std::vector<std::uint32_t>(std::size_t{POND_WIDTH} * POND_HEIGHT);
  pond_input input{};

 private:
  void blend(int x, int y, std::uint32_t colour, float coverage = 1);
};
