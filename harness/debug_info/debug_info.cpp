#include "debug_info/debug_info.hpp"

#include <algorithm>

#include "debug_info/coff/reader.hpp"
#include "debug_info/dwarf/reader.hpp"
#include "debug_info/wasm/reader.hpp"
#include "system/mapped_file.hpp"

namespace swapgate::harness {
namespace {

// The reader of ELF has words for a file that is gone, or of no format.
ImageFormat format_of_file(const Path& library) {
  if (!fs::is_regular_file(library)) return ImageFormat::elf;
  return format_of(MappedFile(library).bytes()).value_or(ImageFormat::elf);
}

std::unique_ptr<DebugReader> open_any_reader(const Path& library, ImageFormat format) {
  switch (format) {
    case ImageFormat::pe: return coff::open_reader(library, MappedFile(library));
    case ImageFormat::wasm: return wasm::open_reader(library, MappedFile(library));
    case ImageFormat::elf: break;
  }
  return dwarf::open_reader(library);
}

}  // namespace

DebugInfo::DebugInfo(const Path& library)
    : path_(library), format_(format_of_file(library)), reader_(open_any_reader(library, format_)) {
  DefinedSymbols defined = reader_->read_symbols();
  symbols_ = std::move(defined.at_addresses);
  thread_variables_ = std::move(defined.thread_variables);
  is_stripped_ = defined.is_stripped;
  std::ranges::sort(symbols_, {}, [](const DefinedSymbol& each) { return std::pair(each.address, each.size); });
}

DebugInfo::~DebugInfo() = default;

const DefinedSymbol* DebugInfo::symbol_at(std::uint64_t address) const {
  const auto after = std::ranges::upper_bound(symbols_, address, {}, &DefinedSymbol::address);
  if (after == symbols_.begin()) return nullptr;
  const DefinedSymbol& symbol = *std::prev(after);
  return address - symbol.address < std::max<std::uint64_t>(symbol.size, 1) ? &symbol : nullptr;
}

bool DebugInfo::has_entries() const { return reader_->has_entries(); }

std::uint64_t DebugInfo::pointer_bytes() const { return reader_->pointer_bytes(); }

const std::string& DebugInfo::gap() const { return reader_->gap(); }

std::set<Path> DebugInfo::build_folders() const { return reader_->build_folders(); }

std::vector<reports::SourceLine> DebugInfo::lines_at(std::uint64_t address) const { return reader_->lines_at(address); }

Entry DebugInfo::declaration_of(const DefinedSymbol& variable) const { return reader_->declaration_of(variable); }

std::optional<std::uint64_t> DebugInfo::offset_of_piece(const DefinedSymbol& variable) const {
  return reader_->offset_of_piece(variable);
}

void DebugInfo::read_names(NameTable& names) const { reader_->read_names(names); }

reports::SourceLine source_line_at(const Path& file, std::uint64_t line) {
  if (line == 0) return {};
  static const Path here = fs::current_path();
  const Path path = file.lexically_normal();
  const Path relative = path.lexically_relative(here);
  const bool is_inside = !relative.empty() && *relative.begin() != ".." && here != "/";
  return {.file = is_inside ? relative : path, .line = line};
}

}  // namespace swapgate::harness
