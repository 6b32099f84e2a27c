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

Project project_in(const Node& root, const os::Path& folder) {
  root.allow_keys(
      {"format", "module", "host", "preset", "configuration", "tree", "store", "tuning", "images", "hang_seconds"});
  const auto name = [&](const char* key) {
    const Node* node = root.find(key);
    return node != nullptr ? name_in(*node, node->as_text()) : "";
  };
  const auto path = [&](const char* key, const os::Path& usual) {
    const Node* node = root.find(key);
    if (node != nullptr && node->as_text().empty()) node->reject(concat("'", key, "' is empty"));
    return (folder / (node != nullptr ? os::Path(node->text) : usual)).lexically_normal();
  };
  Project project{.build = {.source = folder,
                            .tree = path("tree", "build"),
                            .target = name_in(root, root.require("module").as_text()),
                            .host_target = name("host"),
                            .preset = name("preset"),
                            .configuration = name("configuration")},
                  .tuning = path("tuning", "tuning.toml")};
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
