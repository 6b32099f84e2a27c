// Puts what the layout comparison finds into words.
#include <algorithm>

#include "system/text.hpp"
#include "tools/inspect/layout_comparison.hpp"

namespace swapgate::harness {

using reports::Severity;

bool LayoutComparison::is_opaque(std::string_view name) const {
  if (opaque_.empty() || name.empty()) return false;
  const std::string full = "::" + normal_type_name(name);
  return std::ranges::any_of(opaque_,
                             [&](const std::string& each) { return full.ends_with("::" + normal_type_name(each)); });
}

LayoutComparison::Place LayoutComparison::below(const Place& place, std::string_view step) {
  if (step.empty()) return place;
  if (place.steps_from_field > 10'000) throw Unreadable("a type is made of itself, or is over 10,000 pointers deep");
  steps_.push_back({place.step, std::string(step)});
  return {steps_.size() - 1, place.declaration, place.field, place.steps_from_field + 1};
}

std::string LayoutComparison::path_of(const Place& place) const {
  constexpr int steps_shown = 24;
  std::string path;
  std::size_t step = place.step;
  for (int shown = 0; step != 0 && shown < steps_shown; ++shown) {
    path.insert(0, steps_[step].text);
    step = steps_[step].parent;
  }
  path = replace_all(replace_all(std::move(path), "->.", "->"), "->(", "(");
  while (path.ends_with("->")) path.resize(path.size() - 2);
  return concat(steps_.front().text, step != 0 ? " ... " : "", path);
}

void LayoutComparison::report(const Place& place, const Change& change, std::optional<Severity> severity) {
  severity = severity.value_or(policy_.severity);
  if (severity == policy_.severity) ++errors_;
  const std::string path = path_of(place);
  // Each unit's copy of a type has the same change.
  const bool is_member = contains(place.field, "::") && !path.ends_with(')');
  if (!said_.insert((is_member ? place.field : path) + change.what).second) return;
  const bool adds_type = !place.field.empty() && replace_all(place.field, "::", ".") != replace_all(path, "::", ".");
  review_.add(concat(policy_.family, "/", path),
              {.rule = std::string(policy_.rule),
               .severity = *severity,
               .message = concat(path, adds_type ? " (" + place.field + ") " : " ", change.what),
               .name = path,
               .before = change.before,
               .after = change.after,
               .source = place.declaration.declared_at(),
               .cure = change.cure});
}

void LayoutComparison::note(const Place& place, const std::string& what, const std::string& before,
                            const std::string& after) {
  report(place, {what, before, after, ""}, Severity::note);
}

void LayoutComparison::report_other_type(const Pair& pair) {
  std::string before = old_.qualified_name(pair.before);
  std::string after = new_.qualified_name(pair.after);
  if (before == after) {
    before += concat(" of ", pair.before.size().value_or(0), " bytes");
    after += concat(" of ", pair.after.size().value_or(0), " bytes");
  }
  report(pair.place, {concat("changed from ", before, " to ", after), before, after,
                      policy_.is_state ? "keep the old type, or convert the state" : "keep the old type"});
}

void LayoutComparison::warn_of_code(const Place& place, std::string_view what) {
  if (!policy_.is_state || !said_.insert(concat("code ", place.field, what)).second) return;
  const std::string path = path_of(place);
  review_.warn("state/" + path, {.rule = "code-pointer",
                                 .message = concat(path, " is ", what, ", and so may point into the old image"),
                                 .name = path,
                                 .source = place.declaration.declared_at(),
                                 .cure = "set it anew after each reload, or keep an id in its place"});
}

// A signature may well pass a handle that the module never looks into.
void LayoutComparison::report_undefined(const Pair& pair, const TypeIndex& index, const TypeView& type) {
  const std::string name = index.qualified_name(type);
  if (is_c_library_type(name) || (!policy_.is_state && pair.holding != Holding::member)) return;
  if (&index == &old_ && !policy_.is_state) return;
  std::string cure = index.debug().gap();
  if (cure.empty()) {
    cure = concat("build with -fstandalone-debug (Clang) or -femit-class-debug-always (GCC), or pass --opaque ",
                  quote(name), " if the module never looks inside it");
  }
  review_.unchecked("type/" + name, concat(path_of(pair.place), " leads to ", name, ", which the debug info of ",
                                           index.debug().path().native(), " only declares; ", cure));
}

}  // namespace swapgate::harness
