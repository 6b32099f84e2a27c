// What the loader will make of a module: whether it finds each library, version and symbol.

#include <algorithm>

#include "system/text.hpp"
#include "system/tool_error.hpp"
#include "tools/inspect/code_map.hpp"
#include "tools/inspect/parts.hpp"

namespace swapgate::harness {
namespace {

using reports::Finding;
using reports::Severity;

constexpr std::size_t imports_explained = 20;
constexpr std::string_view link_its_definition =
    "link the file or library that defines it; if that is the host, link it with -rdynamic";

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

// The same for a function of libstdc++'s old ABI, its new one and its debug mode.
std::string name_in_any_abi(std::string_view symbol) {
  std::string name = readable_name(symbol);
  for (const char* part : {"__cxx11::", "__debug::"}) name = replace_all(std::move(name), part, "");
  name = replace_all(std::move(name), "std::basic_string<char, std::char_traits<char>, std::allocator<char> >",
                     "std::string");
  return replace_all(std::move(name), " ", "");
}

bool is_cxx_function_named(std::string_view symbol, const std::string& name) {
  return contains(symbol, name) && readable_name(symbol).starts_with(name + "(");
}

// A PDB has the plain name of a C++ function too, so there the exports tell.
std::string cure_for_hidden_entry(const Inspected& module, const DefinedSymbol& symbol, const std::string& entry) {
  const auto is_namesake = [&](const auto& each) { return is_cxx_function_named(each.first, entry); };
  if (symbol.name != entry || std::ranges::any_of(module.file.facts().exports, is_namesake)) {
    return "declare it extern \"C\"";
  }
  if (module.debug.format() == ImageFormat::pe) return "declare it extern \"C\" and __declspec(dllexport)";
  return "it is hidden or static: give it default visibility, and list it in any version script";
}

// Reports what would keep the module from loading.
class LinkCheck {
 public:
  explicit LinkCheck(const Inspection& inspection)
      : inspection_(inspection),
        module_(inspection.module),
        facts_(module_.file.facts()),
        host_(inspection.host),
        review_(inspection.review),
        map_(inspection.map) {}

  void check() {
    const bool is_sanitizer_settled = check_sanitizer();
    if (check_libraries()) {
      review_.checked({"missing-version", "unresolved-import"});
      for (const LinkMap::Library& loaded : map_.libraries()) {
        if (!loaded.is_hosts && check_versions(loaded)) check_imports(loaded, is_sanitizer_settled);
      }
      report_imports_left_to_host();
    }
  }

 private:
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
                     .message = concat(inspection_.name_of(*missing.needed_by), " needs ", missing.name, ", which is ",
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
      if (versions.empty()) report_lost_versions(loaded, *library, need);
      if (versions.empty() || versions.contains(need.version)) continue;
      has_all = false;
      review_.error("version/" + need.version,
                    {.rule = "missing-version",
                     .message = concat(inspection_.name_of(loaded), " needs version ", need.version, " of ",
                                       need.library, ", which ", library->file->path().native(), " lacks"),
                     .name = need.version,
                     .cure = concat("build against that ", need.library, ", or install a newer one")});
    }
    return has_all;
  }

  // The loader only complains. But a lookup in a library that has no table of versions at all fails an assertion.
  void report_lost_versions(const LinkMap::Library& loaded, const LinkMap::Library& library, const VersionNeed& need) {
    const bool has_table = !library.file->facts().gnu.versions_needed.empty();
    review_.add("version/" + need.version,
                {.rule = "missing-version",
                 .severity = has_table ? Severity::warning : Severity::error,
                 .message = concat(inspection_.name_of(loaded), " needs version ", need.version, " of ", need.library,
                                   ", but ", library.file->path().native(), " has no versions, so the loader ",
                                   has_table ? "complains and binds to whatever has the name" : "ends the process"),
                 .name = need.version,
                 .cure = concat("link ", need.library, " with its version script again, or build against it as it is"),
                 .cause = "lost-versions"});
  }

  [[nodiscard]] std::string cure_for_import(const std::string& import) const {
    // A mangled name starts with that of the function.
    const std::string start = import.substr(0, 6);
    const std::string wanted = name_in_any_abi(import);
    for (const LinkMap::Library* neighbour : inspection_.neighbours()) {
      const SymbolTable& exports = neighbour->file->facts().exports;
      for (auto each = exports.lower_bound(start); each != exports.end() && each->first.starts_with(start); ++each) {
        if (each->first == import || name_in_any_abi(each->first) != wanted) continue;
        return concat(neighbour->file->name(), " has it for another ABI of the C++ library; give both the same ",
                      "_GLIBCXX_USE_CXX11_ABI and _GLIBCXX_DEBUG");
      }
    }
    return std::string(link_its_definition);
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
      const bool is_explained = ++unresolved_ <= imports_explained;
      review_.error("import/" + shown,
                    {.rule = "unresolved-import",
                     .message = concat(inspection_.name_of(loaded), " imports ", shown, ", which no library",
                                       host_ != nullptr ? " and not the host" : "", " exports"),
                     .name = shown,
                     .source = loaded.file == &module_.file ? first_use_of(name) : reports::SourceLine{},
                     .cure = is_explained ? cure_for_import(name) : std::string(link_its_definition),
                     .cause = "unresolved-imports"});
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
    return code_->first_use_of(import);
  }

  const Inspection& inspection_;
  const Inspected& module_;
  const ImageFacts& facts_;
  const LibraryFile* host_;
  Review& review_;
  const LinkMap& map_;
  std::optional<CodeMap> code_;
  std::set<std::string> left_to_host_;
  std::size_t unresolved_ = 0;
};

}  // namespace

void check_linking(const Inspection& inspection) { LinkCheck(inspection).check(); }

void check_host_core(const Inspection& inspection) {
  if (inspection.host == nullptr || !inspection.host->facts().identity) return;
  inspection.review.checked({"incompatible"});
  const auto fits = check_module(inspection.module.file.facts(), inspection.host->facts());
  if (!fits && !inspection.review.has_errors()) {
    inspection.review.error("identity", {.rule = "incompatible", .message = fits.error().message});
  }
}

void check_entries(const Inspection& inspection) {
  const Inspected& module = inspection.module;
  Review& review = inspection.review;
  const SymbolTable& exports = module.file.facts().exports;
  for (const std::string& entry : inspection.request.entries) {
    review.checked({"missing-entry"});
    const auto [first, last] = exports.equal_range(entry);
    if (std::any_of(first, last, [](const auto& each) { return each.second.version.is_default; })) continue;
    Finding finding{.rule = "missing-entry", .message = "the module does not export " + entry, .name = entry};
    std::vector<std::string> names;
    for (const auto& [name, symbol] : exports) names.push_back(name);
    const std::string near = suggest(entry, names);
    finding.cure = "define it" + (near.ends_with('?') ? near : "");
    for (const DefinedSymbol& symbol : module.debug.symbols()) {
      if (symbol.name != entry && !is_cxx_function_named(symbol.name, entry)) continue;
      finding.cure = cure_for_hidden_entry(module, symbol, entry);
      if (const auto lines = module.debug.lines_at(symbol.address); !lines.empty()) finding.source = lines.back();
    }
    review.error("export/" + entry, finding);
  }
}

}  // namespace swapgate::harness
