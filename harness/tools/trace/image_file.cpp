#include "tools/trace/image_file.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "system/text.hpp"
#include "system/tool_error.hpp"
#include "tools/inspect/authorship.hpp"

namespace swapgate::harness {
namespace {

bool is_in_agent(const Spot& spot) { return spot.image.file_name().starts_with("libswapgate-"); }

// How the C library gets from dlopen and its kin to the loader.
bool is_loaders_plumbing(const Spot& spot) {
  if (!spot.is_in_runtime()) return false;
  const std::string function = spot.symbol();
  return spot.is_in_loader() || contains(function, "_dl_catch_") || contains(function, "_dlerror_run") ||
         function.ends_with("_doit") || function == "do_sym";
}

bool is_in_standard_header(const Spot& spot) {
  const std::string file = spot.source().file;
  return !spot.is_in_runtime() && !file.empty() && is_runtime_source(file);
}

bool is_text(char letter) { return (letter >= ' ' && letter <= '~') || letter == '\n' || letter == '\t'; }

// The string literal in which the address lies, or nothing.
std::string literal_at(const Spot& spot) {
  constexpr std::size_t letters_shown = 60;
  if (spot.image.facts() == nullptr) return "";
  const std::uint64_t address = spot.address - spot.image.bias;
  for (const Section& section : spot.image.facts()->sections) {
    if (section.kind != SectionKind::constants || !section.range.contains(address)) continue;
    const std::string_view bytes = spot.image.file->library()->bytes_of(section);
    const std::size_t offset = address - section.range.begin;
    if (offset >= bytes.size()) return "";
    std::size_t begin = offset;
    while (begin > 0 && offset - begin < letters_shown / 2 && is_text(bytes[begin - 1])) --begin;
    std::size_t end = offset;
    while (end < bytes.size() && end - begin < letters_shown && is_text(bytes[end])) ++end;
    if (end - begin < 2) return "";
    const std::string text = replace_all(std::string(bytes.substr(begin, end - begin)), "\n", "\\n");
    return concat("the text \"", text, end - begin == letters_shown ? "...\"" : "\"");
  }
  return "";
}

}  // namespace

ImageFile::ImageFile(Path shown, Path source)
    : shown_(std::move(shown)),
      name_(shown_.filename()),
      readable_(std::move(source)),
      is_of_the_system_(is_system_file(shown_) || shown_.parent_path() == "/usr/bin" ||
                        shown_.parent_path() == "/usr/sbin") {}

std::shared_ptr<const ImageFile> ImageFile::copy_of(const Path& shown, const Path& source, const Path& folder) {
  auto file = std::make_shared<ImageFile>(shown, folder / "image");
  file->own_folder_ = folder;
  std::error_code error;
  fs::create_directory(folder, error);
  if (!error) fs::copy_file(source, file->readable_, error);
  if (error) throw ToolError("{} cannot be copied to {}: {}", shown.native(), folder.native(), error.message());
  const Path link = file->library() != nullptr ? Path(file->library()->facts().debug_link).filename() : Path();
  if (!link.empty()) fs::copy_file(shown.parent_path() / link, folder / link, error);
  return file;
}

ImageFile::~ImageFile() {
  std::error_code ignored;
  if (!own_folder_.empty()) fs::remove_all(own_folder_, ignored);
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

const DefinedSymbol* ImageFile::thread_variable_at(std::uint64_t offset) const {
  const DefinedSymbol* found = nullptr;
  for (const DefinedSymbol& variable : debug().thread_variables()) {
    if (offset - variable.address < variable.size) found = &variable;
  }
  return found;
}

const std::set<std::string_view>& ImageFile::own_functions() const {
  if (own_functions_) return *own_functions_;
  own_functions_.emplace();
  for (const DefinedSymbol& symbol : debug().symbols()) {
    const std::string_view name = symbol.name;
    const bool is_startup_code =
        (name.starts_with('_') && !name.starts_with("_Z")) || name == "frame_dummy" || name.ends_with("_tm_clones");
    if (symbol.kind == SymbolKind::function && !is_startup_code && !is_runtime_name(readable_name(name)))
      own_functions_->insert(name);
  }
  return *own_functions_;
}

const ImageFacts* Mapped::facts() const {
  return file && file->library() != nullptr ? &file->library()->facts() : nullptr;
}

const DefinedSymbol* Spot::defined_symbol() const {
  return image.facts() != nullptr ? image.file->debug().symbol_at(address - image.bias) : nullptr;
}

std::string Spot::symbol() const {
  const DefinedSymbol* found = defined_symbol();
  if (found == nullptr) return "";
  const std::uint64_t offset = address - image.bias - found->address;
  if (found->kind == SymbolKind::function) return readable_name(found->name);
  if (offset == 0) return variable_name(*found);
  return fmt::format("{}+{:#x}", variable_name(*found), offset);
}

std::string Spot::name() const {
  const std::string text = symbol();
  if (!text.empty()) return text.substr(0, text.find("+0x"));
  return image.file ? image.file_name() : "memory";
}

reports::SourceLine Spot::source() const try {
  if (image.facts() == nullptr) return {};
  const DebugInfo& debug = image.file->debug();
  const DefinedSymbol* found = defined_symbol();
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
  std::string what = symbol();
  if (what.empty()) what = literal_at(*this);
  if (what.empty()) what = fmt::format("+{:#x}", address - image.bias);
  const reports::SourceLine line = source();
  return concat(what, line.file.empty() ? "" : concat(" at ", line.file, ":", line.line), " in ", image.label);
}

bool Spot::is_in_runtime() const {
  const std::string file = image.file_name();
  return is_in_loader() || is_in_agent(*this) ||
         std::ranges::any_of(std::array{"libc.so", "libgcc_s.", "libasan.", "libtsan.", "libubsan."},
                             [&](const char* start) { return file.starts_with(start); });
}

bool Spot::is_users() const {
  if (!image.file || is_in_runtime() || image.file->is_of_the_system()) return false;
  const reports::SourceLine line = source();
  return line.file.empty() ? !is_runtime_name(symbol()) : !is_runtime_source(line.file);
}

std::string describe(const Stack& stack) {
  constexpr std::size_t frames_shown = 16;
  // An event's stack starts in the agent, and may pass through the loader and the C library to the agent again.
  const auto first_own = std::ranges::find_if_not(stack, &Spot::is_in_runtime);
  const auto start = std::find_if(std::make_reverse_iterator(first_own), stack.rend(), is_in_agent).base();
  std::string text;
  bool was_in_header = false;
  for (std::size_t depth = 0; const Spot& spot : std::span(start, stack.end())) {
    if (depth == frames_shown || (depth > 0 && spot.symbol().starts_with("__libc_start_"))) break;
    if (is_in_agent(spot) || (&spot != stack.data() && is_loaders_plumbing(spot))) continue;
    const bool is_in_header = is_in_standard_header(spot);
    if (std::exchange(was_in_header, is_in_header) && is_in_header) continue;
    text += concat("\n  #", depth++, " ", spot.describe());
    if (spot.symbol() == "main") break;
  }
  return text.empty() ? " (no stack)" : text;
}

reports::SourceLine own_line_in(const Stack& stack) {
  for (const Spot& spot : stack) {
    if (spot.is_users() && !spot.source().file.empty()) return spot.source();
  }
  return {};
}

const Spot* frame_in(const Stack& stack, os::AddressRange range) {
  const auto found = std::ranges::find_if(stack, [&](const Spot& each) { return range.contains(each.address); });
  return found != stack.end() ? &*found : nullptr;
}

}  // namespace swapgate::harness
