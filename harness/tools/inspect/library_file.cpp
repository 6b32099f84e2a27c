#include "tools/inspect/library_file.hpp"

#include <algorithm>

#include "debug_info/wasm/facts.hpp"
#include "support/invariant.hpp"
#include "system/text.hpp"

namespace swapgate::harness {

LibraryFile::LibraryFile(const Path& path) : path_(path), file_(path) {
  if (format_of(bytes()) != ImageFormat::wasm) {
    facts_ = examine_image(bytes());
  } else if (auto module = wasm::parse(bytes())) {
    wasm_module_ = std::make_shared<const wasm::Module>(std::move(*module));
    facts_ = wasm::facts_of(*wasm_module_, bytes());
  } else {
    facts_ = tl::unexpected(module.error());
  }
}

std::string_view LibraryFile::bytes_of(const Section& section) const {
  invariant(section.file_offset + section.file_size <= bytes().size(), "a reader checks the bounds of each section");
  return bytes().substr(section.file_offset, section.file_size);
}

bool LibraryFile::has_constant(std::string_view text) const {
  return std::ranges::any_of(facts().sections, [&](const Section& section) {
    return section.kind == SectionKind::constants && contains(bytes_of(section), text);
  });
}

std::optional<Obstacle> LibraryFile::load_obstacle(ImageFormat format, std::string_view architecture) const {
  if (flaw() != nullptr) return *flaw();
  if (auto foreign = format_obstacle(facts(), format)) return foreign;
  return kind_obstacle(facts(), architecture);
}

}  // namespace swapgate::harness
