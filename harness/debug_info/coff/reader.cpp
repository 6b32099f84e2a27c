#include "debug_info/coff/reader.hpp"

#include "debug_info/dwarf/reader.hpp"

namespace swapgate::harness::coff {

std::unique_ptr<DebugReader> open_reader(const Path& library, const MappedFile& file) {
  const ImageFacts facts = examine_image(file.bytes()).value_or(ImageFacts{});
  return dwarf::open_reader(library, {.file = file, .sections = facts.debug_sections});
}

}  // namespace swapgate::harness::coff
