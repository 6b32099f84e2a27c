#include "debug_info/coff/windows_names.hpp"

#include <algorithm>
#include <array>
#include <mutex>

#include "debug_info/pdb/conversion.hpp"
#include "system/text.hpp"

namespace swapgate::harness::coff {
namespace {

struct LearntNames {
  std::mutex mutex;
  std::map<std::string, std::string> readable;
};

LearntNames& learnt_names() {
  static LearntNames names;
  return names;
}

}  // namespace

void learn_decorated_names(const ImageFacts& facts) {
  LearntNames& learnt = learnt_names();
  const std::scoped_lock lock(learnt.mutex);
  std::vector<std::string_view> unknown;
  for (const SymbolTable* table : {&facts.imports, &facts.exports}) {
    for (const auto& [name, symbol] : *table) {
      if (name.starts_with('?') && !learnt.readable.contains(name)) unknown.emplace_back(name);
    }
  }
  learnt.readable.merge(pdb::demangle_all(unknown));
}

std::string undecorated(std::string_view symbol) {
  LearntNames& learnt = learnt_names();
  const std::scoped_lock lock(learnt.mutex);
  const auto found = learnt.readable.find(std::string(symbol));
  return found != learnt.readable.end() ? found->second : std::string(symbol);
}

bool is_windows_toolchain_source(std::string_view file) {
  // Where the headers are installed, also by xwin, MSYS2 and Zig; and where the libraries were built.
  static constexpr auto folders = std::to_array<std::string_view>({"/vc/tools/msvc/",
                                                                   "/windows kits/",
                                                                   "/xwin/",
                                                                   "/.xwin-cache/",
                                                                   "/x86_64-w64-mingw32/include/",
                                                                   "/mingw-w64/include/",
                                                                   "/any-windows-any/",
                                                                   "/libc/mingw/",
                                                                   "/vctools/",
                                                                   "/predefined c++ ",
                                                                   "/src/tools/devdiv/",
                                                                   "/windowssdkinc/",
                                                                   "/minkernel/",
                                                                   "/onecore/",
                                                                   "/onecoreuap/",
                                                                   "/mingw-w64-crt/",
                                                                   "/mingw-w64-headers/",
                                                                   "/mingw-w64-libraries/",
                                                                   "/libgcc/",
                                                                   "/libstdc++-v3/"});
  const std::string path = "/" + lower_case(file);
  return std::ranges::any_of(folders, [&](std::string_view folder) { return contains(path, folder); });
}

}  // namespace swapgate::harness::coff
