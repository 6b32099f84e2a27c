// Whatever passes as a WebAssembly module has every item that it names, and what is read from it lies within it.
#include "debug_info/wasm/facts.hpp"
#include "target.hpp"

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace swapgate;
  using namespace swapgate::harness;
  const std::string_view bytes = fuzz::as_text(data, size);
  const auto module = wasm::parse(bytes);
  if (!module) {
    REQUIRE(!module.error().rule.empty() && !module.error().cause.empty());
    return 0;
  }
  for (const auto& [name, id] : module->imports) REQUIRE(module->items.at(id).is_imported);
  for (const auto& [slot, function] : module->table) REQUIRE(module->item(wasm::Kind::function, function) != nullptr);
  for (const auto& [id, item] : module->items)
    REQUIRE(item.code.begin <= item.code.end && item.code.end <= module->code.size());

  const ImageFacts facts = wasm::facts_of(*module, bytes);
  const auto is_inside = [&](const auto& part) {
    return part.file_offset <= size && part.file_size <= size - part.file_offset;
  };
  for (const Section& section : facts.sections) REQUIRE(is_inside(section));
  for (const DebugSection& section : facts.debug_sections) REQUIRE(is_inside(section));
  REQUIRE(!wasm::parse(bytes.substr(0, size - 1)));
  return 0;
}
