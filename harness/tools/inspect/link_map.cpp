#include "tools/inspect/link_map.hpp"

#include <gnu/lib-names.h>

#include <algorithm>
#include <cstdlib>
#include <sstream>

#include "system/text.hpp"
#include "system/tool_error.hpp"
#include "tools/inspect/loader_search.hpp"
#include "tools/inspect/windows/dll_search.hpp"

namespace swapgate::harness {
namespace {

constexpr std::size_t libraries_limit = 10'000;

// An empty part of the list means the working folder.
void add_folders(std::vector<Path>& files, const std::string& list, const Path& origin, const std::string& name) {
  std::istringstream parts(list.empty() ? "" : list + ":");
  for (std::string folder; std::getline(parts, folder, ':');) {
    std::ranges::move(files_tried_in(expand_tokens(folder, origin), name), std::back_inserter(files));
  }
}

bool has_windows_export(const ImageFacts& library, std::string_view name) {
  if (!name.starts_with('#')) return library.exports.contains(name);
  return library.windows.ordinals.contains(parse_number<std::uint32_t>(name.substr(1)).value_or(UINT32_MAX));
}

bool satisfies(const DynamicSymbol& definition, const DynamicSymbol& reference) {
  if (reference.version.name.empty()) return definition.version.is_default || definition.version.is_oldest;
  return definition.version.name.empty() || definition.version.name == reference.version.name;
}

}  // namespace

LinkMap::LinkMap(const LibraryFile& module, const LibraryFile* host) : module_(module) {
  if (host != nullptr) {
    add({.file = host, .origin = fs::canonical(host->path()).parent_path(), .is_hosts = true});
    host_ = &libraries_.front();
  } else if (module.facts().format == ImageFormat::elf) {
    load(LIBC_SO, nullptr);
  }
  add_dependencies(0);
  const std::size_t first = libraries_.size();
  add({.file = &module, .origin = fs::absolute(module.path()).parent_path()});
  add_dependencies(first);
}

std::string LinkMap::key_for(const std::string& name) const { return is_windows() ? lower_case(name) : name; }

void LinkMap::add(Library library) {
  if (libraries_.size() >= libraries_limit) throw ToolError("it needs over {} libraries", libraries_limit);
  const Library& added = libraries_.emplace_back(std::move(library));
  names_.emplace(key_for(is_windows() ? added.file->name() : added.file->facts().own_name), &added);
}

// Breadth first, as the loader does.
void LinkMap::add_dependencies(std::size_t first) {
  for (std::size_t index = first; index < libraries_.size(); ++index) {
    const Library& library = libraries_[index];
    for (const std::string& name : library.file->facts().needed) {
      if (!names_.contains(key_for(name))) load(name, &library);
    }
    for (const std::string& name : library.file->facts().windows.delayed) {
      if (!names_.contains(key_for(name))) load(name, &library);
    }
  }
}

void LinkMap::load(const std::string& name, const Library* needed_by) {
  const bool is_hosts = needed_by == nullptr || needed_by->is_hosts;
  std::string flaw;
  for (const Path& candidate : candidates_for(name, needed_by)) {
    std::error_code absent;
    if (!fs::is_regular_file(candidate, absent)) continue;
    const auto same = std::ranges::find_if(
        libraries_, [&](const Library& each) { return fs::equivalent(each.file->path(), candidate, absent); });
    if (same != libraries_.end()) {
      names_[key_for(name)] = &*same;
      return;
    }
    const LibraryFile& file = files_.emplace_back(candidate);
    auto obstacle = file.load_obstacle(module_.facts().format);
    // A DLL may import from a program.
    if (is_windows() && file.flaw() == nullptr && file.facts().format == ImageFormat::pe && !file.facts().is_library)
      obstacle.reset();
    if (!obstacle) {
      add({.file = &file,
           .needed_by = needed_by,
           .origin = fs::absolute(candidate).parent_path(),
           .is_hosts = is_hosts});
      names_[key_for(name)] = &libraries_.back();
      return;
    }
    flaw = concat(candidate.native(), ": ", obstacle->cause);
    if (obstacle->rule != "wrong-architecture") break;  // Only for that does the loader look further.
  }
  names_[key_for(name)] = nullptr;
  missing_.push_back({name, needed_by, flaw});
}

std::vector<Path> LinkMap::candidates_for(const std::string& name, const Library* needed_by) const {
  if (is_windows()) {
    return windows::files_tried_for(name, host_ != nullptr ? host_->origin : Path(),
                                    fs::absolute(module_.path()).parent_path());
  }
  const Path origin = needed_by != nullptr ? needed_by->origin : Path();
  if (contains(name, "/")) return {expand_tokens(name, origin)};
  const std::string runpath = needed_by != nullptr ? needed_by->file->facts().gnu.runpath : "";
  std::vector<Path> files;
  const auto add_rpath = [&](const Library& library) {
    const ImageFacts& facts = library.file->facts();
    if (runpath.empty() && facts.gnu.runpath.empty()) add_folders(files, facts.gnu.rpath, library.origin, name);
  };
  for (const Library* each = needed_by; each != nullptr; each = each->needed_by) add_rpath(*each);
  if (host_ != nullptr) add_rpath(*host_);
  if (const char* variable = std::getenv("LD_LIBRARY_PATH")) {
    add_folders(files, replace_all(variable, ";", ":"), host_ != nullptr ? host_->origin : origin, name);
  }
  add_folders(files, runpath, origin, name);
  if (needed_by != nullptr && needed_by->file->facts().gnu.ignores_default_folders) return files;
  std::ranges::move(system_files_named(name), std::back_inserter(files));
  return files;
}

const LinkMap::Library* LinkMap::named(const std::string& name) const {
  const auto found = names_.find(key_for(name));
  return found != names_.end() ? found->second : nullptr;
}

const LinkMap::Library* LinkMap::definer_of(std::string_view name, const DynamicSymbol& reference,
                                            const LibraryFile* skipped) const {
  if (is_windows()) {
    const Library* library = named(reference.library);
    return library != nullptr && has_windows_export(library->file->facts(), name) ? library : nullptr;
  }
  for (const Library& library : libraries_) {
    const auto [first, last] = library.file->facts().exports.equal_range(name);
    const auto fits = [&](const auto& definition) { return satisfies(definition.second, reference); };
    if (library.file != skipped && std::any_of(first, last, fits)) return &library;
  }
  return nullptr;
}

}  // namespace swapgate::harness
