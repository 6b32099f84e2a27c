#include "tools/inspect/carried_statics.hpp"

#include <algorithm>
#include <ranges>

#include "system/text.hpp"
#include "tools/inspect/first_values.hpp"
#include "tools/inspect/object_model.hpp"

namespace swapgate::harness {
namespace {

constexpr std::string_view stored_otherwise =
    "is stored in another way, since the optimiser keeps only what the code uses of it";

// One build's side of a carried section. Its range is empty if that build lacks the section.
struct CarriedSection {
  CarriedSection(const Inspected& build, const os::AddressRange& range) : statics(statics_in(build, range)) {
    // On Windows the size is taken from the file, where linkers round it up.
    const std::uint64_t unit = build.file.facts().format == ImageFormat::pe ? 512 : 1;
    size = (range.end - range.begin + unit - 1) / unit * unit;
  }

  // The last one that has any of those bytes.
  [[nodiscard]] const PlacedStatic* under(const PlacedStatic& other) const {
    const auto after = std::ranges::lower_bound(statics, other.offset + other.size, {}, &PlacedStatic::offset);
    if (after == statics.begin()) return nullptr;
    const PlacedStatic& last = *std::prev(after);
    return last.offset + last.size > other.offset ? &last : nullptr;
  }

  std::uint64_t size = 0;
  std::vector<PlacedStatic> statics;
};

// Only namesakes are known by their file and their order in it, so that any other may move to another file.
std::map<const PlacedStatic*, std::string> identities_in(const CarriedSection& old, const CarriedSection& next) {
  std::set<std::string> repeated;
  for (const CarriedSection* build : {&old, &next}) {
    std::set<std::string_view> seen;
    for (const PlacedStatic& each : build->statics) {
      if (!seen.insert(each.name).second) repeated.insert(each.name);
    }
  }
  std::map<const PlacedStatic*, std::string> identities;
  for (const CarriedSection* build : {&old, &next}) {
    std::map<std::string, int> counts;
    for (const PlacedStatic& each : build->statics) {
      std::string& identity = identities[&each] = each.name;
      if (!repeated.contains(each.name)) continue;
      identity += concat(" ", Path(each.declaration.declared_at().file).filename().native());
      identity += concat(" ", ++counts[identity]);
    }
  }
  return identities;
}

// Compares the places of the statics in two builds.
class PlaceCheck {
 public:
  PlaceCheck(const Inspected& old, const Inspected& module, const InspectionRequest& request, const Authorship& authors,
             Review& review)
      : old_build_(old),
        module_(module),
        request_(request),
        authors_(authors),
        review_(review),
        old_first_values_(old),
        first_values_(module),
        guards_(guards_in(module.debug)) {}

  std::vector<CarriedStatic> check() {
    CarriedRanges olds = carried_ranges(old_build_.file, request_);
    CarriedRanges news = carried_ranges(module_.file, request_);
    for (const auto& [section, range] : olds) news.try_emplace(section);
    // .state comes first, since the guards of its variables are in .bss.
    for (const auto& [section, range] : std::views::reverse(news)) {
      section_ = section;
      check_section({old_build_, olds[section]}, {module_, range});
    }
    // The user's own come first, and so stand for the cause.
    std::ranges::stable_partition(found_, [](const reports::Finding& each) { return each.library.empty(); });
    for (const reports::Finding& each : found_) review_.error("static/" + each.name, each);
    if (!undescribed_.empty()) {
      review_.unchecked("static/undescribed", concat("the debug info has no types for ", some_of(undescribed_), " in ",
                                                     marked_section, "; compile each with -g, or pass --opaque NAME"));
    }
    return std::move(pairs_);
  }

 private:
  void check_section(const CarriedSection& old, const CarriedSection& next) {
    has_pieces_ = std::ranges::any_of(old.statics, &PlacedStatic::is_piece) ||
                  std::ranges::any_of(next.statics, &PlacedStatic::is_piece);
    const auto identities = identities_in(old, next);
    std::map<std::string_view, const PlacedStatic*> olds;
    std::set<std::string_view> kept;
    std::set<std::pair<std::string_view, bool>> old_forms;
    for (const PlacedStatic& each : old.statics) {
      olds[identities.at(&each)] = &each;
      if (!each.is_guard) old_forms.emplace(each.whole, each.is_piece);
    }
    for (const PlacedStatic& each : next.statics) kept.insert(identities.at(&each));
    for (const bool takes_guards : {false, true}) {
      for (const PlacedStatic& now : next.statics) {
        if (now.is_guard != takes_guards || is_left_out(now, request_)) continue;
        const PlacedStatic* other = old.under(now);
        if (const auto same = olds.find(identities.at(&now)); same != olds.end()) {
          check_kept(*same->second, now, other);
        } else if (!now.is_guard && old_forms.contains({now.whole, !now.is_piece})) {
          report(now, stored_otherwise);
        } else if (other != nullptr && !kept.contains(identities.at(other)) && may_be_renamed(*other, now)) {
          note_renamed(*other, now);
          check_kept(*other, now, other);
        } else if (other != nullptr) {
          report(now, concat("is new in ", section_, ", where the old build had ", other->name));
        } else if (!first_values_.are_zeros(*now.symbol)) {
          report(now, concat("is new in ", section_, ", and its first value is overwritten with zeros"));
        }
      }
    }
    // cr.h does not mind the size of a .bss that is only the linker's padding.
    if (next.size < old.size && !old.statics.empty()) {
      report({.name = "the size of " + section_},
             concat("shrank from ", old.size, " to ", next.size, " bytes, so the old ones do not fit"));
    }
  }

  // A guard is renamed only with its variable.
  [[nodiscard]] bool may_be_renamed(const PlacedStatic& before, const PlacedStatic& now) {
    if (before.offset != now.offset || before.name == now.name || before.is_guard != now.is_guard) return false;
    if (!now.is_guard) return start_alike(before, now);
    const auto old_name = old_names_.find(now.whole);
    return old_name != old_names_.end() && old_name->second == before.whole;
  }

  // Only numbers are compared exactly, since the addresses in anything else change from build to build.
  [[nodiscard]] bool start_alike(const PlacedStatic& before, const PlacedStatic& now) {
    if (old_first_values_.are_zeros(*before.symbol) != first_values_.are_zeros(*now.symbol)) return false;
    return element_of(now.type).shape() != Shape::number || before.size != now.size ||
           old_first_values_.bytes_of(*before.symbol) == first_values_.bytes_of(*now.symbol);
  }

  void note_renamed(const PlacedStatic& before, const PlacedStatic& now) {
    if (now.is_guard) return;
    old_names_[now.whole] = before.whole;
    review_.note("static/" + now.name,
                 {.rule = "layout",
                  .message = concat(now.name, " has the bytes of ", before.name, ", and is taken to be that renamed"),
                  .name = now.name,
                  .source = now.declaration.declared_at(),
                  .cause = "harmless-changes"});
  }

  void check_kept(const PlacedStatic& before, const PlacedStatic& now, const PlacedStatic* last_under) {
    if (before.offset != now.offset) {
      report(now, concat("moved from offset ", before.offset, " to offset ", now.offset, " in the copy of ", section_));
    }
    // A narrowed variable is a flag that says whether it has left its first value, as a bool that starts as false is.
    const bool are_flags = section_ == zeroed_section && now.type.encoding() == Encoding::truth;
    if (before.is_piece != now.is_piece && before.name == now.name && !are_flags) {
      report(now, stored_otherwise);
    } else if (before.type.entry && now.type.entry) {
      const bool has_room = now.size > before.size && last_under == &before && !guards_.contains(now.symbol->name) &&
                            first_values_.are_zeros(*now.symbol, before.size);
      pairs_.push_back({.before = before, .after = now, .has_room = has_room});
    } else if (before.size != now.size) {
      report(now, concat("changed from ", before.size, " to ", now.size, " bytes in ", section_));
    } else if (section_ == marked_section && !(before.declaration && now.declaration)) {
      undescribed_.insert(now.name);
    }
  }

  [[nodiscard]] std::string cure() const {
    const std::uint64_t old_gap = gap_before_zeros(old_build_.file);
    const std::uint64_t new_gap = gap_before_zeros(module_.file);
    if (section_ == zeroed_section && old_gap != new_gap) {
      return concat("cr.h overlooks the linker's gap before .bss, which went from ", old_gap, " to ", new_gap,
                    " bytes; mark what must last CR_STATE, and pass --opaque NAME for what need not");
    }
    if (has_pieces_)
      return "the optimiser has taken statics apart or narrowed them; keep each whole with __attribute__((used))";
    return concat("cr.h copies ", section_, " as it is, so keep each offset, as in one struct that grows at its end");
  }

  void report(const PlacedStatic& variable, std::string_view what) {
    reports::Finding finding{.rule = "layout",
                             .message = concat(variable.name, " ", what),
                             .name = variable.name,
                             .cure = cure(),
                             .library = authors_.library_of(variable.declaration),
                             .cause = "changed-section-" + section_.substr(1),
                             .harm = reports::Harm::wrong_result};
    if (finding.library.empty()) finding.source = variable.declaration.declared_at();
    finding.symptom = digest_of(finding.message).substr(0, 10);
    found_.push_back(std::move(finding));
  }

  const Inspected& old_build_;
  const Inspected& module_;
  const InspectionRequest& request_;
  const Authorship& authors_;
  Review& review_;
  FirstValues old_first_values_;
  FirstValues first_values_;
  Guards guards_;
  std::string section_;                           // The one that is being checked.
  bool has_pieces_ = false;                       // In that one.
  std::map<std::string, std::string> old_names_;  // Of the renamed ones.
  std::set<std::string> undescribed_;
  std::vector<CarriedStatic> pairs_;
  std::vector<reports::Finding> found_;
};

}  // namespace

std::vector<CarriedStatic> place_carried_statics(const Inspected& old, const Inspected& module,
                                                 const InspectionRequest& request, const Authorship& authors,
                                                 Review& review) {
  return PlaceCheck(old, module, request, authors, review).check();
}

}  // namespace swapgate::harness
