#include "debug_info/wasm/facts.hpp"

#include <algorithm>

#include "system/text.hpp"

namespace swapgate::harness::wasm {
namespace {

// What WASI's and Emscripten's runtimes export for their own glue. They mostly have no debug info.
bool is_toolchains_export(std::string_view name) {
  static const std::vector<std::string> names = split(
      "_start _initialize malloc calloc realloc free memalign sbrk fflush strerror htonl htons ntohs setThrew "
      "setTempRet0 getTempRet0 stackAlloc stackSave stackRestore cabi_realloc wasi_thread_start");
  static const std::vector<std::string> prefixes = split("emscripten_ _emscripten_ dynCall_ asyncify_");
  return std::ranges::count(names, name) > 0 ||
         std::ranges::any_of(prefixes, [&](const std::string& prefix) { return name.starts_with(prefix); });
}

// A linker exports a variable as a constant global that holds its address.
DynamicSymbol symbol_for(const Item& item) {
  if (item.kind == Kind::function) return {.address = item.code.begin, .kind = SymbolKind::function};
  if (item.value && item.type.starts_with("constant i")) return {.address = *item.value, .kind = SymbolKind::variable};
  return {.kind = SymbolKind::other};
}

}  // namespace

ImageFacts facts_of(const Module& module, std::string_view bytes) {
  const auto offset_of = [&](std::string_view part) { return static_cast<std::uint64_t>(part.data() - bytes.data()); };
  ImageFacts facts{.format = ImageFormat::wasm, .architecture = std::string(architecture), .is_library = true};
  for (const auto& [name, id] : module.imports) {
    const std::size_t dot = name.rfind('.');
    facts.imports.emplace(name.substr(dot + 1), symbol_for(module.items.at(id)))->second.library = name.substr(0, dot);
  }
  for (const auto& [name, id] : module.exports) {
    facts.exports.emplace(
        name, is_toolchains_export(name) ? DynamicSymbol{.kind = SymbolKind::other} : symbol_for(module.items.at(id)));
  }
  // All of linear memory can be written. Only a name tells that a segment is not meant to be.
  facts.writable = {{0, UINT64_MAX}};
  for (const DataWrite& write : module.writes) {
    const bool is_constant = write.name.starts_with(".rodata");
    if (is_constant) facts.relocated_read_only = write.range;
    facts.sections.push_back({.kind = is_constant ? SectionKind::constants : SectionKind::statics,
                              .range = write.range,
                              .file_offset = write.bytes.empty() ? 0 : offset_of(write.bytes),
                              .file_size = write.bytes.size()});
  }
  for (const auto& [name, content] : module.custom_sections) {
    if (!name.starts_with(".debug_")) continue;
    facts.debug_sections.push_back(
        {.name = std::string(name), .file_offset = offset_of(content), .file_size = content.size()});
  }
  return facts;
}

}  // namespace swapgate::harness::wasm
