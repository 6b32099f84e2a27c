#include "debug_info/coff/reader.hpp"

#include <algorithm>

#include "debug_info/coff/loaded_image.hpp"
#include "debug_info/coff/windows_names.hpp"
#include "debug_info/dwarf/reader.hpp"
#include "debug_info/pdb/reader.hpp"
#include "image/pe/file.hpp"
#include "image/pe/reader.hpp"
#include "system/text.hpp"

namespace swapgate::harness::coff {
namespace {

// GCC emulates a thread's variable. Its symbol is that of a record which starts with its size.
std::optional<DefinedSymbol> emulated_thread_variable(const LoadedImage& image, const pe::Symbol& symbol) {
  constexpr std::string_view prefix = "__emutls_v.";
  if (!symbol.name.starts_with(prefix) || contains(symbol.name, "_GLOBAL__N_110get_globalEv")) return std::nullopt;
  const std::string_view record = bytes_at(image.file.bytes(), image.facts, symbol.address);
  return DefinedSymbol{.name = symbol.name.substr(prefix.size()),
                       .address = symbol.address,
                       .size = pe::record_at<std::uint64_t>(record, 0).value_or(0),
                       .kind = SymbolKind::thread_variable,
                       .is_global = symbol.is_external};
}

// The table has no sizes. A variable keeps the size 0 unless the debug info describes it.
DefinedSymbols symbols_in(const LoadedImage& image) {
  DefinedSymbols defined;
  for (const pe::Symbol& symbol : pe::symbols_of(image.file.bytes())) {
    if (symbol.is_section) continue;
    if (const auto variable = emulated_thread_variable(image, symbol)) {
      defined.thread_variables.push_back(*variable);
      continue;
    }
    defined.at_addresses.push_back({.name = symbol.name,
                                    .address = symbol.address,
                                    .kind = image.kind_at(symbol.address),
                                    .is_global = symbol.is_external});
  }
  image.measure_functions(defined.at_addresses);
  return defined;
}

// A file with no debug info for the user's code.
class BareReader final : public DebugReader {
 public:
  BareReader(LoadedImage image, std::string gap) : image_(std::move(image)), gap_(std::move(gap)) {}

  [[nodiscard]] DefinedSymbols read_symbols() const override {
    return {.at_addresses = symbols_in(image_).at_addresses};
  }
  [[nodiscard]] bool has_entries() const override { return false; }
  [[nodiscard]] const std::string& gap() const override { return gap_; }
  [[nodiscard]] std::set<Path> build_folders() const override { return {}; }
  [[nodiscard]] std::vector<reports::SourceLine> lines_at(std::uint64_t /*address*/) const override { return {}; }
  [[nodiscard]] Entry declaration_of(const DefinedSymbol& /*variable*/) const override { return {}; }
  void read_names(NameTable& /*names*/) const override {}

 private:
  LoadedImage image_;
  std::string gap_;
};

bool has_own_line(const DebugReader& reader, std::uint64_t address) {
  const auto lines = reader.lines_at(address);
  return !std::ranges::all_of(lines, is_runtime_source, &reports::SourceLine::file);
}

bool describes_an_export(const DebugReader& reader, const ImageFacts& facts) {
  return std::ranges::any_of(facts.exports,
                             [&](const auto& each) { return has_own_line(reader, each.second.address); });
}

bool describes_own_code(const DebugReader& reader) {
  return std::ranges::any_of(reader.read_symbols().at_addresses, [&](const DefinedSymbol& each) {
    if (each.kind == SymbolKind::function) return has_own_line(reader, each.address);
    return each.size != 0 && !is_runtime_source(reader.declaration_of(each).declared_at().file);
  });
}

// Fails with the gap. GNU ld can write a PDB that has only names, beside the DWARF.
tl::expected<std::unique_ptr<DebugReader>, std::string> best_reader(const LoadedImage& image) {
  std::unique_ptr<DebugReader> embedded;
  if (!image.facts.debug_sections.empty()) {
    embedded = dwarf::open_reader(image.path, {.file = image.file,
                                               .sections = image.facts.debug_sections,
                                               .symbols = symbols_in(image),
                                               .has_only_function_symbols = true});
    if (describes_an_export(*embedded, image.facts)) return embedded;
  }
  std::string gap = concat(image.path.native(), " has no debug info; build it with -g, or with /Z7 and /DEBUG");
  if (image.facts.windows.pdb) {
    auto separate = pdb::open_reader(image);
    if (separate && describes_own_code(**separate)) return separate;
    if (!separate) gap = separate.error();
  }
  if (embedded && describes_own_code(*embedded)) return embedded;
  return tl::unexpected(gap);
}

}  // namespace

std::unique_ptr<DebugReader> open_reader(const Path& library, const MappedFile& file) {
  const LoadedImage image{library, file, examine_image(file.bytes()).value_or(ImageFacts{})};
  learn_decorated_names(image.facts);
  try {
    auto reader = best_reader(image);
    return reader ? std::move(*reader) : std::make_unique<BareReader>(image, reader.error());
  } catch (const Unreadable& damage) {
    return std::make_unique<BareReader>(image, concat(library.native(), ": ", damage.what()));
  }
}

}  // namespace swapgate::harness::coff
