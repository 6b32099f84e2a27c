#include "cmake_tree.hpp"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>

namespace swapgate::cmake_tree {
namespace {

using Json = nlohmann::json;
constexpr std::size_t reply_limit_bytes = std::size_t{256} << 20U;

Json read_reply(const os::Path& folder, const std::string& name) {
  return Json::parse(os::read_file(folder / name, reply_limit_bytes).value_or(""));
}

Result<os::Path> search_reply(const BuildOptions& options, const std::string& name, const os::Path& folder,
                              const std::string& index) {
  const Json model =
      read_reply(folder, read_reply(folder, index).at("reply").at("client-swapgate").at("codemodel-v2").at("jsonFile"));
  const Json& configurations = model.at("configurations");
  for (const Json& configuration : configurations) {
    if (configurations.size() > 1 && configuration.at("name") != options.configuration) continue;
    for (const Json& target : configuration.at("targets")) {
      if (target.at("name") != name) continue;
      return options.tree /
             read_reply(folder, target.at("jsonFile")).at("artifacts").at(0).at("path").get<std::string>();
    }
  }
  return fail(Failure::build_failed, "the project has no target ", name,
              configurations.size() > 1 ? concat(" in configuration '", options.configuration, "'") : "");
}

// Links to folders are not followed, since they may form a cycle.
template <class Enter, class Visit>
void walk(const os::Path& folder, const Enter& enter, const Visit& visit) {
  for (const std::string& name : os::list_folder(folder).value_or(std::vector<std::string>())) {
    const os::Path path = folder / name;
    const auto status = os::status_of(path);
    if (!status || name.starts_with('.')) continue;
    if (status->is_file) visit(path, *status);
    if (status->is_folder && !os::read_link(path) && enter(path)) walk(path, enter, visit);
  }
}

bool has_extension(const os::Path& path, std::initializer_list<std::string_view> extensions) {
  return std::ranges::count(extensions, os::text_of(path.extension())) > 0;
}

}  // namespace

Result<> place_query(const os::Path& tree) {
  const os::Path query = tree / ".cmake/api/v1/query/client-swapgate/codemodel-v2";
  return os::make_folders(query.parent_path()).and_then([&] { return os::exists(query); }).and_then([&](bool placed) {
    return placed ? Result<>() : os::write_new_file(query, "");
  });
}

// Of several index files, the last by name is the current one.
Result<os::Path> find_artifact(const BuildOptions& options, const std::string& name) {
  const os::Path folder = options.tree / ".cmake/api/v1/reply";
  auto names = os::list_folder(folder);
  if (!names) return pass_on(names);
  std::erase_if(*names, [](const std::string& file) { return !file.starts_with("index-"); });
  if (names->empty()) return fail(Failure::build_failed, "CMake has not described ", os::text_of(options.tree));
  try {
    return search_reply(options, name, folder, names->back());
  } catch (const Json::exception& error) {
    return fail(Failure::build_failed, "CMake's File API names no artifact for ", name, ": ", error.what());
  }
}

void backdate_objects(const os::Path& tree, std::int64_t build_start_ns) {
  walk(
      tree, [](const os::Path&) { return true; },
      [&](const os::Path& path, const os::FileStatus& status) {
        if (status.modified_ns < build_start_ns || !has_extension(path, {".o", ".obj", ".gch", ".pch"})) return;
        [[maybe_unused]] const auto backdated = os::set_modified(path, build_start_ns - 1);
      });
}

}  // namespace swapgate::cmake_tree

swapgate::Sources swapgate::survey_sources(const BuildOptions& options) {
  using namespace cmake_tree;
  Sources sources{{options.source}, {}};
  const auto is_source_folder = [&](const os::Path& folder) {
    if (os::exists(folder / "CMakeCache.txt").value_or(false) || os::exists(folder / ".cmake").value_or(false))
      return false;
    sources.folders.push_back(folder);
    return true;
  };
  walk(options.source, is_source_folder, [&](const os::Path& path, const os::FileStatus& status) {
    if (path.filename() == "CMakeLists.txt" || has_extension(path, {".c", ".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp",
                                                                    ".hxx", ".inl", ".ipp", ".inc", ".rs", ".cmake"})) {
      sources.files[path] = status;
    }
  });
  return sources;
}
