#include "supervisor/cmake_tree.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "support/text.hpp"

namespace swapgate::cmake_tree {
namespace {

using Json = nlohmann::json;
constexpr std::size_t reply_limit_bytes = std::size_t{256} << 20U;

Json read_reply(const os::Path& folder, const std::string& name) {
  return Json::parse(os::read_file(folder / name, reply_limit_bytes).value_or(""));
}

// The one that a plain `cmake --build` makes. Ninja's main file includes its rules.
std::string default_configuration(const os::Path& tree, const Json& configurations) {
  if (configurations.size() > 1) {
    const std::string rules = os::read_file(tree / "build.ninja", reply_limit_bytes).value_or("");
    for (const Json& each : configurations) {
      if (contains(rules, concat("impl-", each.at("name").get<std::string>(), ".ninja"))) return each.at("name");
    }
  }
  return configurations.at(0).at("name");
}

Result<os::Path> search_reply(const BuildOptions& options, const std::string& name, const os::Path& folder,
                              const std::string& index) {
  const Json model =
      read_reply(folder, read_reply(folder, index).at("reply").at("client-swapgate").at("codemodel-v2").at("jsonFile"));
  const Json& configurations = model.at("configurations");
  const std::string wanted =
      options.configuration.empty() ? default_configuration(options.tree, configurations) : options.configuration;
  for (const Json& configuration : configurations) {
    if (configuration.at("name") != wanted) continue;
    for (const Json& target : configuration.at("targets")) {
      if (target.at("name") != name) continue;
      return options.tree /
             read_reply(folder, target.at("jsonFile")).at("artifacts").at(0).at("path").get<std::string>();
    }
  }
  return fail(Failure::build_failed, "the project has no target ", name,
              wanted.empty() ? "" : concat(" in configuration '", wanted, "'"));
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

// Each is a line of the form `  NAME="VALUE"`, with nothing escaped.
std::vector<std::string> environment_in_preview(std::string_view preview) {
  std::vector<std::string> settings;
  const std::size_t start = preview.find("Preset environment variables:");
  if (start == std::string_view::npos) return settings;
  for (const std::string& line : split(preview.substr(start), "\n")) {
    const std::size_t equals = line.find("=\"");
    if (!line.starts_with("  ") || !line.ends_with('"') || equals == std::string::npos) continue;
    settings.push_back(line.substr(2, equals - 1) + line.substr(equals + 2, line.size() - equals - 3));
  }
  return settings;
}

}  // namespace swapgate::cmake_tree
