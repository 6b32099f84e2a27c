// What the loader will make of a module: whether it loads, and whether it goes again.

#include <algorithm>

#include "system/text.hpp"
#include "system/tool_error.hpp"
#include "tools/inspect/code_map.hpp"
#include "tools/inspect/inspection.hpp"
#include "tools/inspect/link_map.hpp"

namespace swapgate::harness {
namespace {

using reports::Finding;
using reports::Severity;

bool is_sanitizers(std::string_view symbol) {
  return symbol.starts_with("__sanitizer_") || (symbol.starts_with("__") && contains(symbol.substr(0, 8), "san_"));
}

// GCC's is a library; Clang's is part of the executable.
std::string sanitizer_library(const ImageFacts& image) {
  const auto found = std::ranges::find_if(image.needed, [](const std::string& name) {
    return name.starts_with("libasan.") || name.starts_with("libtsan.");
  });
  return found != image.needed.end() ? *found : "";
}

// Reports what would keep the module from loading, or keep it loaded.
class LinkCheck {
 public:
  LinkCheck(const Inspected& module, const LibraryFile* host, Review& review)
      : module_(module), facts_(module.file.facts()), host_(host), review_(review), map_(module.file, host) {}

  void check() {
    const bool is_sanitizer_settled = check_sanitizer();
    if (check_libraries()) {
      review_.checked({"missing-version", "unresolved-import"});
      for (const LinkMap::Library& loaded : map_.libraries()) {
        if (!loaded.is_hosts && check_versions(loaded)) check_imports(loaded, is_sanitizer_settled);
      }
      report_imports_left_to_host();
    }
    check_unloading();
    check_keepers();
    if (host_ != nullptr) check_shadowing();
    if (host_ != nullptr && host_->facts().identity) check_for_host_core();
  }

 private:
  [[nodiscard]] std::string whose(const LinkMap::Library& loaded) const {
    return loaded.file == &module_.file ? "the module" : loaded.file->name();
  }

  // True if the sanitizer's imports need no further word.
  bool check_sanitizer() {
    Finding finding{.rule = "sanitizer-mismatch"};
    if (host_ == nullptr) {
      if (!facts_.is_sanitized()) return false;
      finding.message =
          concat("the module is built with ", facts_.sanitizer(), ", and loads only in a host that is too");
      finding.cure = "give --host to check that";
      review_.warn("sanitizer", finding);
      return true;
    }
    review_.checked({"sanitizer-mismatch"});
    const std::string library = sanitizer_library(facts_);
    std::optional<Obstacle> mismatch = sanitizer_obstacle(facts_, host_->facts());
    if (!mismatch && !library.empty() && library != sanitizer_library(host_->facts())) {
      mismatch = {.cause = concat("the module needs ", library, ", and the host has another sanitizer runtime"),
                  .cure = "build both with the same compiler"};
    }
    if (!mismatch) return false;
    finding.message = mismatch->cause;
    finding.cure = mismatch->cure;
    finding.severity = facts_.is_sanitized() ? Severity::error : Severity::warning;  // A plain one loads, unwatched.
    review_.add("sanitizer", finding);
    return true;
  }

  bool check_libraries() {
    review_.checked({"missing-library"});
    for (const LinkMap::Missing& missing : map_.missing()) {
      if (missing.needed_by == nullptr || missing.needed_by->is_hosts) {
        throw ToolError("the host itself needs {}, which is not found; set LD_LIBRARY_PATH as for running it",
                        missing.name);
      }
      review_.error("library/" + missing.name,
                    {.rule = "missing-library",
                     .message = concat(whose(*missing.needed_by), " needs ", missing.name, ", which is ",
                                       missing.flaw.empty() ? "not found" : "unusable: " + missing.flaw),
                     .name = missing.name,
                     .cure = "install it, link with -Wl,-rpath,DIR, or give a --host that has it loaded"});
    }
    return map_.missing().empty();
  }

  bool check_versions(const LinkMap::Library& loaded) {
    bool has_all = true;
    for (const VersionNeed& need : loaded.file->facts().gnu.versions_needed) {
      const LinkMap::Library* library = map_.named(need.library);
      if (library == nullptr) continue;
      const auto& versions = library->file->facts().gnu.versions_defined;
      if (versions.empty() || versions.contains(need.version)) continue;
      has_all = false;
      review_.error("version/" + need.version,
                    {.rule = "missing-version",
                     .message = concat(whose(loaded), " needs version ", need.version, " of ", need.library, ", which ",
                                       library->file->path().native(), " lacks"),
                     .name = need.version,
                     .cure = concat("build against that ", need.library, ", or install a newer one")});
    }
    return has_all;
  }

  void check_imports(const LinkMap::Library& loaded, bool is_sanitizer_settled) {
    for (const auto& [name, import] : loaded.file->facts().imports) {
      if (import.binding == SymbolBinding::weak || import.slots.empty() ||
          (is_sanitizer_settled && is_sanitizers(name)) || map_.definer_of(name, import) != nullptr) {
        continue;
      }
      const std::string shown = readable_name(name) + (import.version.name.empty() ? "" : "@" + import.version.name);
      if (host_ == nullptr && import.version.name.empty()) {
        left_to_host_.insert(shown);
        continue;
      }
      review_.error("import/" + shown,
                    {.rule = "unresolved-import",
                     .message = concat(whose(loaded), " imports ", shown, ", which no library",
                                       host_ != nullptr ? " and not the host" : "", " exports"),
                     .name = shown,
                     .source = loaded.file == &module_.file ? first_use_of(name) : reports::SourceLine{},
                     .cure = "link the file or library that defines it; if that is the host, link it with -rdynamic"});
    }
  }

  void report_imports_left_to_host() {
    if (left_to_host_.empty()) return;
    review_.unchecked("import/host", concat("no library that the module needs defines ", some_of(left_to_host_),
                                            "; give --host to check that the host does"));
  }

  reports::SourceLine first_use_of(const std::string& import) {
    if (!module_.debug.has_entries()) return {};
    if (!code_) code_.emplace(module_);
    const std::vector<Site> sites = code_->own_calls_of(import);
    return sites.empty() ? reports::SourceLine{} : sites.front().source;
  }

  [[nodiscard]] reports::SourceLine line_of(const DynamicSymbol& symbol) const {
    if (symbol.kind != SymbolKind::function)
      return module_.debug.declaration_of({.address = symbol.address, .kind = symbol.kind}).declared_at();
    const auto lines = module_.debug.lines_at(symbol.address);
    return lines.empty() ? reports::SourceLine{} : lines.back();
  }

  void check_unloading() {
    review_.checked({"unique-symbol", "nodelete", "static-tls"});
    for (const Obstacle& obstacle : unload_obstacles(facts_)) {
      Finding finding{.rule = obstacle.rule, .message = obstacle.cause, .cure = obstacle.cure};
      if (!obstacle.symbol.empty()) {
        const DynamicSymbol& symbol = facts_.exports.find(obstacle.symbol)->second;
        const LinkMap::Library* other = map_.definer_of(obstacle.symbol, symbol, &module_.file);
        if (other != nullptr && other->is_hosts) continue;  // Then the module's copy is never used.
        if (is_taken_first(obstacle.symbol)) continue;
        if (other != nullptr && host_ == nullptr) {
          finding.severity = Severity::warning;
          finding.message += concat(", unless the host links ", other->file->name());
        }
        finding.name = readable_name(obstacle.symbol);
        finding.source = line_of(symbol);
      }
      review_.add(finding.name.empty() ? "file" : "symbol/" + finding.name, finding);
    }
  }

  // A dependency is relocated first. If it wants another version of a unique symbol, its own copy becomes the only one.
  [[nodiscard]] bool is_taken_first(const std::string& name) const {
    return std::ranges::any_of(map_.libraries(), [&](const LinkMap::Library& loaded) {
      const auto own = loaded.file->facts().exports.find(name);
      return loaded.file != &module_.file && own != loaded.file->facts().exports.end() &&
             own->second.binding == SymbolBinding::unique && !own->second.slots.empty() &&
             map_.definer_of(name, own->second) == &loaded;
    });
  }

  // A library that arrives with the module looks in the module first. If that library can never go, neither can what
  // it has bound to.
  void check_keepers() {
    review_.checked({"kept-by-library"});
    std::vector<const LinkMap::Library*> kept;
    for (const LinkMap::Library& loaded : map_.libraries()) {
      if (loaded.file == &module_.file) continue;
      if (loaded.is_hosts && host_ != nullptr && fs::equivalent(loaded.file->path(), module_.file.path())) {
        review_.error("file", {.rule = "kept-by-library",
                               .message = "the host is linked against the module, which so is never unloaded",
                               .cure = "leave it out of the host's link, and reach it through dlsym"});
      }
      if (loaded.is_hosts) continue;
      const auto obstacles = unload_obstacles(loaded.file->facts());
      if (std::ranges::any_of(obstacles, [](const Obstacle& each) { return each.rule != "static-tls"; }))
        kept.push_back(&loaded);
    }
    for (std::size_t next = 0; next < kept.size(); ++next) {
      for (const auto& [definer, symbol] : bindings_of(*kept[next])) {
        if (definer->file == &module_.file) {
          report_keeper(kept[next]->file->name(), readable_name(symbol));
        } else if (!definer->is_hosts && std::ranges::count(kept, definer) == 0) {
          kept.push_back(definer);
        }
      }
    }
  }

  // The first symbol that it takes from each library.
  [[nodiscard]] std::map<const LinkMap::Library*, std::string_view> bindings_of(const LinkMap::Library& library) const {
    std::map<const LinkMap::Library*, std::string_view> bindings;
    for (const SymbolTable* table : {&library.file->facts().imports, &library.file->facts().exports}) {
      for (const auto& [name, use] : *table) {
        if (use.slots.empty()) continue;
        if (const LinkMap::Library* definer = map_.definer_of(name, use)) bindings.emplace(definer, name);
      }
    }
    return bindings;
  }

  void report_keeper(const std::string& library, const std::string& symbol) {
    review_.add("library/" + library,
                {.rule = "kept-by-library",
                 .severity = host_ != nullptr ? Severity::error : Severity::warning,
                 .message = concat(library, " is never unloaded, binds to the module's ", symbol,
                                   ", and so keeps it loaded", host_ != nullptr ? "" : ", unless the host links it"),
                 .name = symbol,
                 .cure = "link with a version script that has 'local: *', or link the host with that library"});
  }

  void check_shadowing() {
    review_.checked({"shadowed-by-host"});
    for (const auto& [name, symbol] : facts_.exports) {
      if (symbol.kind != SymbolKind::function || symbol.slots.empty() || !host_->facts().exports.contains(name))
        continue;
      const std::string shown = readable_name(name);
      const reports::SourceLine source = line_of(symbol);
      if (is_runtime_name(shown) || (!source.file.empty() && is_runtime_source(source.file))) continue;
      review_.warn("symbol/" + shown,
                   {.rule = "shadowed-by-host",
                    .message = concat("the host exports ", shown, " too, so an edit to the module's copy never runs"),
                    .name = shown,
                    .source = source,
                    .cure = "link with a version script that has 'local: *', or with -Wl,-Bsymbolic-functions"});
    }
  }

  void check_for_host_core() {
    review_.checked({"incompatible"});
    const auto fits = check_module(facts_, host_->facts());
    if (!fits && !review_.has_errors())
      review_.error("identity", {.rule = "incompatible", .message = fits.error().message});
  }

  const Inspected& module_;
  const ImageFacts& facts_;
  const LibraryFile* host_;
  Review& review_;
  LinkMap map_;
  std::optional<CodeMap> code_;
  std::set<std::string> left_to_host_;
};

}  // namespace

void check_linking(const Inspected& module, const LibraryFile* host, Review& review) {
  LinkCheck(module, host, review).check();
}

void check_entries(const Inspected& module, const std::vector<std::string>& entries, Review& review) {
  const SymbolTable& exports = module.file.facts().exports;
  for (const std::string& entry : entries) {
    review.checked({"missing-entry"});
    const auto [first, last] = exports.equal_range(entry);
    if (std::any_of(first, last, [](const auto& each) { return each.second.version.is_default; })) continue;
    Finding finding{.rule = "missing-entry", .message = "the module does not export " + entry, .name = entry};
    std::vector<std::string> names;
    for (const auto& [name, symbol] : exports) names.push_back(name);
    const std::string near = suggest(entry, names);
    finding.cure = "define it" + (near.ends_with('?') ? near : "");
    for (const DefinedSymbol& symbol : module.debug.symbols()) {
      const bool is_mangled = contains(symbol.name, entry) && readable_name(symbol.name).starts_with(entry + "(");
      if (symbol.name != entry && !is_mangled) continue;
      finding.cure = is_mangled
                         ? "declare it extern \"C\""
                         : "it is hidden or static: give it default visibility, and list it in any version script";
      if (const auto lines = module.debug.lines_at(symbol.address); !lines.empty()) finding.source = lines.back();
    }
    review.error("export/" + entry, finding);
  }
}

}  // namespace swapgate::harness
