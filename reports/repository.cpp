#include "swapgate/reports/repository.hpp"

#include <cstdlib>
#include <system_error>

namespace swapgate::reports {
namespace {

namespace fs = std::filesystem;

// The nearest working tree of git that holds the path. Empty if there is none.
fs::path working_tree_above(fs::path path) {
  std::error_code unreadable;
  for (; path.has_relative_path(); path = path.parent_path()) {
    if (fs::exists(path / ".git", unreadable)) return path;
  }
  return {};
}

// Empty if it is not below the folder.
fs::path name_below(const fs::path& file, const fs::path& folder) {
  fs::path relative = file.lexically_relative(folder);
  return relative.empty() || *relative.begin() == ".." || !folder.has_relative_path() ? fs::path() : relative;
}

fs::path with_links_resolved(const fs::path& path) {
  std::error_code unreadable;
  fs::path resolved = fs::weakly_canonical(path, unreadable);
  return unreadable ? path.lexically_normal() : resolved;
}

}  // namespace

Repository Repository::around_here() {
  Repository repository;
  std::error_code removed;
  repository.here_ = fs::current_path(removed);
  repository.top_ = working_tree_above(repository.here_);
  // In a container that has no git, GitHub's checkout leaves no .git.
  const char* workspace = std::getenv("GITHUB_WORKSPACE");
  if (repository.top_.empty() && workspace != nullptr) repository.top_ = with_links_resolved(workspace);
  return repository;
}

Repository Repository::for_merged_results() {
  Repository repository = around_here();
  repository.here_.clear();
  return repository;
}

const std::string& Repository::name_of(const std::string& file) const {
  const auto [known, is_new] = names_.try_emplace(file);
  if (is_new && !file.empty()) known->second = locate(file).string();
  return known->second;
}

fs::path Repository::locate(const fs::path& file) const {
  if (file.is_relative() && here_.empty()) return file;
  // With -ffile-prefix-map, the debug info may name a file from the top.
  std::error_code absent;
  const bool starts_at_top = !top_.empty() && !fs::exists(here_ / file, absent) && fs::exists(top_ / file, absent);
  fs::path real = with_links_resolved((starts_at_top ? top_ : here_) / file);
  // A build folder may lie outside the repository, and a project may have none.
  const fs::path top = top_.empty() ? working_tree_above(real.parent_path()) : top_;
  fs::path name = name_below(real, top.empty() ? here_ : top);
  return name.empty() ? real : name;
}

}  // namespace swapgate::reports
