// On Windows each module may have a C runtime of its own, with its own heap and its own open files. What one has
// allocated, another must not free.
#include <algorithm>
#include <deque>

#include "debug_info/type_index.hpp"
#include "system/text.hpp"
#include "tools/inspect/object_model.hpp"
#include "tools/inspect/standard_types.hpp"
#include "tools/inspect/windows/parts.hpp"

namespace swapgate::harness::windows {
namespace {

constexpr std::string_view static_runtime = "a static C runtime";
constexpr std::string_view owning_templates =
    "basic_string vector deque list forward_list map multimap set multiset unordered_map unordered_multimap "
    "unordered_set unordered_multiset unique_ptr";
constexpr std::size_t types_searched = 100'000;

// The DLL with its `malloc`, or `static_runtime`. Empty if it seems to have none.
std::string c_runtime_of(const LibraryFile& file) {
  const ImageFacts& facts = file.facts();
  for (const std::string& each : facts.needed) {
    std::string name = lower_case(each);
    if (name.starts_with("api-ms-win-crt-")) return "ucrtbase.dll";
    if (name.starts_with("ucrtbase") || name.starts_with("msvcr")) return name;
  }
  // Microsoft's takes its blocks from the process's heap, and reads the inherited handles at its start.
  const bool has_its_own = facts.imports.contains("HeapAlloc") && facts.imports.contains("GetStartupInfoW");
  return has_its_own ? std::string(static_runtime) : "";
}

// Finds a type that frees what it holds, among those that another type leads to.
class OwnerSearch {
 public:
  explicit OwnerSearch(const TypeIndex& index) : index_(index), model_(index) {}

  // Such as "std::vector". Empty if there is none, other than where an earlier search has been.
  std::string owner_in(const TypeView& root) {
    for (std::deque<TypeView> queue{root}; !queue.empty() && seen_.size() < types_searched; queue.pop_front()) {
      const TypeView type = model_.defined(queue.front());
      if (!type.entry || !seen_.emplace(type.entry.key(), type.dimension).second) continue;
      const std::string_view name = without_arguments(type.own_name());
      if (name == "_iobuf") return "FILE";
      if (index_.is_standard(type) && !type.entry.is_rust() && is_among(name, owning_templates)) {
        return name == "basic_string" ? "std::string" : concat("std::", name);
      }
      add_next(type, queue);
    }
    return {};
  }

 private:
  // Whoever is handed a pointer to a constant only reads.
  void add_next(const TypeView& type, std::deque<TypeView>& queue) const {
    if (type.shape() == Shape::record) {
      if (index_.is_standard(type) && contains(type.own_name(), "_ptr<")) return;  // It brings its own deleter.
      for (const Slot& slot : type.slots()) queue.push_back(slot.type);
      for (const VirtualFunction& each : type.virtual_functions()) queue.push_back(each.declaration.type());
    } else if (type.shape() == Shape::function) {
      queue.push_back(type.inner());
      for (const Parameter& each : type.parameters()) {
        if (!each.is_implicit) queue.push_back(each.type);
      }
    } else if (type.shape() == Shape::array || (type.shape() == Shape::pointer && !type.entry.is_constant())) {
      queue.push_back(type.inner());
    }
  }

  const TypeIndex& index_;
  ObjectModel model_;
  std::set<std::pair<const void*, std::size_t>> seen_;
};

struct Crossing {
  std::string name;
  std::string owner;
  reports::SourceLine source;
};

// The first of these exports that passes an owner.
std::optional<Crossing> crossing_in(const DebugInfo& debug, const std::set<std::string_view>& exports) {
  const TypeIndex index(debug, {exports.begin(), exports.end()});
  OwnerSearch search(index);
  for (const std::string_view symbol : exports) {
    const Entry definition = index.definition_of(symbol);
    std::string owner = search.owner_in(definition.type());
    if (!owner.empty()) return Crossing{readable_name(symbol), std::move(owner), definition.declared_at()};
  }
  return std::nullopt;
}

std::optional<Crossing> crossing_in_state(const Inspection& inspection) {
  const TypeIndex index(inspection.module.debug, {});
  OwnerSearch search(index);
  for (const std::string& state : inspection.request.states) {
    for (const auto& [name, types] : index.find(state)) {
      std::string owner = types.empty() ? "" : search.owner_in(types.front());
      if (!owner.empty()) return Crossing{name, std::move(owner), types.front().entry.declared_at()};
    }
  }
  return std::nullopt;
}

std::optional<Crossing> crossing_to_host(const Inspection& inspection) {
  const ImageFacts& module = inspection.module.file.facts();
  std::set<std::string_view> entries(inspection.request.entries.begin(), inspection.request.entries.end());
  for (const auto& [name, symbol] : module.exports) {
    if (inspection.request.entries.empty()) entries.insert(name);
  }
  if (auto crossing = crossing_in(inspection.module.debug, entries)) return crossing;
  std::set<std::string_view> services;
  for (const auto& [name, import] : module.imports) {
    const LinkMap::Library* definer = inspection.map.definer_of(name, import);
    if (definer != nullptr && definer->file == inspection.host) services.insert(name);
  }
  if (services.empty()) return std::nullopt;
  return crossing_in(DebugInfo(inspection.host->path()), services);
}

void report_crossing(Review& review, const Crossing& crossing, const std::string& runtimes, std::string_view verb) {
  review.warn("runtime/" + crossing.name,
              {.rule = "split-runtime",
               .message = concat(runtimes, ", and ", crossing.name, " ", verb, " a ", crossing.owner,
                                 ", so one runtime may free what the other has allocated"),
               .name = crossing.name,
               .source = crossing.source,
               .cure = "link all of them with the same runtime DLL (/MD, or /MDd), or let whoever allocates also free",
               .cause = "split-runtimes",
               .harm = reports::Harm::death});
}

}  // namespace

void check_c_runtimes(const Inspection& inspection) {
  const std::string own = c_runtime_of(inspection.module.file);
  const std::string hosts = inspection.host != nullptr ? c_runtime_of(*inspection.host) : "";
  const bool differs_from_host = !own.empty() && !hosts.empty() && (own != hosts || own == static_runtime);
  const bool has_types = inspection.module.debug.has_entries();
  if (inspection.host != nullptr && (has_types || !differs_from_host)) inspection.review.checked({"split-runtime"});
  if (own == static_runtime && !inspection.request.states.empty()) {
    if (const auto crossing = crossing_in_state(inspection)) {
      report_crossing(inspection.review, *crossing, "each generation has a static C runtime of its own", "holds");
    }
  }
  if (!differs_from_host) return;
  const std::string runtimes = concat("the module has ", own, " and the host ", own == hosts ? "another" : hosts);
  if (const auto crossing = crossing_to_host(inspection)) {
    report_crossing(inspection.review, *crossing, runtimes, "passes");
  } else {
    inspection.review.note("runtime", {.rule = "split-runtime",
                                       .message = runtimes + ", so neither may free what the other has allocated"});
  }
}

}  // namespace swapgate::harness::windows
