#include "tools/trace/image_file.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "system/text.hpp"

namespace swapgate::harness {
namespace {

bool is_plumbing(const Spot& spot) {
  const std::string name = spot.image.file ? spot.image.file->path().filename().native() : "";
  return name.starts_with("ld-linux") || name.starts_with("libswapgate-");
}

}  // namespace

ImageFile::ImageFile(Path shown, const Path& source, Keeping keeping) : shown_(std::move(shown)), readable_(source) {
  if (keeping == Keeping::in_place) return;
  std::error_code gone;
  readable_ = folder_.emplace().path() / "image";
  fs::copy_file(source, readable_, gone);
  const Path link = library() != nullptr ? Path(library()->facts().debug_link).filename() : Path();
  if (!link.empty()) fs::copy_file(shown_.parent_path() / link, folder_->path() / link, gone);
}

const LibraryFile* ImageFile::library() const {
  if (!library_) {
    try {
      library_ = std::make_unique<LibraryFile>(readable_);
    } catch (const std::runtime_error&) {
      library_.emplace();
    }
  }
  return *library_ && (*library_)->flaw() == nullptr ? library_->get() : nullptr;
}

const DebugInfo& ImageFile::debug() const {
  if (!debug_) debug_.emplace(readable_);
  return *debug_;
}

bool is_system_library(const Path& path) {
  return std::ranges::any_of(std::array{"/usr/lib", "/lib/", "/lib64/"},
                             [&](const char* start) { return path.native().starts_with(start); });
}

std::string Spot::symbol() const {
  const DefinedSymbol* found = image.file ? image.file->debug().symbol_at(address - image.bias) : nullptr;
  if (found == nullptr) return "";
  const std::uint64_t offset = address - image.bias - found->address;
  if (found->kind == SymbolKind::function) return readable_name(found->name);
  if (offset == 0) return variable_name(*found);
  return fmt::format("{}+{:#x}", variable_name(*found), offset);
}

reports::SourceLine Spot::source() const try {
  if (!image.file) return {};
  const DebugInfo& debug = image.file->debug();
  const DefinedSymbol* found = debug.symbol_at(address - image.bias);
  if (found != nullptr && found->kind != SymbolKind::function) return debug.declaration_of(*found).declared_at();
  const auto lines = debug.lines_at(address - image.bias);
  const auto own = std::ranges::find_if_not(lines, is_runtime_source, &reports::SourceLine::file);
  if (own != lines.end()) return *own;
  return lines.empty() ? reports::SourceLine{} : lines.front();
} catch (const Unreadable&) {
  return {};
}

std::string Spot::describe() const {
  if (!image.file) return fmt::format("{:#x}", address);
  const std::string name = symbol();
  const reports::SourceLine line = source();
  return concat(name.empty() ? fmt::format("+{:#x}", address - image.bias) : name,
                line.file.empty() ? "" : concat(" at ", line.file, ":", line.line), " in ", image.label);
}

bool Spot::is_in_runtime() const {
  const std::string name = image.file ? image.file->path().filename().native() : "";
  return is_plumbing(*this) ||
         std::ranges::any_of(std::array{"libc.so", "libgcc_s.", "libasan.", "libtsan.", "libubsan."},
                             [&](const char* start) { return name.starts_with(start); });
}

std::string describe(const Stack& stack) {
  constexpr std::size_t frames_shown = 16;
  const auto last_plumbing = std::find_if(stack.rbegin(), stack.rend(), [](const Spot& spot) {
    return spot.image.file && spot.image.file->path().filename().native().starts_with("libswapgate-");
  });
  std::string text;
  for (std::size_t depth = 0; const Spot& spot : std::span(last_plumbing.base(), stack.end())) {
    if (depth == frames_shown) break;
    text += concat("\n  #", depth++, " ", spot.describe());
    if (spot.symbol() == "main") break;
  }
  return text.empty() ? " (no stack)" : text;
}

reports::SourceLine own_line_in(const Stack& stack) {
  for (const Spot& spot : stack) {
    const bool is_own = spot.image.file && !spot.is_in_runtime() && !is_system_library(spot.image.file->path());
    if (!is_own) continue;
    reports::SourceLine line = spot.source();
    if (!is_runtime_source(line.file)) return line;
  }
  return {};
}

}  // namespace swapgate::harness
