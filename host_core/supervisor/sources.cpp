#include "sources.hpp"

#include <algorithm>
#include <cstring>
#include <set>

#include "support/os/clock.hpp"
#include "support/text.hpp"

namespace swapgate {
namespace {

constexpr std::size_t dependency_file_limit_bytes = std::size_t{256} << 20U;

// Links to folders are not followed, since they may form a cycle.
template <class Enter, class Visit>
void walk(const os::Path& folder, const Enter& enter, const Visit& visit) {
  for (const std::string& name : os::list_folder(folder).value_or(std::vector<std::string>())) {
    const os::Path path = folder / os::path_of(name);
    const auto status = os::status_of(path);
    if (!status || name.starts_with('.')) continue;
    if (status->is_file) visit(path, *status);
    if (status->is_folder && !os::read_link(path) && enter(path)) walk(path, enter, visit);
  }
}

bool has_extension(const os::Path& path, std::initializer_list<std::string_view> extensions) {
  return std::ranges::count(extensions, os::text_of(path.extension())) > 0;
}

bool looks_like_a_source(const os::Path& path) {
  const os::Path name = path.filename();
  return name == "CMakeLists.txt" || name == "Makefile" || name == "Cargo.toml" ||
         has_extension(
             path, {".c", ".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp", ".hxx", ".inl", ".ipp", ".inc", ".rs", ".cmake"});
}

// Cargo tags its folder as a cache.
bool is_build_tree(const os::Path& folder) {
  const auto has = [&](const char* name) { return os::exists(folder / name).value_or(false); };
  return has("CMakeCache.txt") || has(".cmake") || has("CACHEDIR.TAG");
}

os::Path full_path(const os::Path& path) { return std::filesystem::absolute(path).lexically_normal(); }

bool lies_in(const os::Path& folder, const os::Path& file) {
  const os::Path below = file.lexically_relative(folder);
  return !below.empty() && *below.begin() != "..";
}

// Ninja's log has a header of 16 bytes, and then records that start with their size. The top bit of that is clear for a
// path, which is padded with zeros and followed by a checksum.
std::vector<std::string> paths_in_ninja_log(std::string_view log) {
  constexpr std::uint32_t dependencies_bit = 1U << 31U;
  std::vector<std::string> paths;
  std::uint32_t word = 0;
  for (std::size_t next = 16; next + sizeof word <= log.size(); next += sizeof word + (word & ~dependencies_bit)) {
    std::memcpy(&word, log.data() + next, sizeof word);
    if ((word & dependencies_bit) != 0 || word <= sizeof word) continue;
    const std::string_view padded = log.substr(next + sizeof word, word - sizeof word);
    paths.emplace_back(padded.substr(0, padded.find('\0')));
  }
  return paths;
}

// Gathers the sources, and the compilers' dependency files on the way.
class Survey {
 public:
  explicit Survey(const BuildOptions& options) : options_(options) {}

  Sources take() {
    sources_.time_ns = os::file_clock_ns();
    sources_.precise_time_ns = os::precise_clock_ns();
    const bool is_cmake = !options_.target.empty();
    if (!options_.source.empty())
      add_sources(is_cmake || !options_.command.empty() ? options_.source : options_.artifact);
    for (const os::Path& other : options_.other_sources) add_sources(other);
    if (is_cmake) {
      read_cmake_tree();
    } else if (!options_.command.empty() && !sources_.folders.empty()) {
      walk(options_.artifact.parent_path(), [](const os::Path&) { return false; }, DependencyReader{*this});
    }
    add_reported();
    return std::move(sources_);
  }

 private:
  struct DependencyReader {
    void operator()(const os::Path& path, const os::FileStatus&) const {
      if (!has_extension(path, {".d"})) return;
      for (std::string& name : prerequisites_in(os::read_file(path, dependency_file_limit_bytes).value_or("")))
        survey.names_.insert(std::move(name));
    }
    Survey& survey;
  };

  void add_sources(const os::Path& top) {
    if (const os::FileStatus status = os::status_of(top).value_or(os::FileStatus()); !status.is_folder) {
      sources_.files[top] = status;
      return add_folder_of(top);
    }
    sources_.folders.push_back(top);
    const auto enter = [&](const os::Path& folder) {
      const bool is_tree = is_build_tree(folder);
      (is_tree ? trees_ : sources_.folders).push_back(is_tree ? full_path(folder) : folder);
      return !is_tree;
    };
    walk(top, enter, [&](const os::Path& path, const os::FileStatus& status) {
      if (looks_like_a_source(path)) sources_.files[path] = status;
      if (options_.target.empty()) DependencyReader{*this}(path, status);
    });
  }

  void add_folder_of(const os::Path& file) {
    const os::Path folder = nearest_folder_of(file);
    if (std::ranges::count(sources_.folders, folder) == 0) sources_.folders.push_back(folder);
  }

  void read_cmake_tree() {
    if (const auto log = os::read_file(options_.tree / ".ninja_deps", dependency_file_limit_bytes)) {
      for (std::string& path : paths_in_ninja_log(*log)) names_.insert(std::move(path));
    } else {
      walk(options_.tree, [](const os::Path&) { return true; }, DependencyReader{*this});
    }
  }

  void add_reported() {
    const os::Path base = options_.target.empty() ? options_.source : options_.tree;
    trees_.insert(trees_.end(), {full_path(options_.tree), "/usr"});
    for (const std::string& name : names_) {
      const os::Path path = full_path(base / os::path_of(name));
      const auto holds_it = [&](const os::Path& tree) { return lies_in(tree, path); };
      if (sources_.files.contains(path) || std::ranges::any_of(trees_, holds_it)) continue;
      sources_.reported[path] = os::status_of(path).value_or(os::FileStatus());
      if (os::exists(path.parent_path()).value_or(false)) add_folder_of(path);
    }
  }

  const BuildOptions& options_;
  Sources sources_;
  std::vector<os::Path> trees_;  // Whose files are not edited by hand.
  std::set<std::string> names_;
};

}  // namespace

bool Sources::changed_since(const Sources& earlier) const {
  const auto has_changed = [&](const Files::value_type& file) {
    const auto known = earlier.reported.find(file.first);
    return known != earlier.reported.end() ? known->second != file.second
                                           : file.second.changed_ns > earlier.precise_time_ns;
  };
  return files != earlier.files || std::ranges::any_of(reported, has_changed);
}

Sources survey_sources(const BuildOptions& options) { return Survey(options).take(); }

os::Path nearest_folder_of(const os::Path& file) {
  os::Path folder = full_path(file).parent_path();
  while (folder.has_relative_path() && !os::exists(folder).value_or(true)) folder = folder.parent_path();
  return folder;
}

// A command may compile and link in one step, so its artifact counts as an object.
void backdate_objects(const BuildOptions& options, std::int64_t build_start_ns) {
  const auto backdate = [&](const os::Path& path, const os::FileStatus& status) {
    const bool is_object = path == options.artifact || has_extension(path, {".o", ".obj", ".gch", ".pch"});
    if (status.modified_ns < build_start_ns || !is_object) return;
    [[maybe_unused]] const auto backdated = os::set_modified(path, build_start_ns - 1);
  };
  std::vector<os::Path> folders{options.tree};
  if (options.target.empty()) {
    folders.insert(folders.end(), {options.source, options.artifact.parent_path()});
    folders.insert(folders.end(), options.other_sources.begin(), options.other_sources.end());
  }
  for (const os::Path& folder : folders) walk(folder, [](const os::Path&) { return true; }, backdate);
}

std::vector<std::string> prerequisites_in(std::string_view rules) {
  constexpr std::string_view kept_space = "\x01";
  const std::string joined = replace_all(replace_all(std::string(rules), "\\\r\n", " "), "\\\n", " ");
  std::vector<std::string> names;
  for (const std::string& rule : split(replace_all(joined, "\\ ", kept_space), "\r\n")) {
    const std::size_t colon = rule.find(": ");
    if (colon == std::string::npos || rule.starts_with('#')) continue;
    for (const std::string& word : split(std::string_view(rule).substr(colon + 1)))
      names.push_back(replace_all(replace_all(replace_all(word, kept_space, " "), "\\#", "#"), "$$", "$"));
  }
  return names;
}

}  // namespace swapgate
