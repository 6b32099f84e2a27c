// A DLL names no folder, so a module's own libraries are the DLLs beside it that it needs.
#include "store/own_libraries.hpp"

#include "support/text.hpp"

namespace swapgate {
namespace {

// A module may also import from the engine's program.
Result<> add_needed_dlls(const os::Path& folder, const ImageFacts& image, std::set<std::string>& met,
                         std::vector<OwnLibrary>& libraries) {
  for (const std::string& name : image.needed) {
    const os::Path path = folder / os::path_of(name).filename();
    if (!os::exists(path).value_or(false) || lower_case(name).ends_with(".exe")) continue;
    if (!met.insert(lower_case(name)).second) continue;
    auto library = read_own_library(name, path, met.size());
    if (!library) return pass_on(library);
    if (auto added = add_needed_dlls(folder, *library, met, libraries); !added) return added;
    libraries.push_back({name, path});
  }
  return {};
}

}  // namespace

Result<std::vector<OwnLibrary>> find_own_libraries(const os::Path& module, const ImageFacts& image) {
  std::set<std::string> met{lower_case(os::text_of(module.filename()))};
  std::vector<OwnLibrary> libraries;
  return add_needed_dlls(module.parent_path(), image, met, libraries).map([&] { return std::move(libraries); });
}

}  // namespace swapgate
