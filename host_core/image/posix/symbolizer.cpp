#include "image/symbolizer.hpp"

#include <cxxabi.h>
#include <elfutils/libdwfl.h>
#include <fcntl.h>

#include <cstdio>
#include <cstdlib>

#include "support/text.hpp"

namespace swapgate {
namespace {

// Only beside the image, where the store puts them. The standard search may ask a server, and hold up a recovery.
int find_symbols(Dwfl_Module*, void**, const char*, Dwarf_Addr, const char* image, const char* link, GElf_Word,
                 char**) {
  if (image == nullptr || link == nullptr) return -1;
  return ::open((os::Path(image).parent_path() / link).c_str(), O_RDONLY | O_CLOEXEC);
}

constexpr Dwfl_Callbacks callbacks{::dwfl_linux_proc_find_elf, find_symbols, nullptr, nullptr};

// Unit by unit, because libdw's own lookup needs .debug_aranges, which Clang leaves out.
std::string source_line(Dwfl_Module* image, Dwarf_Addr address) {
  Dwarf_Addr bias = 0;
  for (Dwarf_Die* unit = nullptr; (unit = ::dwfl_module_nextcu(image, unit, &bias)) != nullptr;) {
    if (::dwarf_haspc(unit, address - bias) <= 0) continue;
    Dwarf_Line* line = ::dwarf_getsrc_die(unit, address - bias);
    const char* file = ::dwarf_linesrc(line, nullptr, nullptr);
    int number = 0;
    if (file != nullptr && ::dwarf_lineno(line, &number) == 0) return concat(" at ", file, ":", number);
  }
  return {};
}

}  // namespace

std::string demangle(const std::string& name) {
  if (!name.starts_with("_Z")) return name;
  const std::unique_ptr<char, decltype(&std::free)> text(abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr),
                                                         std::free);
  return text ? text.get() : name;
}

struct Symbolizer::Session {
  std::unique_ptr<Dwfl, decltype(&::dwfl_end)> images{::dwfl_begin(&callbacks), ::dwfl_end};
};

Symbolizer::Symbolizer() : session_(std::make_shared<Session>()) {}

Symbolizer Symbolizer::from_maps(std::string maps) {
  Symbolizer symbolizer;
  if (!symbolizer.session_->images) return symbolizer;
  if (std::FILE* text = ::fmemopen(maps.data(), maps.size(), "r")) {
    ::dwfl_linux_proc_maps_report(symbolizer.session_->images.get(), text);
    std::fclose(text);
  }
  ::dwfl_report_end(symbolizer.session_->images.get(), nullptr, nullptr);
  return symbolizer;
}

Symbolizer Symbolizer::from_image(const os::Path& file, std::uint64_t base) {
  Symbolizer symbolizer;
  if (!symbolizer.session_->images) return symbolizer;
  ::dwfl_report_elf(symbolizer.session_->images.get(), file.c_str(), file.c_str(), -1, base, false);
  ::dwfl_report_end(symbolizer.session_->images.get(), nullptr, nullptr);
  return symbolizer;
}

bool Symbolizer::covers(std::uint64_t address) const {
  Dwarf_Addr begin = 0;
  Dwarf_Addr end = 0;
  ::dwfl_module_info(::dwfl_addrmodule(session_->images.get(), address), nullptr, &begin, &end, nullptr, nullptr,
                     nullptr, nullptr);
  return begin <= address && address < end;
}

std::string Symbolizer::describe(std::uint64_t address) const {
  if (!covers(address)) return concat(hexadecimal(address), " (in no loaded image)");
  Dwfl_Module* image = ::dwfl_addrmodule(session_->images.get(), address);
  Dwarf_Addr base = 0;
  const char* path = ::dwfl_module_info(image, nullptr, &base, nullptr, nullptr, nullptr, nullptr, nullptr);
  const char* function = ::dwfl_module_addrname(image, address);
  return concat(function != nullptr ? demangle(function) : "+" + hexadecimal(address - base),
                source_line(image, address), " (", path, ")");
}

}  // namespace swapgate
