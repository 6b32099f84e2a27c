// What an inspection does for each file format.
#pragma once

#include "tools/inspect/parts.hpp"

namespace swapgate::harness {

struct Part {
  std::string name;  // Of the result that says so if damaged debug info stops it.
  void (*check)(const Inspection& inspection);
};

// The state and the exports are compared for every format, after its parts.
struct InspectedFormat {
  ImageFormat format;
  std::string_view architecture;  // That a module must have.
  std::vector<Part> parts;
  // What else it asks of a reload, after that. With no old build, `old` is the module itself.
  void (*check_reload)(const Inspection& inspection, const Inspected& old) = nullptr;
};

const InspectedFormat& inspected_format(ImageFormat format);

}  // namespace swapgate::harness
