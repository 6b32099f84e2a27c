#include "debug_info/wasm/reader.hpp"

#include "debug_info/dwarf/reader.hpp"
#include "debug_info/wasm/facts.hpp"

namespace swapgate::harness::wasm {
namespace {

// The section holds a length and then a URL, of which only a relative path can be followed.
Path separate_file_of(const Path& library, const Module& module) {
  const auto section = module.custom_sections.find("external_debug_info");
  if (section == module.custom_sections.end() || section->second.empty()) return {};
  const std::size_t length_bytes = section->second.size() > 128 ? 2 : 1;
  const Path named = section->second.substr(length_bytes);
  std::error_code missing;
  for (const Path& file : {library.parent_path() / named, library.parent_path() / named.filename()}) {
    if (fs::is_regular_file(file, missing)) return file;
  }
  return {};
}

dwarf::ForeignFile foreign_file_for(const Module& module, const MappedFile& file) {
  dwarf::ForeignFile foreign{.file = file, .sections = facts_of(module, file.bytes()).debug_sections};
  foreign.has_only_function_symbols = true;
  for (const auto& [name, id] : module.exports) {
    const Item& item = module.items.at(id);
    if (item.kind != Kind::function || item.is_imported) continue;
    foreign.symbols.at_addresses.push_back({.name = name,
                                            .address = item.code.begin,
                                            .size = item.code.end - item.code.begin,
                                            .kind = SymbolKind::function,
                                            .is_global = true});
  }
  return foreign;
}

}  // namespace

std::unique_ptr<DebugReader> open_reader(const Path& library, const MappedFile& file) {
  const Module module = parse(file.bytes()).value_or(Module{});
  if (const Path separate = separate_file_of(library, module); !separate.empty()) {
    const MappedFile other(separate);
    // Emscripten's is the whole module before it was stripped. One with other code is from another build.
    const bool is_wasm = format_of(other.bytes()) == ImageFormat::wasm;
    const Module whole = is_wasm ? parse(other.bytes()).value_or(Module{}) : Module{};
    if (!whole.code.empty() && whole.code == module.code) {
      return dwarf::open_reader(library, foreign_file_for(whole, other));
    }
  }
  return dwarf::open_reader(library, foreign_file_for(module, file));
}

}  // namespace swapgate::harness::wasm
