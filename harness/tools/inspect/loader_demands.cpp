// What glibc demands of the module and of each library that comes with it, beyond their symbols.
#include <gnu/libc-version.h>

#include <algorithm>
#include <cstring>

#include "tools/inspect/object_model.hpp"
#include "tools/inspect/parts.hpp"

namespace swapgate::harness {
namespace {

// What glibc sets aside at the start, with its default tunables, for libraries that are loaded later.
constexpr std::uint64_t spare_static_tls_bytes = 1664;
constexpr std::uint64_t least_static_tls_alignment = 64;  // That of a thread's control block.

reports::Severity error_if(bool is_certain) {
  return is_certain ? reports::Severity::error : reports::Severity::warning;
}

void check_stack(const Inspection& inspection, const LinkMap::Library& loaded) {
  const auto asks_for_it = [](const LinkMap::Library& each) { return each.file->facts().gnu.wants_executable_stack; };
  const auto has_it = [&](const LinkMap::Library& each) { return each.is_hosts && asks_for_it(each); };
  if (!asks_for_it(loaded) || std::ranges::any_of(inspection.map.libraries(), has_it)) return;
  const bool is_refused_here = ::strverscmp(::gnu_get_libc_version(), "2.41") >= 0;
  inspection.review.add(
      inspection.id_of(loaded),
      {.rule = "executable-stack",
       .severity = error_if(is_refused_here),
       .message =
           concat(inspection.name_of(loaded), " asks for an executable stack, which dlopen refuses since glibc 2.41"),
       .cure = "link it with -z noexecstack; the usual cause is an assembly file with no .note.GNU-stack section"});
}

void check_packed_relocations(const Inspection& inspection, const LinkMap::Library& loaded) {
  const ImageFacts& facts = loaded.file->facts();
  const auto is_libc = [](const std::string& name) { return name.starts_with("libc.so."); };
  const std::vector<VersionNeed>& needs = facts.gnu.versions_needed;
  if (!facts.gnu.has_packed_relocations || needs.empty() || std::ranges::none_of(facts.needed, is_libc)) return;
  if (std::ranges::count(needs, "GLIBC_ABI_DT_RELR", &VersionNeed::version) > 0) return;
  inspection.review.error(
      inspection.id_of(loaded),
      {.rule = "packed-relocations",
       .message = concat(inspection.name_of(loaded),
                         " has packed relocations (DT_RELR) but does not need the version GLIBC_ABI_DT_RELR, so dlopen "
                         "refuses it"),
       .cure = "link it with -z pack-relative-relocs in place of --pack-dyn-relocs=relr, or with neither"});
}

// All of a library's TLS becomes static if it, or any other, reaches one variable by the initial-exec model.
std::set<const LinkMap::Library*> users_of_static_tls(const LinkMap& map) {
  std::set<const LinkMap::Library*> users;
  for (const LinkMap::Library& loaded : map.libraries()) {
    if (loaded.is_hosts) continue;
    const ImageFacts& facts = loaded.file->facts();
    if (facts.static_tls_bytes > 0) users.insert(&loaded);
    for (const std::string& name : facts.gnu.initial_exec_imports) {
      const auto import = facts.imports.find(name);
      if (import != facts.imports.end()) users.insert(map.definer_of(name, import->second));
    }
  }
  return users;
}

void check_static_tls(const Inspection& inspection) {
  const std::set<const LinkMap::Library*> users = users_of_static_tls(inspection.map);
  std::uint64_t alignment = least_static_tls_alignment;
  std::uint64_t total = 0;
  const LinkMap::Library* worst = nullptr;
  bool is_overaligned = false;
  for (const LinkMap::Library& loaded : inspection.map.libraries()) {
    const GnuLoaderFacts& facts = loaded.file->facts().gnu;
    if (loaded.is_hosts) alignment = std::max(alignment, facts.tls_alignment);
    if (!inspection.is_dependency(loaded) || !users.contains(&loaded) || is_overaligned) continue;
    total = round_up(total + facts.tls_bytes, facts.tls_alignment);
    is_overaligned = facts.tls_alignment > alignment;
    if (is_overaligned || worst == nullptr || facts.tls_bytes > worst->file->facts().gnu.tls_bytes) worst = &loaded;
  }
  if (worst == nullptr || (total <= spare_static_tls_bytes && !is_overaligned)) return;
  const GnuLoaderFacts& facts = worst->file->facts().gnu;
  const bool is_certain = inspection.host != nullptr || !is_system_file(worst->file->path());
  const std::string excess =
      is_overaligned ? concat(", aligned to ", facts.tls_alignment, " where glibc offers ", alignment)
                     : concat(total > facts.tls_bytes ? concat(", and all of the module's libraries ", total) : "",
                              ", where glibc has about ", spare_static_tls_bytes, " to spare");
  inspection.review.add("library/" + worst->file->name(),
                        {.rule = "static-tls",
                         .severity = error_if(is_certain),
                         .message = concat(worst->file->name(), " takes ", facts.tls_bytes, " bytes of static TLS",
                                           excess, ", so dlopen fails", is_certain ? "" : " unless the host links it"),
                         .name = worst->file->name(),
                         .cure = "link the host with that library, or compile without the initial-exec TLS model"});
}

}  // namespace

void check_loader_demands(const Inspection& inspection) {
  inspection.review.checked({"executable-stack", "packed-relocations"});
  for (const LinkMap::Library& loaded : inspection.map.libraries()) {
    if (loaded.is_hosts) continue;
    check_stack(inspection, loaded);
    check_packed_relocations(inspection, loaded);
  }
  check_static_tls(inspection);
}

}  // namespace swapgate::harness
