// Copies a module's tables of shapes.
#include "description.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "numbers.hpp"
#include "state/checkpoint_format.hpp"

namespace swapgate::values {
namespace {

std::string text_or_empty(const char* text) { return text != nullptr ? text : ""; }

bool has_access(const swg_shape& source) {
  const swg_access access = source.access != nullptr ? *source.access : swg_access{};
  const bool can_make = access.view != nullptr && access.make != nullptr;
  const bool can_stage = access.stage != nullptr && access.commit != nullptr;
  switch (source.kind) {
    case SWG_SEQUENCE:
    case SWG_CHOICE:
    case SWG_OWNER: return can_make;
    case SWG_SHARED: return can_make && access.lend != nullptr && access.borrow != nullptr;
    case SWG_WEAK: return can_make && access.borrow != nullptr;
    case SWG_KEYED: return can_stage && access.view != nullptr && access.list != nullptr;
    case SWG_CODED: return can_stage;
    default: return true;
  }
}

// A count past the limit most likely is a wrong count, so nothing behind the pointer is read.
Result<> check_source(const swg_shape* source) {
  if (source == nullptr) return fail(Failure::bad_schema, "a part of a shape is null");
  if (source->struct_size != sizeof(swg_shape))
    return fail(Failure::bad_schema, "a shape has a struct_size of ", source->struct_size, ", not ", sizeof(swg_shape));
  const auto is_list = [](const void* items, std::uint32_t count) {
    return count == 0 || (items != nullptr && count <= checkpoint_format::enumerator_limit);
  };
  if (!is_list(source->members, source->member_count) || !is_list(source->enumerators, source->enumerator_count) ||
      !is_list(source->bases, source->base_count) || !is_list(source->changes, source->change_count)) {
    return fail(Failure::bad_schema, "a list of the shape ", text_or_empty(source->name), " is null or too long");
  }
  if (!has_access(*source))
    return fail(Failure::bad_schema, "the shape ", text_or_empty(source->name), " lacks a function of its access");
  return {};
}

// A name in short is enough where it is unique.
void shorten_names(Shape& shape) {
  std::map<std::string, int> uses;
  for (const Member& member : shape.members) ++uses[plain_type_name(member.name)];
  std::map<std::string, int> repeats;
  for (Member& member : shape.members) {
    if (member.name.empty()) continue;
    const std::string plain = plain_type_name(member.name);
    if (uses[plain] == 1) member.name = plain;
    if (const int number = ++repeats[member.name]; number > 1) member.name += concat("#", number);
  }
}

// Gives each shape that the first one reaches a position.
class TableCopier {
 public:
  explicit TableCopier(Description& description) : description_(description) {}

  Result<> copy(const swg_shape& root) {
    index_of(&root);
    for (std::size_t next = 0; next < sources_.size() && next <= shape_limit; ++next) {
      const swg_shape* source = sources_[next];
      if (auto checked = check_source(source); !checked) return checked;
      description_.shapes.all.push_back(shape_of(*source));
      description_.layouts.push_back(layout_of(*source));
      anchors.push_back(source->debug_anchor);
    }
    if (auto checked = description_.shapes.check(); !checked) return checked;
    for (ShapeIndex index = 0; index < sources_.size(); ++index) add_views(index);
    return {};
  }

  std::vector<const void*> anchors;

 private:
  ShapeIndex index_of(const swg_shape* source) {
    const auto [entry, is_new] = indices_.emplace(source, sources_.size());
    if (is_new) sources_.push_back(source);
    return entry->second;
  }

  Shape shape_of(const swg_shape& source) {
    Shape shape{.kind = source.kind,
                .name = plain_type_name(text_or_empty(source.name)),
                .size = source.size,
                .flags = source.flags & (target_flag - 1),
                .element = facts_of(source.kind).has_element ? index_of(source.element) : 0,
                .count = source.count};
    if (source.kind == SWG_SEQUENCE && source.access->list != nullptr) shape.flags |= scattered_flag;
    for (const swg_member& member : std::span(source.members, source.member_count)) {
      const bool is_positional = member.name != nullptr && member.name[0] == '\0';
      const std::string name = is_positional ? std::to_string(shape.members.size()) : text_or_empty(member.name);
      shape.members.push_back({name, index_of(member.shape), member.offset});
    }
    shorten_names(shape);
    for (const swg_enumerator& each : std::span(source.enumerators, source.enumerator_count))
      shape.enumerators.push_back({text_or_empty(each.name), each.value});
    return shape;
  }

  Layout layout_of(const swg_shape& source) {
    Layout layout{.access = source.access != nullptr ? *source.access : swg_access{}};
    const auto [target, is_new] = target_indices_.emplace(source.target, description_.targets.size());
    if (is_new) description_.targets.emplace_back();
    layout.target = target->second;
    description_.targets[layout.target].has_plain_pointers |= source.kind == SWG_POINTER;
    for (const swg_change& change : std::span(source.changes, source.change_count)) {
      const ShapeIndex coder = change.what == SWG_MIGRATED ? index_of(change.coder) : 0;
      layout.changes.push_back({change.what, text_or_empty(change.old_name), change.offset, coder});
    }
    return layout;
  }

  void add_views(ShapeIndex index) {
    const swg_shape& source = *sources_[index];
    add_view(index, source.identity, 0);
    for (const swg_base& base : std::span(source.bases, source.base_count)) add_view(index, base.identity, base.offset);
    if (source.kind != SWG_OWNER && source.kind != SWG_SHARED && source.kind != SWG_POINTER) return;
    for (const Member& held : description_.shapes[index].members) add_view(held.shape, source.target, held.offset);
  }

  void add_view(ShapeIndex index, const void* identity, std::uint64_t offset) {
    const auto found = target_indices_.find(identity);
    Layout& layout = description_.layouts[index];
    if (identity == nullptr || found == target_indices_.end() || layout.offset_of(found->second)) return;
    layout.views.push_back({found->second, offset});
    Target& target = description_.targets[found->second];
    if (!target.has_plain_pointers) return;
    Shape& shape = description_.shapes.all[index];
    shape.flags |= target_flag;
    target.can_be_gone = shape.size > 1;  // Text comes from anywhere, so freed memory says nothing of it.
    description_.needs_freed_memory |= target.can_be_gone;
  }

  Description& description_;
  std::vector<const swg_shape*> sources_;
  std::unordered_map<const swg_shape*, ShapeIndex> indices_;
  std::unordered_map<const void*, TargetIndex> target_indices_;
};

// Whatever the host writes must lie in the value.
Result<> check_fits(const Shapes& shapes, const Shape& shape) {
  std::uint64_t needed = facts_of(number_kind(shapes, shape)).width;
  if (shape.kind == SWG_BYTES) needed = shape.count;
  if (shape.kind == SWG_ARRAY) needed = shape.count * shapes[shape.element].size;
  if (shape.kind == SWG_POINTER) needed = sizeof(void*);
  for (const Member& member : shape.members) {
    const std::uint64_t size = member.bits != 0 ? (member.shift + member.bits + 7) / 8 : shapes[member.shape].size;
    if (shape.kind == SWG_RECORD) needed = std::max({needed, member.offset, member.offset + size});
  }
  if (needed <= shape.size) return {};
  return fail(Failure::bad_schema, "the shape ", shape.name, " has a size of ", shape.size, " and needs ", needed);
}

Result<> check_changes(const Shapes& shapes, const Shape& shape, const Layout& layout) {
  for (const Change& change : layout.changes) {
    const bool names_member = change.what == SWG_RENAMED || change.what == SWG_MIGRATED;
    if (change.what < SWG_RENAMED || change.what > SWG_WAS_NAMED ||
        (names_member && std::ranges::count(shape.members, change.offset, &Member::offset) == 0) ||
        (change.what == SWG_MIGRATED && shapes[change.coder].kind != SWG_CODED)) {
      return fail(Failure::bad_schema, "the change of ", shape.name, ".", change.old_name,
                  " leads to no member that crosses");
    }
  }
  return {};
}

// What is left is in the form that a checkpoint has.
void tidy(Shapes& shapes) {
  for (Shape& shape : shapes.all) {
    if (shape.kind == SWG_POINTER) shape.members.clear();
    const auto is_omitted = [&](const Member& member) { return shapes[member.shape].kind == SWG_OMITTED; };
    if (shape.kind == SWG_RECORD && std::erase_if(shape.members, is_omitted) > 0) shape.flags |= hiding_flag;
    if (shape.kind != SWG_ENUM) continue;
    for (Enumerator& each : shape.enumerators) each.value = as_kind(shapes[shape.element].kind, each.value);
  }
}

bool is_all_numbered(const Shapes& shapes, const Shape& record, int depth = 2) {
  const auto is_empty_list = [&](const Member& member) {
    const Shape& list = shapes[member.shape];
    return list.kind == SWG_SEQUENCE && list.has(SWG_NUMBERED) &&
           is_all_numbered(shapes, shapes[list.element], depth - 1);
  };
  return depth > 0 && record.has(SWG_NUMBERED) && std::ranges::all_of(record.members, is_empty_list);
}

// Takes away the shapes whose parts are all taken away. Any that are left lie on a cycle.
bool has_cycle(const Shapes& shapes) {
  std::vector<bool> is_taken(shapes.all.size());
  const auto is_gone = [&](ShapeIndex index) { return static_cast<bool>(is_taken[index]); };
  for (bool took_one = true; std::exchange(took_one, false);) {
    for (auto index = static_cast<ShapeIndex>(shapes.all.size()); index-- > 0;) {
      const Shape& shape = shapes[index];
      if (is_gone(index) || (facts_of(shape.kind).has_element && !is_gone(shape.element))) continue;
      if (std::ranges::all_of(shape.members, is_gone, &Member::shape)) is_taken[index] = took_one = true;
    }
  }
  return !is_gone(0);
}

}  // namespace

Result<std::shared_ptr<const Description>> Description::read(const swg_shape& root, const DebugTypes& debug) {
  auto description = std::make_shared<Description>();
  Shapes& shapes = description->shapes;
  TableCopier copier(*description);
  if (auto copied = copier.copy(root); !copied) return pass_on(copied);
  description->flaw = complete(shapes, copier.anchors, debug);
  description->layouts.resize(shapes.all.size());
  tidy(shapes);
  if (auto checked = shapes.check(); !checked) return pass_on(checked);
  for (ShapeIndex index = 0; index < shapes.all.size(); ++index) {
    auto checked = check_fits(shapes, shapes[index]);
    if (checked && !description->flaw) checked = check_changes(shapes, shapes[index], description->layouts[index]);
    if (!checked) return pass_on(checked);
  }
  description->encoded_shapes = shapes.encode();
  description->is_vacant = is_all_numbered(shapes, shapes[0]);
  description->is_recursive = has_cycle(shapes);
  description->lay_out();
  return description;
}

}  // namespace swapgate::values
