// Through dbghelp, which every Windows has. It reads PDBs and no DWARF, so MinGW's images are named by their symbol
// tables.
#include "image/symbolizer.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <map>

#include "image/pe/reader.hpp"
#include "support/os/memory.hpp"
#include "support/os/windows/win32.hpp"
#include "support/text.hpp"

// After windows.h.
#include <dbghelp.h>

#if __has_include(<cxxabi.h>)
#include <cxxabi.h>
#endif

namespace swapgate {

// dbghelp knows a session by any number, and is not asked to look into a process.
struct Symbolizer::Session {
  struct Image {
    os::AddressRange range;
    std::string path;
    bool is_loaded = false;
    std::map<std::uint64_t, std::string> symbols;  // By their addresses in the process.
  };

  Session() {
    ::SymSetOptions(SYMOPT_LOAD_LINES | SYMOPT_UNDNAME | SYMOPT_FAIL_CRITICAL_ERRORS | SYMOPT_NO_PROMPTS);
    ::SymInitializeW(this, L"", FALSE);
  }
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() { ::SymCleanup(this); }

  Image* image_with(std::uint64_t address) {
    const auto found = std::ranges::find_if(images, [&](const Image& image) { return image.range.contains(address); });
    return found != images.end() ? &*found : nullptr;
  }

  // Symbols are looked for only beside the image. The standard search may ask a server.
  void load(Image& image) {
    if (std::exchange(image.is_loaded, true)) return;
    const os::Path path = os::path_of(image.path);
    ::SymSetSearchPathW(this, path.parent_path().c_str());
    const auto size = static_cast<DWORD>(image.range.end - image.range.begin);
    ::SymLoadModuleExW(this, nullptr, path.c_str(), nullptr, image.range.begin, size, nullptr, 0);
    constexpr std::size_t file_limit_bytes = std::size_t{2} << 30U;
    const std::string bytes = os::read_file(path, file_limit_bytes).value_or("");
    const auto facts = pe::examine(bytes);
    if (!facts) return;
    for (const pe::Symbol& symbol : pe::symbols_of(bytes)) {
      if (!symbol.is_section)
        image.symbols.emplace(symbol.address - facts->extent.begin + image.range.begin, symbol.name);
    }
  }

  // The PDB of GNU ld lacks the static functions, so the image's own table comes first. It is empty if only an export
  // is known, since the nearest one mostly is another function.
  std::string function_at(const Image& image, std::uint64_t address) {
    if (const auto after = image.symbols.upper_bound(address); after != image.symbols.begin())
      return demangle(std::prev(after)->second);
    struct {
      SYMBOL_INFOW facts;
      std::array<wchar_t, 512> rest_of_name;
    } symbol{};
    symbol.facts.SizeOfStruct = sizeof symbol.facts;
    symbol.facts.MaxNameLen = static_cast<ULONG>(symbol.rest_of_name.size());
    DWORD64 distance = 0;
    if (!::SymFromAddrW(this, address, &distance, &symbol.facts) || (symbol.facts.Flags & SYMFLAG_EXPORT) != 0)
      return {};
    return demangle(os::narrow(symbol.facts.Name));
  }

  std::string line_at(std::uint64_t address) {
    IMAGEHLP_LINEW64 line{};
    line.SizeOfStruct = sizeof line;
    DWORD distance = 0;
    if (!::SymGetLineFromAddrW64(this, address, &distance, &line)) return {};
    return concat(" at ", os::narrow(line.FileName), ":", line.LineNumber);
  }

  std::vector<Image> images;
};

std::string demangle(const std::string& name) {
#if __has_include(<cxxabi.h>)
  const auto release = [](char* text) { std::free(text); };
  const std::unique_ptr<char, decltype(release)> text(
      name.starts_with("_Z") ? abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr) : nullptr);
  if (text) return text.get();
#endif
  return name;
}

Symbolizer::Symbolizer() : session_(std::make_shared<Session>()) {}

Symbolizer Symbolizer::from_maps(std::string maps) {  // NOLINT(performance-unnecessary-value-param)
  Symbolizer symbolizer;
  for (const std::string& line : split(maps, "\n")) {
    std::string_view rest = line;
    const auto begin = parse_number<std::uintptr_t>(take_word(rest));
    const auto end = parse_number<std::uintptr_t>(take_word(rest));
    if (begin && end) symbolizer.session_->images.push_back({{*begin, *end}, std::string(rest)});
  }
  return symbolizer;
}

bool Symbolizer::covers(std::uint64_t address) const { return session_->image_with(address) != nullptr; }

std::string Symbolizer::describe(std::uint64_t address) const {
  Session::Image* image = session_->image_with(address);
  if (image == nullptr) return concat(hexadecimal(address), " (in no loaded image)");
  session_->load(*image);
  std::string place = session_->function_at(*image, address);
  if (place.empty()) place = "+" + hexadecimal(address - image->range.begin);
  return concat(place, session_->line_at(address), " (", image->path, ")");
}

}  // namespace swapgate
