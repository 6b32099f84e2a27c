// Statics whose destructor frees what cr.h then copies a pointer to: it saves the bytes before the unload.
#include <algorithm>

#include "system/text.hpp"
#include "tools/inspect/carried_statics.hpp"
#include "tools/inspect/object_model.hpp"
#include "tools/inspect/standard_types.hpp"

namespace swapgate::harness {
namespace {

// A part of a variable that may free memory or close a handle when it is destroyed.
struct Owner {
  TypeView type;
  bool is_certain = false;
};

// Finds the owner among the members of a type, and remembers each answer.
class OwnerSearch {
 public:
  explicit OwnerSearch(const TypeIndex& index) : index_(index), model_(index) {}

  std::optional<Owner> owner_in(const TypeView& held, int depth = 0) {
    constexpr int depth_limit = 200;
    const TypeView type = model_.defined(element_of(held));
    if (type.shape() != Shape::record || depth > depth_limit) return {};
    if (const auto [known, is_new] = owners_.try_emplace(type.entry.key()); !is_new) return known->second;
    const std::optional<Owner> owner = search(type, depth);
    return owners_[type.entry.key()] = owner;
  }

 private:
  std::optional<Owner> search(const TypeView& type, int depth) {
    const bool is_standard = index_.is_standard(type);
    const std::string_view name = without_arguments(type.own_name());
    if (is_standard && frees_when_destroyed(name)) return Owner{.type = type, .is_certain = true};
    if (type.is_only_declared()) return {};
    const std::vector<Slot> slots = type.slots();
    std::vector<TypeView> parts;
    std::ranges::transform(slots, std::back_inserter(parts), &Slot::type);
    if (is_standard && standard_template(name).holding == Holding::member) {
      std::ranges::transform(type.template_arguments(), std::back_inserter(parts), &TemplateArgument::type);
    }
    std::optional<Owner> owner;
    const bool may_free = is_standard ? is_among(name, "function move_only_function any weak_ptr")
                                      : type.has_destructor() && !is_empty_record(type);
    if (may_free) owner = Owner{.type = type};
    for (const TypeView& part : parts) {
      const std::optional<Owner> inner = owner_in(part, depth + 1);
      if (inner && inner->is_certain) return inner;
      if (!owner) owner = inner;
    }
    return owner;
  }

  const TypeIndex& index_;
  ObjectModel model_;
  std::unordered_map<const void*, std::optional<Owner>> owners_;
};

reports::Finding finding_for(const PlacedStatic& variable, const Owner& owner, const std::string& library) {
  const std::string_view type = without_arguments(owner.type.own_name());
  const std::string what =
      owner.is_certain ? concat("a std::", replace_all(std::string(type), "basic_", ""), ", which frees its memory")
                       : concat("a ", type, ", whose destructor may release what it holds");
  // A constant is built alike each time, and so often gets the very block that the old one has freed.
  const bool is_error = owner.is_certain && library.empty() && !variable.declaration.is_constant();
  return {.rule = "copied-static",
          .severity = is_error ? reports::Severity::error : reports::Severity::warning,
          .message = concat(variable.name, " holds ", what, " at the unload, and cr.h then copies the stale ",
                            owner.is_certain ? "pointers" : "object", " into the next build"),
          .name = variable.name,
          .source = library.empty() ? variable.declaration.declared_at() : reports::SourceLine{},
          .cure = library.empty() ? concat("make it with new and keep only the pointer, or pass --opaque ",
                                           quote(variable.name), " if it holds nothing by the end of CR_UNLOAD")
                                  : "keep that library's code out of the module",
          .library = library,
          .cause = !library.empty() ? "library-statics"
                   : is_error       ? "freed-statics"
                                    : "statics-with-destructors",
          .harm = reports::Harm::death};
}

}  // namespace

void report_carried_owners(const Inspected& module, const TypeIndex& index, const InspectionRequest& request,
                           const Authorship& authors, Review& review) {
  OwnerSearch search(index);
  for (const auto& [section, range] : carried_ranges(module.file, request)) {
    review.checked({"copied-static"});
    for (const PlacedStatic& each : statics_in(module, range)) {
      const std::optional<Owner> owner = search.owner_in(each.type);
      if (!owner || is_left_out(each, request)) continue;
      review.add("symbol/" + each.name, finding_for(each, *owner, authors.library_of(each.declaration)));
    }
  }
}

}  // namespace swapgate::harness
