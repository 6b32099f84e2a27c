// Puts what the layout comparison finds into words.
#include <algorithm>
#include <cctype>

#include "system/text.hpp"
#include "tools/inspect/layout_comparison.hpp"

namespace swapgate::harness {
namespace {

std::string without_any_arguments(std::string_view text) {
  std::string plain;
  int depth = 0;
  for (const char letter : text) {
    if (letter == '<') ++depth;
    if (depth == 0) plain += letter;
    if (letter == '>' && depth > 0) --depth;
  }
  return plain;
}

// A path through a library's templates can fill a screen.
std::string shortened(const std::string& text) {
  constexpr std::size_t limit = 100;
  constexpr std::size_t end_shown = 45;
  if (text.size() <= limit) return text;
  std::string plain = without_any_arguments(text);
  if (plain.size() <= limit) return plain;
  return concat(plain.substr(0, end_shown), " ... ", plain.substr(plain.size() - end_shown));
}

// As "Track::file_path" and "Item::m_names" do.
bool sounds_like_text(const std::string& member) {
  std::string name = lower_case(member);
  while (name.ends_with('_') || name.ends_with('s')) name.pop_back();
  return std::ranges::any_of(split("name path url text title label description string _str"),
                             [&](const std::string& word) { return name.ends_with(word); }) &&
         !name.ends_with("context");
}

// As a baseline can hold it: one word.
std::string cause_named(const std::string& origin) {
  constexpr std::size_t limit = 60;
  std::string word;
  for (const char letter : lower_case(origin)) {
    if (std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_') {
      word += letter;
    } else if (!word.empty() && !word.ends_with('-')) {
      word += '-';
    }
  }
  if (word.ends_with('-')) word.pop_back();
  if (word.size() > limit) word = word.substr(0, limit) + digest_of(word).substr(0, 6);
  return word;
}

}  // namespace

using reports::Severity;

bool is_meant_by(std::string_view name, std::string_view typed) {
  const std::string wanted = "::" + replace_all(normal_type_name(typed), ".", "::");
  const std::string full = "::" + replace_all(normal_type_name(name), ".", "::");
  // A template's member may be named without the arguments.
  return full.ends_with(wanted) || (!full.ends_with('>') && without_any_arguments(full).ends_with(wanted));
}

bool LayoutComparison::is_opaque(std::string_view name) const {
  if (name.empty()) return false;
  return std::ranges::any_of(request_.opaque, [&](const std::string& each) { return is_meant_by(name, each); });
}

// The name of a type or an export does not also mean each member that is called the same.
bool LayoutComparison::is_opaque_member(const Place& place) const {
  return std::ranges::any_of(request_.opaque, [&](const std::string& each) {
    return each.find_first_of(":.") != std::string::npos && is_meant_by(place.field, each);
  });
}

LayoutComparison::Place LayoutComparison::below(const Place& place, std::string_view step) {
  if (step.empty()) return place;
  if (place.steps_from_field > 10'000) throw Unreadable("a type is made of itself, or is over 10,000 pointers deep");
  steps_.push_back({place.step, std::string(step), place.declaration});
  Place next = place;
  next.step = steps_.size() - 1;
  ++next.steps_from_field;
  return next;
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

// A long one keeps its first member and its end, as in "World.registry ... position.x".
std::string LayoutComparison::short_path_of(const Place& place) const {
  constexpr std::size_t limit = 70;
  constexpr std::size_t longest_end = 30;
  std::string path = path_of(place);
  if (path.size() > limit) path = without_any_arguments(path);
  if (path.size() <= limit) return path;
  const std::size_t root = without_any_arguments(steps_.front().text).size();
  const std::size_t first_member = std::min(path.find(" ... "), path.find_first_of(".-[(", root + 2));
  std::size_t end = path.rfind('>');
  if (end == std::string::npos || path.size() - end > longest_end) end = path.find('.', path.size() - longest_end);
  if (end == std::string::npos || first_member >= end) return shortened(path);
  return concat(path.substr(0, first_member), " ... ", path.substr(end + 1));
}

// As in "World.first->aggro (Enemy::aggro)".
std::string LayoutComparison::subject_of(const Place& place) const {
  const std::string path = path_of(place);
  const bool adds_type = !place.field.empty() && replace_all(place.field, "::", ".") != replace_all(path, "::", ".");
  return short_path_of(place) + (adds_type ? " (" + shortened(place.field) + ")" : "");
}

// The last declaration on the way here that the user can edit.
reports::SourceLine LayoutComparison::own_line_of(const Place& place) const {
  reports::SourceLine line = place.declaration.declared_at();
  for (std::size_t step = place.step; !authors_.library_of(line.file).empty(); step = steps_[step].parent) {
    if (step == 0) return place.declaration.declared_at();
    line = steps_[step].declaration.declared_at();
  }
  return line;
}

// Differs for any other change, and for the same change between other layouts of its record.
std::string LayoutComparison::fingerprint_of(const Place& place, const Change& change) const {
  std::string text = concat(path_of(place), " ", place.field, " ", change.before, " ", change.after);
  if (place.holder) {
    const auto& [before, after] = holders_[*place.holder];
    text += concat("\n", layout_signature(before), "\n", layout_signature(after));
  }
  return digest_of(normal_type_name(text)).substr(0, 10);
}

void LayoutComparison::report(const Place& place, const Change& change, std::optional<Severity> severity) {
  severity = severity.value_or(policy_.severity);
  if (severity == policy_.severity) ++errors_;
  const std::string path = path_of(place);
  // Each unit's copy of a type has the same change.
  const bool is_member = contains(place.field, "::") && !path.ends_with(')');
  if (!said_.insert((is_member ? place.field : path) + change.what).second) return;
  reports::Finding finding{.rule = std::string(policy_.rule),
                           .severity = *severity,
                           .message = concat(subject_of(place), " ", change.what),
                           .name = short_path_of(place),
                           .before = change.before,
                           .after = change.after,
                           .source = own_line_of(place),
                           .cure = change.cure,
                           .library = authors_.library_of(place.declaration),
                           .harm = reports::Harm::wrong_result};
  std::string origin =
      change.origin.empty() ? origin_in(place.declaration, is_member ? place.field : path) : change.origin;
  if (place.retyping && *severity != Severity::note) {
    const Retyping& retyping = retypings_[*place.retyping];
    origin = retyping.origin;
    finding.message =
        concat(subject_of(retyping.place), " ", retyping.what, ", so ", short_path_of(place), " ", change.what);
    finding.source = own_line_of(retyping.place);
    finding.name = short_path_of(retyping.place);
    finding.library = authors_.library_of(retyping.place.declaration);
    finding.cure = "keep the old type, or convert the state";
  }
  if (*severity == Severity::note) {
    if (!policy_.host.empty()) return;
    finding.cause = "harmless-changes";
  } else {
    finding.cause = (policy_.host.empty() ? "changed-" : "differs-") + cause_named(origin);
    if (policy_.family == "export" && policy_.severity == Severity::warning) finding.cause = internal_exports_cause;
    finding.symptom = fingerprint_of(place, change);
  }
  if (!policy_.host.empty()) {
    finding.message = concat("compared with ", policy_.host, ", ", finding.message);
    finding.cure = "build both from the same headers, with the same macros and options";
  }
  const int remoteness = (change.is_consequence ? 2 : 0) - (place.retyping ? 1 : 0);
  found_.push_back({concat(policy_.family, "/", path), std::move(finding), remoteness});
}

void LayoutComparison::finish() {
  std::ranges::stable_sort(found_, {}, [](const Found& each) {
    return std::pair(each.finding.severity != Severity::error, each.remoteness);
  });
  for (Found& each : std::exchange(found_, {})) review_.add(each.id, std::move(each.finding));
}

void LayoutComparison::note(const Place& place, const std::string& what, const std::string& before,
                            const std::string& after) {
  report(place, {what, before, after, ""}, Severity::note);
}

void LayoutComparison::report_other_type(const Pair& pair) {
  std::string before = old_.qualified_name(pair.before);
  std::string after = new_.qualified_name(pair.after);
  const bool has_same_name = before == after;
  if (has_same_name) {
    before += concat(" of ", pair.before.size().value_or(0), " bytes");
    after += concat(" of ", pair.after.size().value_or(0), " bytes");
  }
  report(pair.place, {.what = concat("changed from ", shortened(before), " to ", shortened(after)),
                      .before = before,
                      .after = after,
                      .cure = policy_.is_state ? "keep the old type, or convert the state" : "keep the old type",
                      .origin = origin_of(pair.before, pair.after),
                      .is_consequence = has_same_name});
}

void LayoutComparison::warn_of_code(const Place& place, std::string_view what) {
  if (place.role == Role::passed || !said_.insert(concat("code ", place.field, what)).second) return;
  const std::string path = path_of(place);
  const std::string& library = authors_.library_of(place.declaration);
  reports::Finding finding{
      .rule = "code-pointer",
      .severity = Severity::warning,
      .message =
          concat(short_path_of(place), " is ", shortened(std::string(what)), ", and so may point into the old image"),
      .name = library.empty() ? short_path_of(place) : shortened(path),
      .source = own_line_of(place),
      .cure = library.empty() ? "set it anew after each reload, or keep an id in its place"
                              : concat("make such objects anew after each reload, or keep the code of ", library,
                                       " out of the module"),
      .library = library,
      .cause = "code-pointers",
      .harm = reports::Harm::death};
  found_.push_back({"state/" + path, std::move(finding), library.empty() ? 0 : 2});
}

// A library's own are mostly its version and the like, which the user cannot mend.
void LayoutComparison::warn_of_literal(const Place& place, std::string_view what) {
  if (place.role == Role::passed || is_opaque_member(place) || !authors_.library_of(place.declaration).empty()) return;
  if (!said_.insert(concat("literal ", place.field)).second) return;
  reports::Finding finding{
      .rule = "literal-pointer",
      .severity = Severity::warning,
      .message = concat(short_path_of(place), " is ", what, ", and so may point to a literal in the old image"),
      .name = short_path_of(place),
      .source = own_line_of(place),
      .cure =
          concat("copy the text into the state, or pass --opaque ", quote(place.field), " if it is never a literal"),
      .cause = "code-pointers",
      .harm = reports::Harm::death};
  found_.push_back({"state/" + path_of(place), std::move(finding), 1});
}

// The types of the C and C++ libraries that are known to hold an address in an image, whatever their members say.
void LayoutComparison::warn_of_addresses_in(const Pair& pair) {
  const std::string_view name = without_arguments(pair.after.own_name());
  if (is_among(name, "__jmp_buf_tag ucontext_t")) warn_of_code(pair.place, "a saved place in the code");
  if (!new_.is_standard(pair.after)) return;
  if (standard_template(name).holds_code || name == "type_info") warn_of_code(pair.place, concat("a std::", name));
  if (name == "basic_string_view") warn_of_literal(pair.place, "a std::string_view");
  if (name == "source_location") warn_of_literal(pair.place, "a std::source_location");
}

// A signature may well pass a handle that the module never looks into, and a library's handles are its own business.
void LayoutComparison::report_undefined(const Pair& pair, const TypeIndex& index, const TypeView& type) {
  const std::string name = index.qualified_name(type);
  if (is_c_library_type(name) || !policy_.host.empty() || !index.debug().gap().empty()) return;
  const bool is_passed = pair.place.role == Role::passed;
  const std::string library = owners_.library_of(pair.after);
  if (!library.empty()) {
    if (!is_passed) add_library_spot(library, pair.place);
    return;
  }
  if (is_passed && (pair.holding != Holding::member || &index == &old_)) {
    const bool is_own_call = authors_.library_of(pair.place.declaration).empty();
    if (policy_.follows_pointers && is_own_call) blind_spots_.handles_in_calls.emplace(name, path_of(pair.place));
    return;
  }
  if (type.entry.is_zig()) {
    const char* why = type.size() > 0 ? ", a packed struct, whose fields Zig's LLVM back end leaves out of the debug "
                                        "info; build with -fno-llvm, or pass --opaque "
                                      : ", which is opaque; name what it is with --behind, or pass --opaque ";
    return review_.unchecked("type/" + name, concat(short_path_of(pair.place), " leads to ", name, why, quote(name)));
  }
  review_.unchecked("type/" + name,
                    concat(short_path_of(pair.place), " leads to ", shortened(name), ", which the debug info of ",
                           index.debug().path().filename().native(), " only declares; build with -fstandalone-debug ",
                           "(Clang) or -femit-class-debug-always (GCC), or pass --opaque ", quote(name),
                           " if the module never looks inside it"));
}

void LayoutComparison::report_untyped(const Place& place) {
  if (place.role == Role::passed) blind_spots_.has_untyped_call = true;
  if (place.role != Role::kept || is_opaque_member(place)) return;
  const std::string& library = authors_.library_of(place.declaration);
  if (library.empty()) {
    blind_spots_.untyped.emplace(place.field, short_path_of(place));
  } else {
    add_library_spot(library, place);
  }
}

void LayoutComparison::add_library_spot(const std::string& library, const Place& place) {
  if (library != standard_library) blind_spots_.in_libraries.emplace(library, short_path_of(place));
}

// Most bytes are just that, so this only counts if a type has changed that nothing else leads to.
void LayoutComparison::note_raw_storage(const Place& place) {
  if (place.role != Role::kept || is_opaque_member(place) || sounds_like_text(place.field)) return;
  if (authors_.library_of(place.declaration).empty()) blind_spots_.raw.emplace(place.field, short_path_of(place));
}

void LayoutComparison::note_lead(const Place& place, const TypeView& type, Lead::Kind kind) {
  if (place.role != Role::kept || is_opaque_member(place) || new_.identity_of(type) == nullptr) return;
  const std::pair key(new_.identity_of(type), kind);
  if (blind_spots_.leads.contains(key)) return;
  blind_spots_.leads[key] = {.kind = kind, .member = place.field, .path = short_path_of(place)};
}

}  // namespace swapgate::harness
