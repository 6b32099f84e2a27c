// Completes the shapes that C++ could list only in part, from the debug info. A plain member that nobody listed then
// crosses like any other, and one that cannot is named.
#include <algorithm>
#include <map>

#include "description.hpp"

namespace swapgate::values {
namespace {

class Completer {
 public:
  Completer(Shapes& shapes, const DebugTypes& debug)
      : shapes_(shapes), debug_(debug.shapes), image_(debug.image_begin) {}

  void complete(ShapeIndex index, const void* anchor) {
    const Shape* known = find(anchor, shapes_[index]);
    Shape shape = shapes_[index];  // An import moves the others.
    if (shape.kind == SWG_ENUM && known != nullptr) {
      shape.enumerators = known->enumerators;
    } else if (shape.kind == SWG_RECORD && known != nullptr) {
      for (const Member& member : known->members) account_for(member, shape);
    } else if (shape.kind != SWG_RECORD) {
      return;  // An enum can do without, for the values that it has names for.
    } else if (!is_full(shape)) {
      note_flaw(Failure::needs_debug_info, "only debug info can show all members of ", shape.name,
                ", and the module has none for it; compile with -g, and under Clang with -fstandalone-debug");
    }
    std::erase_if(shape.members, [](const Member& member) { return member.name.empty(); });
    shape.flags &= ~std::uint32_t{SWG_PARTIAL};
    shapes_.all[index] = std::move(shape);
  }

  std::optional<Error> flaw;

 private:
  template <class... Parts>
  void note_flaw(Failure code, const Parts&... parts) {
    if (!flaw) flaw = Error{concat(parts...), code};
  }

  [[nodiscard]] const Shape* find(const void* anchor, const Shape& own) const {
    const auto found = std::ranges::find_if(debug_.all, [&](const Shape& each) {
      return each.kind == own.kind && each.size == own.size &&
             each.count + image_ == reinterpret_cast<std::uintptr_t>(anchor);
    });
    return anchor != nullptr && found != debug_.all.end() ? &*found : nullptr;
  }

  [[nodiscard]] bool is_empty(const Member& member) const {
    const Shape& shape = shapes_[member.shape];
    return shape.kind == SWG_RECORD && shape.size == 1 && shape.members.empty() && !shape.has(SWG_OPAQUE);
  }

  // The listed members leave no byte in which another could hide.
  [[nodiscard]] bool is_full(const Shape& shape) const {
    std::uint64_t covered = shape.has(SWG_VIRTUAL) ? sizeof(void*) : 0;
    for (const Member& member : shape.members) {
      if (member.name.empty()) return false;
      if (!is_empty(member)) covered += shapes_[member.shape].size;
    }
    return covered == shape.size;
  }

  void account_for(const Member& known, Shape& shape) {
    const auto listed = std::ranges::find_if(shape.members, [&](const Member& own) {
      return known.bits == 0 && own.bits == 0 && !is_empty(own) && own.offset == known.offset &&
             shapes_[own.shape].size >= debug_[known.shape].size;
    });
    if (listed != shape.members.end()) {
      if (listed->name.empty()) listed->name = known.name;
      return;
    }
    const bool is_opaque = shape.has(SWG_OPAQUE);
    if (const auto obstacle = obstacle_in(known.shape, known.name, is_opaque, !is_opaque)) {
      note_flaw(Failure::cannot_cross, shape.name, ".", *obstacle, ", and cannot cross unlisted; ",
                shape.has(SWG_NUMBERED) || is_opaque ? "give the class SWG_FIELDS with all its members"
                                                     : "add it to SWG_FIELDS",
                ", or use swapgate::Transient or a swapgate::Codec");
      return;
    }
    shape.flags |= hiding_flag;
    Member added = known;
    added.shape = import(known.shape);
    if (std::ranges::count(shape.members, added.name, &Member::name) > 0) added.name += concat("@", added.offset);
    shape.members.push_back(std::move(added));
  }

  // The path of the first thing in it that is more than plain data, and what that is.
  [[nodiscard]] std::optional<std::string> obstacle_in(ShapeIndex index, const std::string& path, bool is_copyable,
                                                       bool may_point) const {
    const Shape& shape = debug_[index];
    if (shape.kind == SWG_POINTER && !may_point) return concat(path, " is a pointer");
    if (shape.kind == SWG_OMITTED) return concat(path, " is ", shape.name);
    if (shape.has(destructor_flag) && !is_copyable) return concat(path, " is a ", shape.name);
    if (shape.kind == SWG_ARRAY) return obstacle_in(shape.element, path, is_copyable, may_point);
    for (const Member& member : shape.members) {
      if (auto obstacle = obstacle_in(member.shape, concat(path, ".", member.name), is_copyable, false))
        return obstacle;
    }
    return std::nullopt;
  }

  ShapeIndex import(ShapeIndex index) {
    if (const auto done = imported_.find(index); done != imported_.end()) return done->second;
    Shape shape = debug_[index];
    shape.flags = 0;
    if (shape.kind == SWG_RECORD || shape.kind == SWG_ENUM) shape.count = 0;
    shape.element = facts_of(shape.kind).has_element ? import(shape.element) : 0;
    for (Member& member : shape.members) member.shape = import(member.shape);
    shapes_.all.push_back(std::move(shape));
    return imported_[index] = static_cast<ShapeIndex>(shapes_.all.size() - 1);
  }

  Shapes& shapes_;
  const Shapes& debug_;
  std::uintptr_t image_;
  std::map<ShapeIndex, ShapeIndex> imported_;
};

}  // namespace

std::optional<Error> complete(Shapes& shapes, std::span<const void* const> anchors, const DebugTypes& debug) {
  Completer completer(shapes, debug);
  for (ShapeIndex index = 0; index < anchors.size(); ++index) {
    if (shapes[index].has(SWG_PARTIAL)) completer.complete(index, anchors[index]);
  }
  return completer.flaw;
}

}  // namespace swapgate::values
