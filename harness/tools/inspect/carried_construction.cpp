// Statics whose construction cr.h undoes or prevents.
#include "system/text.hpp"
#include "tools/inspect/carried_statics.hpp"
#include "tools/inspect/object_model.hpp"

namespace swapgate::harness {
namespace {

// A compiler puts a variable in .data if it knows a part of its value, and the guard in .bss all the same.
reports::Finding never_constructed(const PlacedStatic& variable, bool is_certain) {
  return {.severity = is_certain ? reports::Severity::error : reports::Severity::warning,
          .message = concat("cr.h copies the guard of ", variable.name, " but not its value, so after a reload it ",
                            "lacks whatever its first use had set"),
          .cure = "mark it CR_STATE, or move it out of its function",
          .cause = is_certain ? "unconstructed-statics" : "guarded-statics",
          .harm = reports::Harm::wrong_result};
}

reports::Finding overwritten_constant(const PlacedStatic& variable) {
  return {.severity = reports::Severity::warning,
          .message = concat("cr.h copies the old value over the constant ", variable.name,
                            ", so an edit of it has no effect until a restart"),
          .cure = "make it constexpr",
          .cause = "copied-constants",
          .harm = reports::Harm::wrong_result};
}

}  // namespace

void report_carried_construction(const Inspected& module, const TypeIndex& index, const InspectionRequest& request,
                                 const Authorship& authors, Review& review) {
  const CarriedRanges judged = carried_ranges(module.file, request);
  const auto zeros = judged.find(std::string(zeroed_section));
  if (zeros == judged.end()) return;
  const CarriedRanges copied = carried_ranges(module.file, {});
  const Guards guards = guards_in(module.debug);
  const ObjectModel model(index);
  for (const PlacedStatic& each : statics_in(module, module.file.facts().extent)) {
    if (each.is_guard || is_left_out(each, request) || !authors.library_of(each.declaration).empty()) continue;
    const std::optional<std::uint64_t> guard = guard_of_local(*each.symbol, guards);
    if (guard && !zeros->second.contains(*guard)) continue;
    reports::Finding finding;
    if (guard && !is_copied(copied, each.symbol->address)) {
      // Otherwise the guard may serve only to register a destructor.
      finding = never_constructed(each, model.is_passed_by_reference(each.type) == false);
    } else if (each.declaration.is_constant() && zeros->second.contains(each.symbol->address)) {
      finding = overwritten_constant(each);
    } else {
      continue;
    }
    finding.rule = "copied-static";
    finding.name = each.name;
    finding.source = each.declaration.declared_at();
    review.add("construction/" + each.name, finding);
  }
}

}  // namespace swapgate::harness
