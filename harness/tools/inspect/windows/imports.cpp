// What Windows' loader will make of a DLL. Each import names the file that must export it.
#include <algorithm>

#include "system/text.hpp"
#include "tools/inspect/code_map.hpp"
#include "tools/inspect/windows/dll_search.hpp"
#include "tools/inspect/windows/parts.hpp"

namespace swapgate::harness::windows {
namespace {

using reports::Severity;

class ImportCheck {
 public:
  explicit ImportCheck(const Inspection& inspection)
      : inspection_(inspection), host_(inspection.host), review_(inspection.review), map_(inspection.map) {}

  void check() {
    for (const LinkMap::Library& loaded : map_.libraries()) {
      const ImageFacts& facts = loaded.file->facts();
      if (loaded.is_hosts) {
        check_holder(loaded);
        continue;
      }
      for (const std::string& name : facts.needed) check_library(loaded, name, Severity::error);
      for (const std::string& name : facts.windows.delayed) check_library(loaded, name, Severity::warning);
      for (const auto& [name, import] : facts.imports) check_import(loaded, name, import);
    }
    if (host_ != nullptr) review_.checked({"kept-by-library"});
    if (unfound_.empty()) {
      review_.checked({"missing-library", "unresolved-import"});
      return;
    }
    review_.unchecked(
        "import/libraries",
        concat(
            "the module needs ", some_of(unfound_), ", which is not ", host_ != nullptr ? "beside the host, not " : "",
            "beside the module and not known as a part of Windows, so it loads only if Windows finds that elsewhere; ",
            "put it there, name its folder in WINEPATH, or pass --opaque NAME for each that Windows has"));
  }

 private:
  // A DLL that the host is linked with is loaded at the start, for good.
  void check_holder(const LinkMap::Library& loaded) {
    const std::string own_name = lower_case(inspection_.module.file.name());
    if (std::ranges::count(loaded.file->facts().needed, own_name, lower_case) == 0) return;
    review_.error(
        "holder/" + loaded.file->name(),
        {.rule = "kept-by-library",
         .message = concat(loaded.file->name(), " imports from the module, so FreeLibrary never unloads it"),
         .name = loaded.file->name(),
         .cure = "link it without the module's import library, and look the functions up with GetProcAddress"});
  }

  void check_library(const LinkMap::Library& loaded, const std::string& name, Severity severity) {
    if (is_system_dll(name) || std::ranges::count(inspection_.request.opaque, lower_case(name), lower_case) > 0) return;
    reports::Finding finding{.rule = "missing-library",
                             .severity = severity,
                             .message = concat(inspection_.name_of(loaded), " needs ", name),
                             .name = name};
    const LinkMap::Library* found = map_.named(name);
    if (lower_case(name).ends_with(".exe") && (found == nullptr || found->file != host_)) {
      if (host_ == nullptr && found != nullptr) return;
      if (host_ == nullptr) return review_.unchecked("import/host", finding.message + "; give that as --host");
      finding.message += concat(", but the host is ", host_->name());
      finding.cure = "link it with the import library of that host, or move the exports into a DLL";
    } else if (found != nullptr) {
      if (!is_only_beside_module(*found)) return;
      finding.severity = Severity::warning;
      finding.message += ", which is beside the module, where Windows does not look by default";
      finding.cure = "put it beside the host, or load the module with LOAD_WITH_ALTERED_SEARCH_PATH and copy it along";
    } else if (const std::string flaw = flaw_of(name); !flaw.empty()) {
      finding.message += ", which is unusable: " + flaw;
      finding.cure = "replace that file";
    } else if (severity == Severity::warning) {
      finding.message += " at the first call into it, and it is not found";
      finding.cure = "put it beside the host, or pass --opaque " + quote(name) + " if Windows has it";
    } else {
      unfound_.insert(name);
      return;
    }
    review_.add("library/" + name, finding);
  }

  [[nodiscard]] bool is_only_beside_module(const LinkMap::Library& library) const {
    const Path module_folder = fs::absolute(inspection_.module.file.path()).parent_path();
    return host_ != nullptr && !library.is_hosts && fs::equivalent(library.origin, module_folder) &&
           !fs::equivalent(library.origin, map_.libraries().front().origin);
  }

  [[nodiscard]] std::string flaw_of(const std::string& name) const {
    for (const LinkMap::Missing& missing : map_.missing()) {
      if (lower_case(missing.name) == lower_case(name)) return missing.flaw;
    }
    return {};
  }

  void check_import(const LinkMap::Library& loaded, const std::string& name, const DynamicSymbol& import) {
    const LinkMap::Library* library = map_.named(import.library);
    if (library == nullptr || map_.definer_of(name, import) != nullptr) return;
    const std::string shown =
        name.starts_with('#') ? concat("ordinal ", name.substr(1), " of ", import.library) : readable_name(name);
    const bool is_delayed = import.binding == SymbolBinding::weak;
    review_.add(
        "import/" + shown,
        {.rule = "unresolved-import",
         .severity = is_delayed ? Severity::warning : Severity::error,
         .message = concat(inspection_.name_of(loaded), " imports ", shown, is_delayed ? " at its first call" : "",
                           ", which ", library->file->name(), " does not export"),
         .name = shown,
         .source = loaded.file == &inspection_.module.file ? first_use_of(name) : reports::SourceLine{},
         .cure = concat("export it there with __declspec(dllexport), or link with the import library of this ",
                        "build of ", library->file->name()),
         .cause = "unresolved-imports"});
  }

  reports::SourceLine first_use_of(const std::string& import) {
    if (!code_) code_.emplace(inspection_.module);
    return code_->first_use_of(import);
  }

  const Inspection& inspection_;
  const LibraryFile* host_;
  Review& review_;
  const LinkMap& map_;
  std::optional<CodeMap> code_;
  std::set<std::string> unfound_;
};

}  // namespace

void check_imports(const Inspection& inspection) {
  if (inspection.module.file.facts().windows.is_managed) {
    inspection.review.unchecked("managed", "the module holds .NET code, which is not inspected");
  }
  ImportCheck(inspection).check();
}

}  // namespace swapgate::harness::windows
