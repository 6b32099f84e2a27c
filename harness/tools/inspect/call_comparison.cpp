// Compares how two builds call a function: its parameters, its result, and its place in a vtable.
#include <algorithm>

#include "system/text.hpp"
#include "tools/inspect/layout_comparison.hpp"

namespace swapgate::harness {
namespace {

constexpr int base_depth_limit = 100;

std::string parameter_list(const std::vector<Parameter>& parameters) {
  std::string text;
  for (const Parameter& each : parameters) {
    if (!text.empty()) text += ", ";
    text += each.is_ellipsis ? "..." : each.type.spelling();
    if (!each.name.empty()) text += concat(" ", each.name);
  }
  return "(" + text + ")";
}

// The new function that stands for an old one: itself, a namesake with other parameters, or a new name in its entry.
const VirtualFunction* successor_of(const VirtualFunction& old, const std::vector<VirtualFunction>& olds,
                                    const std::vector<VirtualFunction>& news) {
  const VirtualFunction* best = nullptr;
  int best_likeness = 0;
  for (const VirtualFunction& each : news) {
    const bool is_same = each.symbol == old.symbol;
    if (each.is_destructor() != old.is_destructor()) continue;
    if (!is_same && each.vtable_index != old.vtable_index && each.declaration.name() != old.declaration.name())
      continue;
    if (!is_same && std::ranges::count(olds, each.symbol, &VirtualFunction::symbol) > 0) continue;
    const int likeness = (is_same ? 4 : 0) + (each.declaration.name() == old.declaration.name() ? 2 : 0) +
                         (each.vtable_index == old.vtable_index ? 1 : 0);
    if (likeness <= best_likeness) continue;
    best = &each;
    best_likeness = likeness;
  }
  return best;
}

// Also true if a base is only declared.
bool may_inherit(const ObjectModel& model, const TypeView& record, const VirtualFunction& function, int& bases_left) {
  for (const Slot& slot : record.slots()) {
    if (!slot.is_base) continue;
    const TypeView base = model.defined(slot.type);
    if (base.is_only_declared() || --bases_left < 0) return true;
    const auto is_namesake = [&](const VirtualFunction& each) {
      return function.is_destructor() ? each.is_destructor() : each.declaration.name() == function.declaration.name();
    };
    if (std::ranges::any_of(base.virtual_functions(), is_namesake)) return true;
    if (may_inherit(model, base, function, bases_left)) return true;
  }
  return false;
}

bool is_override(const ObjectModel& model, const TypeView& record, const VirtualFunction& function) {
  int bases_left = base_depth_limit;
  return may_inherit(model, record, function, bases_left);
}

}  // namespace

void LayoutComparison::compare_functions(const Pair& pair) {
  Place call = pair.place;
  call.role = Role::passed;
  if (!is_first_visit({pair.before, pair.after, call})) return;
  std::vector<Parameter> olds = pair.before.parameters();
  std::vector<Parameter> news = pair.after.parameters();
  // Below an export, `this` is the class that has led here.
  if (call.step != 0) {
    std::erase_if(olds, std::mem_fn(&Parameter::is_implicit));
    std::erase_if(news, std::mem_fn(&Parameter::is_implicit));
  }
  bool is_reordered = false;
  for (std::size_t index = 0; index < std::min(olds.size(), news.size()); ++index) {
    const std::string_view name = news[index].name;
    is_reordered |= !name.empty() && name != olds[index].name && std::ranges::count(olds, name, &Parameter::name) > 0;
  }
  if (is_reordered || !std::ranges::equal(olds, news, {}, &Parameter::is_ellipsis, &Parameter::is_ellipsis)) {
    const std::string before = parameter_list(olds);
    const std::string after = parameter_list(news);
    return report(call, {concat("took ", before, " and now takes ", after), before, after,
                         "keep the old parameters, and add a second function for the new ones"});
  }
  const Place result = below(call, "(result)");
  compare_passed(pair.before.inner(), pair.after.inner(), result, true);
  queue_.push_back({pair.before.inner(), pair.after.inner(), result, Holding::element});
  for (std::size_t index = 0; index < news.size(); ++index) {
    const std::string name = news[index].name.empty() ? concat("parameter ", index + 1) : std::string(news[index].name);
    const Place parameter = below(call, "(" + name + ")");
    compare_passed(olds[index].type, news[index].type, parameter, false);
    queue_.push_back({olds[index].type, news[index].type, parameter, Holding::element});
  }
}

void LayoutComparison::compare_passed(const TypeView& before, const TypeView& after, const Place& place,
                                      bool is_result) {
  if (!new_model_.may_be_passed_directly(after, is_result)) return;
  const auto goes_by_reference = [&](const ObjectModel& model, const TypeView& type) {
    return is_result ? model.is_returned_by_reference(type) : model.is_passed_by_reference(type);
  };
  const std::optional<bool> was_hidden = goes_by_reference(old_model_, before);
  const std::optional<bool> is_hidden = goes_by_reference(new_model_, after);
  if (!was_hidden || !is_hidden) return;
  if (*was_hidden == *is_hidden) {
    if (!*is_hidden) compare_registers(before, after, place);
    return;
  }
  const std::string type = new_.qualified_name(after);
  const char* old_way = *was_hidden ? "by a hidden pointer" : "by value";
  const char* new_way = *is_hidden ? "by a hidden pointer" : "by value";
  const bool is_microsofts = new_model_.defined(after).passing() == Passing::returned_by_reference ||
                             old_model_.defined(before).passing() == Passing::returned_by_reference;
  const char* reason = is_microsofts && is_result ? " a constructor, a destructor, a base or a private member"
                                                  : " a destructor or a copy constructor";
  report(place,
         {.what = concat("was passed ", old_way, " and is now passed ", new_way, ", since ", type,
                         *is_hidden ? " has gained" : " has lost", reason),
          .before = old_way,
          .after = new_way,
          .cure = is_microsofts && is_result
                      ? "keep it as it was, or return it through a pointer"
                      : "keep its destructor and its copy and move constructors as they were, in its members too",
          .origin = origin_of(before, after)});
}

// A small record may keep the offset of each member, and still go to other registers: a union of floats that gains an
// int does.
void LayoutComparison::compare_registers(const TypeView& before, const TypeView& after, const Place& place) {
  const bool has_record = before.shape() == Shape::record || after.shape() == Shape::record;
  if (!has_record || old_model_.size_of(before) != new_model_.size_of(after)) return;
  const auto olds = old_model_.integer_words_of(before);
  const auto news = new_model_.integer_words_of(after);
  if (!olds || !news || *olds == *news) return;
  report(place, {.what = concat("is now passed in other registers, since ", new_.qualified_name(after),
                                " has another mix of integers and floats"),
                 .before = olds->to_string(),
                 .after = news->to_string(),
                 .cure = "keep its members as they were, or pass a pointer to it",
                 .origin = origin_of(before, after),
                 .is_consequence = true});
}

LayoutComparison::Place LayoutComparison::place_of(const Pair& pair, const VirtualFunction& function,
                                                   std::string_view suffix) {
  Place place = below(pair.place, concat(".", function.declaration.name(), suffix));
  place.declaration = function.declaration;
  place.field = concat(new_.qualified_name(pair.after), "::", function.declaration.name());
  place.steps_from_field = 0;
  return place;
}

void LayoutComparison::compare_virtuals(const Pair& pair) {
  const std::vector<VirtualFunction> olds = pair.before.virtual_functions();
  const std::vector<VirtualFunction> news = pair.after.virtual_functions();
  if (olds.empty() || new_.is_standard(pair.after)) return;
  const std::string origin = origin_in(pair.after.entry, new_.qualified_name(pair.after));
  if (!olds.front().is_index_certain || (!news.empty() && !news.front().is_index_certain)) {
    const std::string name = new_.qualified_name(pair.after);
    review_.unchecked("type/" + name, concat("a PDB from Clang for MinGW does not show where the overloads in ", name,
                                             " are in its vtable; build with -gdwarf, or pass --opaque ", quote(name)));
  }
  std::set<const VirtualFunction*> successors;
  for (const VirtualFunction& old : olds) {
    const VirtualFunction* function = successor_of(old, olds, news);
    if (function == nullptr) {
      // New code does not call it on the state, but a host does on an interface.
      if (policy_.is_state || is_override(new_model_, pair.after, old)) continue;
      Place place = place_of(pair, old, "()");
      place.declaration = pair.after.entry;
      report(place, {concat("is gone from entry ", old.vtable_index, " of the vtable"), concat(old.vtable_index), "",
                     "keep the function until a restart", origin});
      continue;
    }
    successors.insert(function);
    if (old.is_destructor() && is_override(new_model_, pair.after, old)) continue;
    if (old.vtable_index != function->vtable_index) {
      report(
          place_of(pair, *function, "()"),
          {concat("moved from entry ", old.vtable_index, " of the vtable to ", function->vtable_index),
           concat(old.vtable_index), concat(function->vtable_index), "add virtual functions at the end", origin, true});
    }
    if (old.is_destructor()) continue;
    queue_.push_back({old.declaration.type(), function->declaration.type(), place_of(pair, *function, "")});
  }
  if (policy_.host.empty()) return;
  for (const VirtualFunction& function : news) {
    if (successors.contains(&function) || is_override(old_model_, pair.before, function)) continue;
    report(place_of(pair, function, "()"), {concat("is new, and the vtable in ", old_side(), " has no entry for it"),
                                            "", concat(function.vtable_index), "", origin});
  }
}

// A compiler may only declare an interface. The classes that implement it show its functions all the same.
void LayoutComparison::compare_implementations(const Pair& pair) {
  if (!policy_.follows_pointers) return;
  const auto new_classes = new_.derived_from(pair.after);
  for (const auto& [name, before] : old_.derived_from(pair.before)) {
    const auto after = new_classes.find(name);
    if (after == new_classes.end() || !bases_.insert(after->second.entry.key()).second) continue;
    compare_virtuals({before, after->second, pair.place});
  }
}

}  // namespace swapgate::harness
