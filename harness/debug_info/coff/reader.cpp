#include "debug_info/coff/reader.hpp"

#include <zlib.h>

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
DefinedSymbols symbols_in(const LoadedImage& image, const MappedFile& file) {
  DefinedSymbols defined;
  for (const pe::Symbol& symbol : pe::symbols_of(file.bytes())) {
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
    return {.at_addresses = symbols_in(image_, image_.file).at_addresses};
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

// That of its debug link, or else its own. The link ends with the checksum of the file.
MappedFile file_with_dwarf(const LoadedImage& image) {
  const auto file = pe::File::open(image.file.bytes());
  const Path separate = image.path.parent_path() / image.facts.debug_link;
  std::error_code absent;
  if (!file || !fs::is_regular_file(separate, absent)) return image.file;
  MappedFile debug_file(separate);
  const auto checksum =
      ::crc32_z(0, reinterpret_cast<const Bytef*>(debug_file.bytes().data()), debug_file.bytes().size());
  for (const pe::File::NamedSection& link : file->sections()) {
    const std::uint64_t checksum_offset = (image.facts.debug_link.size() + 4) / 4 * 4;
    if (link.name == ".gnu_debuglink" && pe::record_at<std::uint32_t>(link.bytes, checksum_offset) == checksum)
      return debug_file;
  }
  return image.file;
}

// Null if it has none.
std::unique_ptr<DebugReader> open_dwarf(const LoadedImage& image) {
  const MappedFile file = file_with_dwarf(image);
  std::vector<DebugSection> sections = pe::debug_sections_of(file.bytes());
  if (sections.empty()) return nullptr;
  return dwarf::open_reader(image.path, {.file = file,
                                         .sections = std::move(sections),
                                         .symbols = symbols_in(image, file),
                                         .has_only_function_symbols = true});
}

// Fails with the gap. GNU ld can write a PDB that has only names, beside the DWARF.
tl::expected<std::unique_ptr<DebugReader>, std::string> best_reader(const LoadedImage& image) {
  std::unique_ptr<DebugReader> embedded = open_dwarf(image);
  if (embedded && describes_an_export(*embedded, image.facts)) return embedded;
  std::string gap = concat(image.path.native(), " has no debug info; build it with -g, or with /Z7 and /DEBUG, ",
                           "and keep any separate debug file beside it");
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
