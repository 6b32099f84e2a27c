// Whether the module goes when it is closed, and what becomes of the libraries that came with it.
#include <algorithm>

#include "system/text.hpp"
#include "tools/inspect/hazards.hpp"
#include "tools/inspect/parts.hpp"

namespace swapgate::harness {
namespace {

// They keep their workers between calls, and so also past the module's last one.
bool is_thread_pool(const std::string& library) {
  return std::ranges::any_of(std::initializer_list<std::string_view>{"libgomp.", "libomp.", "libtbb.", "libopenblas"},
                             [&](std::string_view start) { return library.starts_with(start); });
}

// By the names of two classes, which a stripped file has too: one of the ABI's runtime, and one that the pool throws.
bool has_exception_pool(const LibraryFile& file) {
  return file.has_constant("N10__cxxabiv117__class_type_infoE") &&
         file.has_constant("N9__gnu_cxx24__concurrence_lock_errorE");
}

// Reports what would keep the module loaded, and the libraries that stay without it or go from under their threads.
class UnloadCheck {
 public:
  explicit UnloadCheck(const Inspection& inspection)
      : inspection_(inspection),
        module_(inspection.module.file),
        map_(inspection.map),
        review_(inspection.review),
        has_host_(inspection.host != nullptr) {}

  void check() {
    check_module();
    check_keepers();
    review_.checked({"resident-library", "library-hazard", "private-runtime"});
    for (const LinkMap::Library& loaded : map_.libraries()) {
      if (!loaded.is_hosts) check_runtime(loaded);
      if (!inspection_.is_dependency(loaded)) continue;
      check_residence(loaded);
      check_library_hazards(loaded);
    }
  }

 private:
  [[nodiscard]] const char* unless_linked() const { return has_host_ ? "" : ", unless the host links it"; }

  void check_module() {
    review_.checked({"unique-symbol", "nodelete", "static-tls"});
    std::vector<reports::Finding> findings;
    for (const Obstacle& obstacle : unload_obstacles(module_.facts())) {
      reports::Finding finding{.rule = obstacle.rule, .message = obstacle.cause, .cure = obstacle.cure};
      if (obstacle.symbol.empty() || describe_unique(obstacle.symbol, finding)) findings.push_back(std::move(finding));
    }
    std::ranges::stable_partition(findings, [](const reports::Finding& each) { return !each.source.file.empty(); });
    for (const reports::Finding& each : findings) review_.add(each.name.empty() ? "file" : "symbol/" + each.name, each);
  }

  // False if the module's copy is never used.
  bool describe_unique(const std::string& name, reports::Finding& finding) const {
    const DynamicSymbol& symbol = module_.facts().exports.find(name)->second;
    const LinkMap::Library* other = map_.definer_of(name, symbol, &module_);
    if ((other != nullptr && other->is_hosts) || is_taken_first(name)) return false;
    if (other != nullptr && !has_host_) {
      finding.severity = reports::Severity::warning;
      finding.message += concat(", unless the host links ", other->file->name());
    }
    finding.name = readable_name(name);
    finding.cause = "unique-symbols";
    const reports::SourceLine source = inspection_.line_of(symbol);
    finding.library = inspection_.authors.library_of(source.file);
    if (finding.library.empty()) finding.source = source;
    return true;
  }

  // A dependency is relocated first. If it wants another version of a unique symbol, its own copy becomes the only one.
  [[nodiscard]] bool is_taken_first(const std::string& name) const {
    return std::ranges::any_of(map_.libraries(), [&](const LinkMap::Library& loaded) {
      const auto own = loaded.file->facts().exports.find(name);
      return loaded.file != &module_ && own != loaded.file->facts().exports.end() &&
             own->second.binding == SymbolBinding::unique && !own->second.slots.empty() &&
             map_.definer_of(name, own->second) == &loaded;
    });
  }

  // A library that arrives with the module looks in the module first. If that library can never go, neither can what
  // it has bound to.
  void check_keepers() {
    review_.checked({"kept-by-library"});
    for (const LinkMap::Library& loaded : map_.libraries()) {
      if (loaded.is_hosts && has_host_ && loaded.file != &module_ &&
          fs::equivalent(loaded.file->path(), module_.path())) {
        review_.error("file", {.rule = "kept-by-library",
                               .message = "the host is linked against the module, which so is never unloaded",
                               .cure = "leave it out of the host's link, and reach it through dlsym"});
      }
      if (!inspection_.is_dependency(loaded)) continue;
      const auto obstacles = unload_obstacles(loaded.file->facts());
      if (std::ranges::any_of(obstacles, [](const Obstacle& each) { return each.rule != "static-tls"; })) keep(&loaded);
    }
    for (std::size_t next = 0; next < kept_.size(); ++next) {
      const LinkMap::Library& keeper = *kept_[next];
      for (const auto& [definer, symbol] : bindings_of(keeper)) {
        if (definer->file == &module_) report_keeper(keeper.file->name(), readable_name(symbol));
        keep(definer);
      }
      for (const std::string& name : keeper.file->facts().needed) keep(map_.named(name));
    }
  }

  void keep(const LinkMap::Library* library) {
    if (library != nullptr && inspection_.is_dependency(*library) && !is_kept(*library)) kept_.push_back(library);
  }

  [[nodiscard]] bool is_kept(const LinkMap::Library& library) const { return std::ranges::count(kept_, &library) > 0; }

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
                 .severity = has_host_ ? reports::Severity::error : reports::Severity::warning,
                 .message = concat(library, " is never unloaded, binds to the module's ", symbol,
                                   ", and so keeps it loaded", unless_linked()),
                 .name = symbol,
                 .cure = "link with a version script that has 'local: *', or link the host with that library"});
  }

  // The system's libraries stay by design, as does one that is linked with -z nodelete.
  void check_residence(const LinkMap::Library& loaded) {
    if (is_system_file(loaded.file->path()) || loaded.file->facts().never_unloads) return;
    for (const Obstacle& obstacle : unload_obstacles(loaded.file->facts())) {
      if (obstacle.symbol.empty()) continue;
      const DynamicSymbol& symbol = loaded.file->facts().exports.find(obstacle.symbol)->second;
      if (map_.definer_of(obstacle.symbol, symbol) != &loaded) continue;
      review_.warn("library/" + loaded.file->name(),
                   {.rule = "resident-library",
                    .message = concat(loaded.file->name(), " comes with the module, but its unique symbol ",
                                      readable_name(obstacle.symbol), " keeps its old code and statics after a reload"),
                    .name = loaded.file->name(),
                    .cure = "compile it with -fno-gnu-unique; or, if it is meant to stay, link the host with it",
                    .cause = "resident-libraries"});
      return;
    }
  }

  // One that exports its copy is never unloaded, which has a finding of its own.
  void check_runtime(const LinkMap::Library& loaded) {
    const bool is_trusted = !has_host_ && inspection_.is_dependency(loaded) && is_system_file(loaded.file->path());
    if (is_kept(loaded) || is_trusted || !unload_obstacles(loaded.file->facts()).empty()) return;
    if (!has_exception_pool(*loaded.file)) return;
    review_.warn(
        inspection_.id_of(loaded),
        {.rule = "private-runtime",
         .message = concat(inspection_.name_of(loaded), " has its own copy of libstdc++, which sets about 70 KB ",
                           "aside for exceptions at each load and never frees them"),
         .name = loaded.file->name(),
         .cure = "link without -static-libstdc++ while you reload",
         .cause = "private-runtimes"});
  }

  // A library of the system is trusted to clean up, except for threads and what it cannot take back. With no host, it
  // may well stay loaded.
  [[nodiscard]] bool applies_to(const Hazard& hazard, const LinkMap::Library& loaded) const {
    const ImageFacts& facts = loaded.file->facts();
    if (hazard.needs_static_buffer || hazard.needs_lasting_library || !hazard.may_apply_to(*loaded.file)) return false;
    if (hazard.rule == "key-destructor" && facts.imports.contains("pthread_key_delete")) return false;
    if (!is_system_file(loaded.file->path())) return true;
    if (hazard.rule == "lasting-registration") return has_host_;
    const bool is_sanitizer = contains(loaded.file->name(), "san.so");
    return hazard.rule == "thread" && !is_sanitizer && (has_host_ || is_thread_pool(loaded.file->name()));
  }

  void check_library_hazards(const LinkMap::Library& loaded) {
    if (is_kept(loaded)) return;
    for (const Hazard& hazard : hazards()) {
      const auto is_imported = [&](std::string_view call) { return loaded.file->facts().imports.contains(call); };
      if (std::ranges::none_of(hazard.calls, is_imported) || !applies_to(hazard, loaded)) continue;
      review_.warn("library/" + loaded.file->name(),
                   {.rule = "library-hazard",
                    .message = concat(loaded.file->name(), " is unloaded with the module", unless_linked(), ", and ",
                                      hazard.deed, ": ", hazard.risk),
                    .name = loaded.file->name(),
                    .cure = "link the host with that library (-Wl,--no-as-needed), so that it stays loaded",
                    .cause = concat("library-", hazard.rule),
                    .harm = reports::Harm::death});
    }
  }

  const Inspection& inspection_;
  const LibraryFile& module_;
  const LinkMap& map_;
  Review& review_;
  bool has_host_;
  std::vector<const LinkMap::Library*> kept_;  // The dependencies that are never unloaded.
};

}  // namespace

void check_unloading(const Inspection& inspection) { UnloadCheck(inspection).check(); }

}  // namespace swapgate::harness
