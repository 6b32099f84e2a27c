#include "tools/inspect/loader_search.hpp"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <link.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <map>
#include <span>

#include "system/text.hpp"
#include "system/tool_error.hpp"
#include "targets/linux/processes.hpp"

namespace swapgate::harness {
namespace {

constexpr std::array ldconfig_places{"/sbin/ldconfig", "/usr/sbin/ldconfig", "/usr/bin/ldconfig"};

// What the loader makes of a search path.
struct SearchHabits {
  std::vector<std::string> subfolders;  // Such as "glibc-hwcaps/x86-64-v3". The last is empty.
  std::string lib;
  std::string platform;
};

// The loader prints each folder that it tries. It is given three that cannot exist, and a program of the system.
const SearchHabits& search_habits() {
  static const SearchHabits habits = [] {
    const Finished said = run_to_end(
        {.arguments = {"/bin/sh", "-c", ":"},
         .environment = {"LD_DEBUG=libs", "LD_LIBRARY_PATH=/dev/null/a:/dev/null/b/$LIB:/dev/null/c/$PLATFORM"}});
    SearchHabits found;
    for (const std::string& folder : split(said.output, "=:\t\n")) {
      const std::string rest = folder.substr(std::min(folder.size(), std::string_view("/dev/null/a/").size()));
      if (!found.platform.empty() && !folder.starts_with("/dev/null/c/")) break;
      if (folder.starts_with("/dev/null/a")) found.subfolders.push_back(rest);
      if (folder.starts_with("/dev/null/b/")) found.lib = rest;
      if (folder.starts_with("/dev/null/c/")) found.platform = rest;
    }
    if (found.subfolders.empty()) throw ToolError("the system's loader does not say where it looks for libraries");
    return found;
  }();
  return habits;
}

// Lines such as "\tlibz.so.1 (libc6,x86-64) => /lib/x86_64-linux-gnu/libz.so.1".
const std::multimap<std::string, Path>& loader_cache() {
  static const auto cache = [] {
    std::multimap<std::string, Path> paths;
    const auto* const program =
        std::ranges::find_if(ldconfig_places, [](const char* each) { return fs::exists(each); });
    if (program == ldconfig_places.end()) return paths;  // Such a system has no cache.
    for (const std::string& line : split(run_to_end({.arguments = {*program, "-p"}}).output, "\n")) {
      const std::size_t arrow = line.find(") => ");
      if (arrow != std::string::npos) paths.emplace(split(line).front(), line.substr(arrow + 5));
    }
    return paths;
  }();
  return cache;
}

// Those of this program's own loader, which end with the system's.
const std::vector<Path>& default_folders() {
  static const auto folders = [] {
    void* libc = ::dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD);
    Dl_serinfo sizes{};
    ::dlinfo(libc, RTLD_DI_SERINFOSIZE, &sizes);
    std::vector<Dl_serinfo> list((sizes.dls_size / sizeof sizes) + 1, sizes);
    ::dlinfo(libc, RTLD_DI_SERINFO, list.data());
    std::vector<Path> found;
    for (const Dl_serpath& each : std::span(+list.front().dls_serpath, sizes.dls_cnt))
      found.emplace_back(each.dls_name);
    return found;
  }();
  return folders;
}

// The cache also lists the copies for levels that this processor lacks.
bool suits_processor(const Path& file) {
  const Path level = file.parent_path();
  if (level.parent_path().filename() != "glibc-hwcaps") return true;
  return std::ranges::count(search_habits().subfolders, "glibc-hwcaps/" + level.filename().native()) > 0;
}

// How much of the text, which follows a dollar sign, is this token. 0 if it is another.
std::size_t token_length(std::string_view text, std::string_view token) {
  if (text.starts_with(concat("{", token, "}"))) return token.size() + 2;
  if (!text.starts_with(token)) return 0;
  const char next = text.size() > token.size() ? text[token.size()] : '/';
  return std::isalnum(static_cast<unsigned char>(next)) != 0 || next == '_' ? 0 : token.size();
}

}  // namespace

std::string expand_tokens(std::string_view text, const Path& origin) {
  std::string expanded(take_word(text, '$'));
  for (; !text.empty(); expanded += take_word(text, '$')) {
    std::string_view value = "$";
    for (const auto& [token, meaning] : {std::pair{"ORIGIN", &origin.native()},
                                         {"LIB", &search_habits().lib},
                                         {"PLATFORM", &search_habits().platform}}) {
      const std::size_t length = token_length(text, token);
      if (length == 0) continue;
      text.remove_prefix(length);
      value = *meaning;
      break;
    }
    expanded += value;
  }
  return expanded;
}

std::vector<Path> files_tried_in(const Path& folder, const std::string& name) {
  std::vector<Path> files;
  for (const std::string& subfolder : search_habits().subfolders) files.push_back(folder / subfolder / name);
  return files;
}

std::vector<Path> system_files_named(const std::string& name) {
  std::vector<Path> files;
  const auto [first, last] = loader_cache().equal_range(name);
  for (auto each = first; each != last; ++each) {
    if (suits_processor(each->second)) files.push_back(each->second);
  }
  for (const Path& folder : default_folders())
    std::ranges::move(files_tried_in(folder, name), std::back_inserter(files));
  return files;
}

}  // namespace swapgate::harness
