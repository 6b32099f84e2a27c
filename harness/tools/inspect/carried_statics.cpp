#include "tools/inspect/carried_statics.hpp"

#include <algorithm>

#include "system/text.hpp"
#include "tools/inspect/hazards.hpp"
#include "tools/inspect/layout_comparison.hpp"

namespace swapgate::harness {
namespace {

constexpr std::string_view marked_section = ".state";

struct PlacedStatic {
  std::string name;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  bool starts_as_zeros = false;
  Entry declaration;
  std::string identity;  // The name, with what tells it from its namesakes.
};

bool starts_as_zeros(const LibraryFile& file, const DefinedSymbol& variable) {
  return std::ranges::none_of(file.facts().sections, [&](const Section& section) {
    const std::uint64_t offset = variable.address - section.range.begin;
    return section.range.contains(variable.address) && offset < section.file_size &&
           file.bytes_of(section).substr(offset, variable.size).find_first_not_of('\0') != std::string_view::npos;
  });
}

// One build's side of a carried section. Its range is empty if that build lacks the section.
struct CarriedSection {
  CarriedSection(const Inspected& build, const os::AddressRange& range) {
    // On Windows the size is taken from the file, where linkers round it up.
    const std::uint64_t unit = build.file.facts().format == ImageFormat::pe ? 512 : 1;
    size = (range.end - range.begin + unit - 1) / unit * unit;
    for (const DefinedSymbol& each : build.debug.symbols()) {
      if (!range.contains(each.address) || !is_own_static(build, each)) continue;
      const std::string name = replace_all(variable_name(each), ".lto_priv", "");
      statics.push_back({.name = name,
                         .offset = each.address - range.begin,
                         .size = each.size,
                         .starts_as_zeros = starts_as_zeros(build.file, each),
                         .declaration = build.debug.declaration_of(each),
                         .identity = name});
    }
  }

  // The last one that has any of those bytes.
  [[nodiscard]] const PlacedStatic* under(const PlacedStatic& other) const {
    const auto after = std::ranges::lower_bound(statics, other.offset + other.size, {}, &PlacedStatic::offset);
    if (after == statics.begin()) return nullptr;
    const PlacedStatic& last = *std::prev(after);
    return last.offset + last.size > other.offset ? &last : nullptr;
  }

  std::uint64_t size = 0;
  std::vector<PlacedStatic> statics;  // By offset.
};

// Only namesakes are known by their file and their order in it, so that any other may move to another file.
void tell_namesakes_apart(CarriedSection& old, CarriedSection& next) {
  std::set<std::string> repeated;
  for (const CarriedSection* build : {&old, &next}) {
    std::set<std::string_view> seen;
    for (const PlacedStatic& each : build->statics) {
      if (!seen.insert(each.name).second) repeated.insert(each.name);
    }
  }
  for (CarriedSection* build : {&old, &next}) {
    std::map<std::string, int> counts;
    for (PlacedStatic& each : build->statics) {
      if (!repeated.contains(each.name)) continue;
      each.identity += concat(" ", Path(each.declaration.declared_at().file).filename().native());
      each.identity += concat(" ", ++counts[each.identity]);
    }
  }
}

// Compares the places of the statics in one section of two builds.
class PlaceCheck {
 public:
  PlaceCheck(std::string section, CarriedSection old, CarriedSection next, const InspectionRequest& request,
             const Authorship& authors, Review& review)
      : section_(std::move(section)),
        old_(std::move(old)),
        next_(std::move(next)),
        request_(request),
        authors_(authors),
        review_(review) {
    tell_namesakes_apart(old_, next_);
    for (const PlacedStatic& each : old_.statics) olds_[each.identity] = &each;
    for (const PlacedStatic& each : next_.statics) new_identities_.insert(each.identity);
  }

  void check(std::vector<CarriedStatic>& pairs) {
    std::set<std::string> undescribed;
    for (const PlacedStatic& now : next_.statics) {
      if (is_left_out(now)) continue;
      const PlacedStatic* before = predecessor_of(now);
      if (before == nullptr) {
        check_new(now);
        continue;
      }
      if (before->offset != now.offset) {
        report(now,
               concat("moved from offset ", before->offset, " to offset ", now.offset, " in the copy of ", section_));
      }
      if (before->declaration && now.declaration) {
        pairs.push_back({now.name, before->declaration, now.declaration});
      } else if (before->size != now.size) {
        report(now, concat("changed from ", before->size, " to ", now.size, " bytes in ", section_));
      } else if (section_ == marked_section) {
        undescribed.insert(now.name);
      }
    }
    // cr.h does not mind the size of a .bss that is only the linker's padding.
    if (next_.size < old_.size && !old_.statics.empty()) report_shrunk();
    // The user's own come first, and so stand for the cause.
    std::ranges::stable_partition(found_, [](const reports::Finding& each) { return each.library.empty(); });
    for (const reports::Finding& each : found_) review_.error("static/" + each.name, each);
    if (undescribed.empty()) return;
    review_.unchecked("static/undescribed", concat("the debug info has no types for ", some_of(undescribed), " in ",
                                                   section_, "; compile each with -g, or pass --opaque NAME"));
  }

 private:
  [[nodiscard]] bool is_left_out(const PlacedStatic& variable) const {
    return std::ranges::any_of(request_.opaque,
                               [&](const std::string& each) { return is_meant_by(variable.name, each); });
  }

  // One that is gone from the very place has been renamed.
  [[nodiscard]] const PlacedStatic* predecessor_of(const PlacedStatic& now) const {
    if (const auto same = olds_.find(now.identity); same != olds_.end()) return same->second;
    const PlacedStatic* other = old_.under(now);
    const bool is_renamed = other != nullptr && other->offset == now.offset && other->name != now.name &&
                            !new_identities_.contains(other->identity);
    return is_renamed ? other : nullptr;
  }

  void check_new(const PlacedStatic& now) {
    if (const PlacedStatic* other = old_.under(now)) {
      report(now, concat("is new in ", section_, ", where the old build had ", other->name));
    } else if (!now.starts_as_zeros) {
      report(now, concat("is new in ", section_, ", and its first value is overwritten with zeros"));
    }
  }

  void report_shrunk() {
    report({.name = section_},
           concat("shrank from ", old_.size, " to ", next_.size, " bytes, so the old ones do not fit"));
  }

  void report(const PlacedStatic& variable, const std::string& what) {
    reports::Finding finding{
        .rule = "layout",
        .message = concat(variable.name, " ", what),
        .name = variable.name,
        .cure = concat("cr.h copies ", section_, " as it is, so keep each offset, as in one struct with room to spare"),
        .library = authors_.library_of(variable.declaration),
        .cause = "changed-section-" + section_.substr(1),
        .harm = reports::Harm::wrong_result};
    if (finding.library.empty()) finding.source = variable.declaration.declared_at();
    finding.symptom = digest_of(finding.message).substr(0, 10);
    found_.push_back(std::move(finding));
  }

  std::string section_;
  CarriedSection old_;
  CarriedSection next_;
  const InspectionRequest& request_;
  const Authorship& authors_;
  Review& review_;
  std::map<std::string_view, const PlacedStatic*> olds_;  // By identity.
  std::set<std::string_view> new_identities_;
  std::vector<reports::Finding> found_;
};

// cr.h takes .bss to begin where the file's data ends, though the linker may have left a gap there.
os::AddressRange copy_of_zeros(const ImageFacts& facts, const Section& zeros) {
  std::uint64_t begin = 0;
  for (const Section& each : facts.sections) {
    if (each.file_size > 0 && each.range.end <= zeros.range.begin) begin = std::max(begin, each.range.end);
  }
  return {begin, begin + (zeros.range.end - zeros.range.begin)};
}

}  // namespace

CarriedRanges carried_ranges(const LibraryFile& file, const InspectionRequest& request) {
  const ImageFacts& facts = file.facts();
  CarriedRanges carried;
  const auto marked = std::ranges::find(facts.sections, marked_section, &Section::name);
  if (marked != facts.sections.end()) carried[marked->name] = marked->range;
  // A DLL's .bss has no size in the file, so cr.h copies none of it.
  const auto zeros = std::ranges::find(facts.sections, ".bss", &Section::name);
  if (zeros != facts.sections.end() && facts.format == ImageFormat::elf && facts.exports.contains("cr_main"))
    carried[zeros->name] = copy_of_zeros(facts, *zeros);
  for (const std::string& name : request.opaque) carried.erase(name);
  return carried;
}

std::vector<CarriedStatic> place_carried_statics(const Inspected& old, const Inspected& module,
                                                 const InspectionRequest& request, const Authorship& authors,
                                                 Review& review) {
  CarriedRanges olds = carried_ranges(old.file, request);
  CarriedRanges news = carried_ranges(module.file, request);
  for (const auto& [section, range] : olds) news.try_emplace(section);
  std::vector<CarriedStatic> pairs;
  for (const auto& [section, range] : news)
    PlaceCheck(section, {old, olds[section]}, {module, range}, request, authors, review).check(pairs);
  return pairs;
}

}  // namespace swapgate::harness
