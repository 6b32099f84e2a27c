// Compares what the members of a type do not lead to: the elements of containers, and objects behind a void*.
#include <algorithm>

#include "tools/inspect/layout_comparison.hpp"
#include "tools/inspect/windows/microsoft_library.hpp"

namespace swapgate::harness {
namespace {

// The bytes before the element in each node.
std::uint64_t node_header_of(const TypeView& container, const StandardTemplate& kind, std::uint64_t pointer_bytes) {
  if (const auto microsofts = windows::microsoft_node_header(container)) return *microsofts;
  // In libc++ a tree's element follows three links and a flag, and a hash table's a link and the hash.
  for (const Slot& slot : container.slots()) {
    if (slot.name == "__tree_") return (3 * pointer_bytes) + 1;
    if (slot.name == "__table_") return 2 * pointer_bytes;
  }
  return kind.node_header / 8 * pointer_bytes;
}

// Where the nodes of a container have each of their one or two objects. Empty if that cannot be told.
std::vector<std::uint64_t> node_offsets(const ObjectModel& model, const TypeView& container,
                                        const StandardTemplate& kind) {
  const std::vector<TemplateArgument> arguments = container.template_arguments();
  if (arguments.size() < 2) return {};
  const auto first_alignment = model.alignment_of(arguments[0].type);
  const auto first_size = model.size_of(arguments[0].type);
  if (!first_alignment || !first_size) return {};
  const std::uint64_t header = node_header_of(container, kind, model.pointer_bytes());
  if (!kind.has_pairs) return {round_up(header, *first_alignment)};
  const auto second_alignment = model.alignment_of(arguments[1].type);
  if (!second_alignment) return {};
  const std::uint64_t start = round_up(header, std::max(*first_alignment, *second_alignment));
  return {start, start + round_up(*first_size, *second_alignment)};
}

// Whether a member is of this type, or is an array of it, points to it, or is a standard container of it.
bool shows_type(const TypeIndex& index, const TypeView& member, const TypeView& type) {
  const auto is_it = [&](const TypeView& each) { return each.entry.key() == type.entry.key(); };
  const TypeView element = element_of(member);
  if (is_it(element) || (element.shape() == Shape::pointer && is_it(element.inner()))) return true;
  return index.is_standard(element) &&
         std::ranges::any_of(element.template_arguments(), is_it, &TemplateArgument::type);
}

std::vector<std::string> argument_names(const TypeIndex& index, const TypeView& type) {
  std::vector<std::string> names;
  for (const TemplateArgument& each : type.template_arguments()) {
    names.push_back(normal_name(index, each.type));
  }
  return names;
}

// libstdc++ keeps the hash in each node if the hash function is slow or may throw. Nothing for another library.
std::optional<bool> caches_hashes(const TypeView& container) {
  for (const Slot& slot : container.slots()) {
    constexpr std::string_view traits = "_Hashtable_traits<";
    const std::string_view table = slot.type.own_name();
    const std::size_t start = table.rfind(traits);
    // A PDB has 1 for true.
    if (start != std::string_view::npos) return table.substr(start + traits.size()).find_first_of("t1") == 0;
  }
  return std::nullopt;
}

// Whether a record holds an address, itself or in a member.
bool has_pointer(const ObjectModel& model, const TypeView& type, int depth = 0) {
  constexpr int depth_searched = 4;
  const TypeView element = model.defined(element_of(type));
  if (element.shape() == Shape::pointer || is_among(element.alias.name(), "uintptr_t intptr_t")) return true;
  if (element.shape() != Shape::record || depth == depth_searched) return false;
  return std::ranges::any_of(element.slots(),
                             [&](const Slot& slot) { return has_pointer(model, slot.type, depth + 1); });
}

}  // namespace

// A container's members do not lead to its elements, and it may be only declared. So it is compared by its arguments.
// False if its members are to be compared too.
bool LayoutComparison::compare_standard(const Pair& pair) {
  if (pair.after.entry.is_zig()) return compare_zig_elements(pair);
  const std::string before = normal_name(old_, pair.before);
  const std::string after = normal_name(new_, pair.after);
  const StandardTemplate kind = standard_template(without_arguments(pair.after.own_name()));
  if (pair.before.is_only_declared() || pair.after.is_only_declared()) {
    if (before != after) report_other_type(pair);
    return true;
  }
  if (without_arguments(before) != without_arguments(after)) {
    if (open(old_, pair.before) && open(new_, pair.after)) return false;
    report_other_type(pair);
    return true;
  }
  if (kind.role != StandardTemplate::Role::container) return kind.role == StandardTemplate::Role::policy;
  const bool is_rust = pair.after.entry.is_rust();
  compare_arguments(pair, kind);
  if (kind.node_header != 0) compare_nodes(pair, kind);
  if (pair.after.own_name().starts_with("unordered_")) compare_hash_caching(pair);
  const auto lists_all = [](const TypeView& type) {
    return type.template_arguments().size() == count_arguments(type.own_name());
  };
  if (is_rust || !lists_all(pair.before) || !lists_all(pair.after)) return false;
  if (pair.before.size() != pair.after.size()) report_other_type(pair);
  return true;
}

void LayoutComparison::compare_arguments(const Pair& pair, const StandardTemplate& kind) {
  const std::vector<TemplateArgument> olds = pair.before.template_arguments();
  const std::vector<TemplateArgument> news = pair.after.template_arguments();
  const std::size_t old_count = count_arguments(pair.before.own_name());
  const std::size_t new_count = count_arguments(pair.after.own_name());
  const bool may_grow = pair.after.own_name().starts_with("variant<");
  if (new_count < old_count || (new_count > old_count && !may_grow)) return report_other_type(pair);
  if (may_grow && compare_alternatives(pair)) return;
  if (pair.after.own_name().starts_with("vector<char,")) note_raw_storage(pair.place);
  for (std::size_t index = 0; index < std::min(olds.size(), news.size()); ++index) {
    if (news[index].is_value) {
      if (olds[index].value != news[index].value) report_other_type(pair);
      continue;
    }
    const TypeView argument = news[index].type;
    const std::string_view name = without_arguments(argument.own_name());
    if (new_.is_standard(argument) && standard_template(name).role == StandardTemplate::Role::policy) {
      if (name != without_arguments(olds[index].type.own_name())) report_other_type(pair);
    } else if (!argument.entry && kind.step == "->") {
      compare_erased(pair, olds[index].type);
    } else if (policy_.follows_pointers || kind.holding == Holding::member) {
      queue_.push_back({olds[index].type, argument, below(pair.place, kind.step), kind.holding});
    }
  }
}

// A variant stores the position of its type, and two types may well have the same bytes. True if one has moved.
bool LayoutComparison::compare_alternatives(const Pair& pair) {
  const std::vector<std::string> olds = argument_names(old_, pair.before);
  const std::vector<std::string> news = argument_names(new_, pair.after);
  for (std::size_t index = 0; index < std::min(olds.size(), news.size()); ++index) {
    const auto moved = std::ranges::find(news, olds[index]);
    if (olds[index] == news[index] || moved == news.end()) continue;
    report(pair.place,
           {.what = concat("had ", olds[index], " as alternative ", index, " and now has it as ", moved - news.begin()),
            .before = old_.qualified_name(pair.before),
            .after = new_.qualified_name(pair.after),
            .cure = "add alternatives at the end",
            .origin = origin_of(pair.before, pair.after)});
    return true;
  }
  return false;
}

void LayoutComparison::compare_hash_caching(const Pair& pair) {
  const std::optional<bool> did_cache = caches_hashes(pair.before);
  const std::optional<bool> caches = caches_hashes(pair.after);
  if (did_cache != false || caches != true) return;
  const std::vector<std::string> olds = argument_names(old_, pair.before);
  const std::vector<std::string> news = argument_names(new_, pair.after);
  if (!olds.empty() && !news.empty() && olds.front() != news.front()) return;  // The new key is reported.
  report(pair.place, {.what = "now expects each node to hold its hash, which the old nodes lack",
                      .before = "nodes without hashes",
                      .after = "nodes with hashes",
                      .cure = "keep its hash function noexcept",
                      .origin = origin_of(pair.before, pair.after),
                      .is_consequence = true});
}

// An alignment moves an object within its node, though neither the object nor the container changes its size.
void LayoutComparison::compare_nodes(const Pair& pair, const StandardTemplate& kind) {
  const std::vector<TemplateArgument> olds = pair.before.template_arguments();
  const std::vector<TemplateArgument> news = pair.after.template_arguments();
  const std::vector<std::uint64_t> before = node_offsets(old_model_, pair.before, kind);
  const std::vector<std::uint64_t> after = node_offsets(new_model_, pair.after, kind);
  if (before.empty() || after.empty() || before == after) return;
  for (std::size_t index = 0; index < after.size(); ++index) {
    const TypeView type = news[index].type;
    const std::uint64_t old_alignment = old_model_.alignment_of(olds[index].type).value_or(0);
    const std::uint64_t alignment = new_model_.alignment_of(type).value_or(0);
    if (alignment == old_alignment) continue;
    report(pair.place,
           {.what = concat("holds ", new_.qualified_name(type), ", whose alignment changed from ", old_alignment,
                           " to ", alignment, ", which moves the contents of each node from offset ", before.back(),
                           " to ", after.back()),
            .before = concat(old_alignment),
            .after = concat(alignment),
            .cure = "keep its alignment until a restart",
            .origin = origin_of(olds[index].type, type),
            .is_consequence = true});
  }
}

// A template that has raw storage, and no member of its argument's type, is taken to keep such objects there.
// True if it has such an argument.
bool LayoutComparison::compare_stored_arguments(const Pair& pair) {
  if (!pair.after.own_name().ends_with('>') || !policy_.follows_pointers) return false;
  const std::vector<TemplateArgument> olds = pair.before.template_arguments();
  const std::vector<TemplateArgument> news = pair.after.template_arguments();
  if (olds.size() != news.size()) return false;
  const bool has_storage = new_model_.has_raw_storage(pair.after);
  if (!has_storage && !authors_.library_of(pair.after.entry).empty()) return false;
  const std::vector<Slot> slots = pair.after.slots();
  bool is_container = false;
  for (std::size_t index = 0; index < news.size(); ++index) {
    const TypeView argument = news[index].type;
    const bool has_bytes = argument.entry && argument.shape() != Shape::function && !is_empty_record(argument);
    if (news[index].is_value || !has_bytes) continue;
    if (std::ranges::any_of(slots, [&](const Slot& slot) { return shows_type(new_, slot.type, argument); })) continue;
    if (!has_storage) {
      using enum Lead::Kind;
      note_lead(pair.place, argument, has_pointer(new_model_, pair.after) ? pointer_template : number_template);
      continue;
    }
    is_container = true;
    Place place = below(pair.place, "[]");
    if (place.role == Role::storage) place.role = Role::kept;
    queue_.push_back({olds[index].type, argument, place, Holding::element});
  }
  return is_container;
}

// The new pointer is a void*. If the old one had a type, the objects are still of that.
void LayoutComparison::compare_erased(const Pair& pair, const TypeView& old_target) {
  if (pair.after.inner().entry && pair.after.shape() == Shape::pointer) return;  // It is a nullptr_t.
  if (old_target.shape() == Shape::record && pair.place.role == Role::kept) {
    const auto namesakes = new_.find(old_.qualified_name(old_target));
    if (namesakes.size() == 1 && !namesakes.begin()->second.empty()) {
      queue_.push_back({old_target, namesakes.begin()->second.front(), below(pair.place, "->"), Holding::element});
      return;
    }
  }
  report_untyped(pair.place);
}

// True if the user has said what is behind this member.
bool LayoutComparison::compare_named_targets(const Place& place) {
  if (place.role == Role::passed) return false;
  bool is_named = false;
  for (const std::string& each : request_.behind) {
    const std::size_t equals = each.find('=');
    if (!is_meant_by(place.field, each.substr(0, equals))) continue;
    is_named = true;
    unmet_members_.erase(each);
    const std::string type = each.substr(equals + 1);
    const auto olds = old_.find(type);
    const auto news = new_.find(type);
    if (olds.size() != 1 || news.size() != 1 || olds.begin()->second.empty() || news.begin()->second.empty()) {
      const bool is_ambiguous = olds.size() > 1 || news.size() > 1;
      review_.unchecked("behind/" + each, concat("--behind ", each, ": ",
                                                 is_ambiguous ? "several types are named " : "a build defines no type ",
                                                 type, is_ambiguous ? "; give its namespace too" : ""));
      continue;
    }
    Place target = below(place, "->");
    target.role = Role::kept;
    pair_definitions({.place = target, .holding = Holding::element}, olds.begin()->second, news.begin()->second);
  }
  return is_named;
}

}  // namespace swapgate::harness
