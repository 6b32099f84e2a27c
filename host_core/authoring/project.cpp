#include "swapgate/project.hpp"

#include <algorithm>
#include <cctype>

#include "documents/document.hpp"

namespace swapgate {
namespace {

// CMake would take one that starts with a dash for an option.
std::string name_in(const Node& node, const std::string& name) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '_' || letter == '-' || letter == '.' || letter == '+';
  };
  if (name.empty() || name.size() > 100 || name.front() == '-' || name.front() == '.' ||
      !std::ranges::all_of(name, is_plain)) {
    node.reject(concat("'", name, "' must be a name of letters, digits, '_', '-', '+' and '.'"));
  }
  return name;
}

// Rejects the keys of the other kind of project.
bool is_built_by_cmake(const Node& root) {
  const Node* command = root.find("build");
  if (command != nullptr && command->as_texts().empty()) command->reject("'build' is empty");
  if (root.find("artifact") == nullptr) {
    if (command != nullptr) command->reject("'build' needs 'artifact', the module's file that it makes");
    return true;
  }
  for (const char* key : {"module", "preset", "configuration"}) {
    if (const Node* node = root.find(key))
      node->reject(concat("'", key, "' is for CMake, and does not go with 'artifact'"));
  }
  return false;
}

Project project_in(const Node& root, const os::Path& folder) {
  root.allow_keys({"format", "module", "host", "preset", "configuration", "tree", "store", "tuning", "images",
                   "hang_seconds", "build", "artifact", "watch", "host_arguments"});
  const auto name = [&](const char* key) {
    const Node* node = root.find(key);
    return node != nullptr ? name_in(*node, node->as_text()) : "";
  };
  const auto path = [&](const char* key, const os::Path& usual) {
    const Node* node = root.find(key);
    if (node != nullptr && node->as_text().empty()) node->reject(concat("'", key, "' is empty"));
    return (folder / (node != nullptr ? os::Path(node->text) : usual)).lexically_normal();
  };
  const auto words = [&](const char* key) {
    const Node* node = root.find(key);
    return node != nullptr ? node->as_texts() : std::vector<std::string>();
  };
  // GCC 12 destroys the members of a nested initialiser twice if a later one throws.
  Project project{.build = {.source = folder}};
  project.tuning = path("tuning", "tuning.toml");
  BuildOptions& build = project.build;
  if (is_built_by_cmake(root)) {
    build.tree = path("tree", "build");
    build.target = name_in(root, root.require("module").as_text());
    build.host_target = name("host");
    build.preset = name("preset");
    build.configuration = name("configuration");
  } else {
    build.tree = path("tree", ".swapgate");  // The project may have a script or a rule that is called build.
    build.artifact = path("artifact", "");
    build.command = words("build");
    if (root.find("host") != nullptr) project.host = path("host", "");
  }
  for (const std::string& other : words("watch")) build.other_sources.push_back((folder / other).lexically_normal());
  project.host_arguments = words("host_arguments");
  project.store = path("store", project.build.tree / "swapgate-store");
  if (const Node* seconds = root.find("hang_seconds")) project.hang_deadline.emplace(seconds->as_number(1, 86400));
  if (const Node* images = root.find("images")) {
    for (const Node& image : images->as_table()) project.images[name_in(image, image.key)] = folder / image.as_text();
  }
  return project;
}

}  // namespace

Result<Project> read_project(const os::Path& path) {
  const os::Path file = os::status_of(path).value_or(os::FileStatus()).is_folder ? path / "swapgate.toml" : path;
  try {
    return project_in(read_document(file), std::filesystem::absolute(file).lexically_normal().parent_path());
  } catch (const DocumentError& error) {
    return fail(Failure::bad_document, error.what());
  }
}

}  // namespace swapgate
