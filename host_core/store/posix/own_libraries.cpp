// A module's own libraries are those that it names a folder for.
#include "store/own_libraries.hpp"

#include <algorithm>
#include <cstdlib>

#include "support/text.hpp"

namespace swapgate {
namespace {

bool is_of_the_system(const os::Path& file) {
  const std::string path = os::text_of(file.lexically_normal());
  return path.starts_with("/lib") || path.starts_with("/usr/lib");
}

std::vector<os::Path> folders_of(const os::Path& file, const std::string& list) {
  const std::string origin = os::text_of(std::filesystem::absolute(file).parent_path());
  std::vector<os::Path> folders;
  for (const std::string& folder : split(list, ":"))
    folders.push_back(os::path_of(replace_all(replace_all(folder, "${ORIGIN}", origin), "$ORIGIN", origin)));
  return folders;
}

class LibraryFinder {
 public:
  // In the loader's order. An RPATH serves the libraries further down too, and a RUNPATH does not.
  Result<> add_needs(const os::Path& file, const ImageFacts& image, std::vector<os::Path> inherited) {
    std::vector<os::Path> folders;
    if (image.gnu.runpath.empty()) {
      const std::vector<os::Path> own = folders_of(file, image.gnu.rpath);
      inherited.insert(inherited.begin(), own.begin(), own.end());
      folders = inherited;
    }
    const char* from_environment = std::getenv("LD_LIBRARY_PATH");
    const std::string later = concat(from_environment != nullptr ? from_environment : "", ":", image.gnu.runpath);
    std::ranges::copy(folders_of(file, later), std::back_inserter(folders));
    for (const std::string& name : image.needed) {
      const auto holds_it = [&](const os::Path& folder) { return os::exists(folder / name).value_or(false); };
      const auto folder = std::ranges::find_if(folders, holds_it);
      if (folder == folders.end() && !contains(name, "/")) continue;
      const os::Path path = contains(name, "/") ? os::path_of(name) : *folder / name;
      if (is_of_the_system(path) || !met_.insert(name).second) continue;
      if (auto added = add(name, path, inherited); !added) return added;
    }
    return {};
  }

  std::vector<OwnLibrary> libraries;

 private:
  Result<> add(const std::string& name, const os::Path& path, const std::vector<os::Path>& inherited) {
    auto image = read_own_library(name, path, met_.size());
    if (!image) return pass_on(image);
    if (auto added = add_needs(path, *image, inherited); !added) return added;
    libraries.push_back({name, path});
    return {};
  }

  std::set<std::string> met_;
};

}  // namespace

Result<std::vector<OwnLibrary>> find_own_libraries(const os::Path& module, const ImageFacts& image) {
  LibraryFinder finder;
  return finder.add_needs(module, image, {}).map([&] { return std::move(finder.libraries); });
}

}  // namespace swapgate
