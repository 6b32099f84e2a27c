#include "tools/inspect/coverage.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "system/text.hpp"

namespace swapgate::harness {
namespace {

std::set<std::string> keys_of(const std::map<std::string, std::string>& map) {
  const auto keys = std::views::keys(map);
  return {keys.begin(), keys.end()};
}

bool sounds_like_state(const std::string& name) {
  const std::string lower = lower_case(name);
  return std::ranges::any_of(
      std::initializer_list<std::string_view>{"state", "world", "game", "context", "memory", "app"},
      [&](std::string_view word) { return contains(lower, word); });
}

// Also differs if a virtual function does.
std::string signature_with_vtable(const TypeView& type) {
  std::string text = layout_signature(type);
  if (type.shape() != Shape::record) return text;
  for (const VirtualFunction& each : type.virtual_functions()) {
    text += concat(" ", each.symbol, "@", each.vtable_index, " ", each.declaration.type().inner().spelling());
  }
  return text;
}

// A header has a tag or a link, by which code tells what is around it. A vector of floats has neither.
bool may_be_header(const TypeView& record) {
  return std::ranges::any_of(record.slots(), [](const Slot& slot) {
    return slot.type.shape() != Shape::number || slot.type.encoding() != Encoding::real;
  });
}

// Words the blind spots of one comparison.
class Coverage {
 public:
  Coverage(const ComparedBuilds& builds, Review& review)
      : builds_(builds),
        spots_(builds.comparison.blind_spots()),
        review_(review),
        owners_(builds.new_index, builds.authors),
        own_(owners_.own_definitions()) {
    for (const auto& [name, type] : own_) {
      if (!builds.comparison.has_reached(type) && is_misread(name, type)) changed_.insert(name);
    }
  }

  void report() {
    for (const std::string& each : builds_.comparison.unmet_members()) {
      review_.unchecked("behind/" + each, concat("--behind ", each, ": the state leads to no such member"));
    }
    // Nobody has asked for carried statics by name, so their blind spots count only once a type has changed.
    if (!builds_.request.states.empty() || (builds_.comparison.has_seen_state() && !changed_.empty())) {
      report_untyped();
      report_undefined_heirs();
      follow_leads();
    }
    if (builds_.request.states.empty()) {
      report_no_state();
    } else {
      report_rest_of_state();
    }
    if (spots_.handles_in_calls.empty()) return;
    review_.note("unseen", {.rule = "unseen-state",
                            .message = concat("calls pass ", some_of(keys_of(spots_.handles_in_calls)),
                                              ", which the debug info only declares; to compare it, build with "
                                              "-fstandalone-debug (Clang) or -femit-class-debug-always (GCC)")});
  }

 private:
  // Whether its own members have changed, and so that its old bytes would be misread.
  [[nodiscard]] bool is_misread(const std::string& name, const TypeView& type) const {
    const auto olds = builds_.old_index.named_types().find(name);
    if (olds == builds_.old_index.named_types().end() || builds_.comparison.is_opaque(name)) return false;
    const auto is_alike = [&](const TypeView& old) {
      return signature_with_vtable(old) == signature_with_vtable(type);
    };
    if (olds->second.front().is_only_declared() || std::ranges::any_of(olds->second, is_alike)) return false;
    Review trial("", {});
    LayoutComparison comparison(builds_.old_index, builds_.new_index, builds_.request, builds_.authors, trial);
    comparison.compare({.rule = "layout", .follows_pointers = false}, name, {olds->second.front()}, {type});
    comparison.finish();
    return trial.has_errors();
  }

  // The largest records that no other holds, those with telling names first.
  [[nodiscard]] std::vector<std::string> likely_states() const {
    constexpr std::size_t shown = 3;
    std::set<const void*> held;
    for (const auto& [name, type] : own_) {
      if (type.shape() != Shape::record) continue;
      for (const Slot& slot : type.slots()) {
        const TypeView element = element_of(slot.type);
        held.insert(builds_.new_index.identity_of(element));
        if (element.shape() != Shape::record) continue;
        for (const TemplateArgument& each : element.template_arguments()) {
          held.insert(builds_.new_index.identity_of(each.type));
        }
      }
    }
    std::vector<std::string> names;
    for (const auto& [name, type] : own_) {
      const bool is_root = !held.contains(builds_.new_index.identity_of(type));
      if (is_root && type.shape() == Shape::record && !is_empty_record(type)) names.push_back(name);
    }
    std::ranges::stable_sort(names, std::greater(), [&](const std::string& name) {
      return std::pair(sounds_like_state(name), own_.at(name).size());
    });
    names.resize(std::min(names.size(), shown));
    return names;
  }

  void report_no_state() {
    std::string text = concat("no --state is given, so only the exports",
                              builds_.comparison.has_seen_state() ? " and the carried statics" : "", " are compared");
    if (!changed_.empty()) text += concat(", which do not show that ", some_of(changed_), " changed");
    if (const std::vector<std::string> likely = likely_states(); !likely.empty()) {
      text += fmt::format("; the state may be {}", fmt::join(likely, " or "));
    }
    if (spots_.has_untyped_call && !changed_.empty()) {
      review_.unchecked("state", text + ". An export passes a void*, so give --state or --opaque for what changed");
    } else {
      review_.note("unseen", {.rule = "unseen-state", .message = text});
    }
  }

  void report_untyped() {
    const bool counts_bytes = spots_.untyped.empty() && !changed_.empty();
    const std::map<std::string, std::string>& members = counts_bytes ? spots_.raw : spots_.untyped;
    if (members.empty()) return;
    std::set<std::string> paths;
    for (const auto& [member, path] : members) paths.insert(path);
    const std::string& member = members.begin()->first;
    const std::string guess = changed_.empty() ? "TYPE" : *changed_.begin();
    review_.unchecked(
        "state/untyped",
        concat("the debug info has no type for what is behind ", some_of(paths), "; name it with --behind ",
               quote(member + "=" + guess), ", or pass --opaque ", quote(member),
               changed_.empty() ? "" : concat(". These changed, and may be there: ", some_of(changed_))));
  }

  // A pointer to a member may stand for the whole record: in C's way to derive from a struct, and in a list whose links
  // lie in its items.
  [[nodiscard]] const Lead* pointer_into(const TypeView& record) const {
    const TypeIndex& index = builds_.new_index;
    for (const Slot& slot : record.slots()) {
      const Lead* lead = lead_to(slot.type, Lead::Kind::pointer);
      if (lead == nullptr || (index.is_standard(slot.type) && !slot.type.own_name().ends_with("List.Node"))) continue;
      const bool is_link = std::ranges::any_of(slot.type.slots(), [&](const Slot& inner) {
        return inner.type.shape() == Shape::pointer &&
               index.identity_of(inner.type.inner()) == index.identity_of(slot.type);
      });
      if (is_link || (slot.bit_offset == 0 && may_be_header(slot.type))) return lead;
    }
    return nullptr;
  }

  // Reports the changed types that an object of this one has or leads to. They need no further word.
  void report_changes_in(const std::string& name, const TypeView& type, const Lead& lead) {
    if (changed_.empty() || builds_.comparison.has_reached(type) || builds_.comparison.is_opaque(name)) return;
    Review unheard("", {});
    LayoutComparison walk(builds_.new_index, builds_.new_index, builds_.request, builds_.authors, unheard);
    walk.compare({}, name, {type}, {type});
    std::set<std::string> found;
    for (const std::string& each : changed_) {
      if (walk.has_reached(own_.at(each))) found.insert(each);
    }
    if (found.empty()) return;
    const std::string text = concat(lead.path, " may lead to ", name, ", and ", some_of(found), " changed");
    const std::string cure =
        concat("if it does, pass --behind ", quote(lead.member + "=" + name), ", and otherwise --opaque ", quote(name));
    if (lead.kind == Lead::Kind::number_template) {
      review_.warn("unseen/" + name, {.rule = "unseen-state",
                                      .message = text,
                                      .name = name,
                                      .source = own_.at(*found.begin()).entry.declared_at(),
                                      .cure = cure,
                                      .cause = "unseen-behind-ids"});
    } else {
      review_.unchecked("state/behind/" + name, concat(text, "; ", cure));
    }
    for (const std::string& each : found) changed_.erase(each);
  }

  // By name, so that each run tells the same. The surer signs come first.
  void follow_leads() {
    if (changed_.empty()) return;
    for (const auto& [name, type] : own_) {
      const Lead* lead = lead_to(type, Lead::Kind::pointer_template);
      if (lead == nullptr && type.shape() == Shape::record) lead = pointer_into(type);
      if (lead != nullptr) report_changes_in(name, type, *lead);
    }
    for (const auto& [name, type] : own_) {
      if (const Lead* lead = lead_to(type, Lead::Kind::number_template)) report_changes_in(name, type, *lead);
    }
  }

  [[nodiscard]] const Lead* lead_to(const TypeView& type, Lead::Kind kind) const {
    const auto lead = spots_.leads.find({builds_.new_index.identity_of(type), kind});
    return lead != spots_.leads.end() ? &lead->second : nullptr;
  }

  // A library's template can only derive from a class of the user's if it is given that.
  [[nodiscard]] bool may_be_heir(const std::string& name) const {
    if (owners_.library_named(name).empty()) return true;
    return std::ranges::any_of(split(name, "<>,"),
                               [&](const std::string& each) { return spots_.polymorphic.contains(each); });
  }

  // A declaration does not show its bases, so any may be a class of the objects that the state points to.
  void report_undefined_heirs() {
    if (spots_.polymorphic.empty()) return;
    std::set<std::string> names = owners_.own_declarations();
    std::erase_if(names, [&](const std::string& name) {
      const TypeView& type = builds_.new_index.named_types().at(name).front();
      return builds_.comparison.is_opaque(name) || builds_.comparison.has_reached(type) || !may_be_heir(name);
    });
    if (names.empty()) return;
    const auto& [base, path] = *spots_.polymorphic.begin();
    review_.unchecked(
        "state/derived",
        concat(path, " may point to a class that derives from ", base, ", and the debug info only declares ",
               some_of(names), "; build with -fstandalone-debug (Clang) or -femit-class-debug-always (GCC), ",
               "or pass --opaque NAME for each that is no such class"));
  }

  // A library's void* may lead to the user's types, as user data does.
  void report_rest_of_state() {
    review_.checked({"unseen-state"});
    std::string text;
    if (!spots_.in_libraries.empty()) {
      text = concat("what is behind the void* and handles of ", some_of(keys_of(spots_.in_libraries)),
                    " is not compared, as at ", spots_.in_libraries.begin()->second);
    }
    if (changed_.empty() || !spots_.untyped.empty() || !spots_.raw.empty()) {
      if (!text.empty()) review_.note("unseen", {.rule = "unseen-state", .message = text});
      return;
    }
    const bool may_be_hidden = !text.empty();
    review_.add("unseen", {.rule = "unseen-state",
                           .severity = may_be_hidden ? reports::Severity::warning : reports::Severity::note,
                           .message = concat(some_of(changed_), " changed too, but no type of the state leads there",
                                             may_be_hidden ? ", and " : "", text),
                           .source = own_.at(*changed_.begin()).entry.declared_at(),
                           .cure = "give --state for each whose bytes outlive a reload, and --opaque for the others"});
  }

  const ComparedBuilds& builds_;
  const BlindSpots& spots_;
  Review& review_;
  TypeOwners owners_;
  std::map<std::string, TypeView> own_;
  std::set<std::string> changed_;  // The user's types that changed where the comparison did not come.
};

}  // namespace

void report_coverage(const ComparedBuilds& builds, Review& review) { Coverage(builds, review).report(); }

}  // namespace swapgate::harness
