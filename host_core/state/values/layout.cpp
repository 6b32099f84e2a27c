// Works out the shortest walk through each type, once, when its module is loaded.
#include "description.hpp"
#include "numbers.hpp"

namespace swapgate::values {
namespace {

constexpr std::size_t inlined_parts_limit = 16;

void append_part(Layout& layout, const Part& part) {
  Part* last = layout.parts.empty() ? nullptr : &layout.parts.back();
  if (last != nullptr && last->kind == Part::Kind::bytes && part.kind == Part::Kind::bytes &&
      last->offset + last->count == part.offset) {
    last->count += part.count;
  } else {
    layout.parts.push_back(part);
  }
}

void append_values(Layout& layout, const Layout& inner, std::uint64_t offset, std::uint64_t count,
                   const std::string* place) {
  layout.holds_target |= inner.holds_target;
  layout.hides_parts |= inner.hides_parts;
  if (count == 0 || inner.shape->least_bytes == 0) return;
  const bool is_plain = !inner.shape->has(target_flag);
  if (is_plain && count == 1 && inner.parts.size() <= inlined_parts_limit) {
    for (Part part : inner.parts) {
      part.offset += offset;
      if (part.place == nullptr) part.place = place;
      append_part(layout, part);
    }
    for (const WideInteger& each : inner.wide_integers)
      layout.wide_integers.push_back({offset + each.offset, each.place});
  } else if (is_plain && inner.is_dense && inner.wide_integers.empty()) {
    append_part(layout, {.kind = Part::Kind::bytes, .offset = offset, .count = count * inner.shape->size});
  } else {
    append_part(layout,
                {.kind = Part::Kind::values, .offset = offset, .count = count, .layout = &inner, .place = place});
  }
}

void append_member(Layout& layout, const Member& member, const Layout& inner, const std::string* place) {
  if (member.bits != 0) return append_part(layout, {.kind = Part::Kind::bits, .layout = &inner, .member = &member});
  append_values(layout, inner, member.offset, 1, place);
  if (inner.shape->kind == SWG_I64 || inner.shape->kind == SWG_U64)
    layout.wide_integers.push_back({member.offset, place});
}

}  // namespace

void Description::lay_out() {
  for (ShapeIndex index = 0; index < layouts.size(); ++index) {
    Layout& layout = layouts[index];
    layout.index = index;
    layout.shape = &shapes[index];
    for (const Member& member : layout.shape->members)
      layout.places.push_back(concat(layout.shape->name, ".", member.name));
  }
  std::vector<bool> is_done(layouts.size());
  for (Layout& layout : layouts) lay_out(layout, is_done);
  for (Layout& layout : layouts) {
    for (Part& part : layout.parts) {
      const Shape* shape = part.kind == Part::Kind::own ? part.layout->shape : nullptr;
      if (shape == nullptr || shape->kind != SWG_SEQUENCE || shape->has(scattered_flag)) continue;
      const Layout& element = layouts[shape->element];
      if (!element.is_dense || element.holds_target || !element.wide_integers.empty()) continue;
      part.kind = Part::Kind::dense_sequence;
      part.count = element.shape->size;
    }
  }
}

void Description::lay_out(Layout& layout, std::vector<bool>& is_done) {
  if (is_done[layout.index]) return;
  is_done[layout.index] = true;
  const Shape& shape = *layout.shape;
  layout.holds_target = shape.has(target_flag);
  layout.hides_parts =
      shape.has(hiding_flag) || shape.kind == SWG_CHOICE || shape.kind == SWG_CODED || shape.kind == SWG_OMITTED;
  if (shape.kind == SWG_RECORD) {
    // The members of a pair or a duration say less than the member that holds it.
    const bool names_places = shape.name != "pair" && shape.name != "tuple";
    for (std::size_t position = 0; const Member& member : shape.members) {
      lay_out(layouts[member.shape], is_done);
      append_member(layout, member, layouts[member.shape], names_places ? &layout.places[position] : nullptr);
      ++position;
    }
  } else if (shape.kind == SWG_ARRAY) {
    lay_out(layouts[shape.element], is_done);
    append_values(layout, layouts[shape.element], 0, shape.count, nullptr);
  } else if (shape.kind == SWG_BYTES || facts_of(number_kind(shapes, shape)).width != 0) {
    append_part(layout, {.kind = Part::Kind::bytes, .count = shape.least_bytes});
  } else {
    append_part(layout, {.kind = shape.kind == SWG_POINTER ? Part::Kind::pointer : Part::Kind::own, .layout = &layout});
  }
  if (shape.is_padded) layout.parts = {{.kind = Part::Kind::own, .layout = &layout}};
  layout.is_dense =
      layout.parts.size() == 1 && layout.parts[0].kind == Part::Kind::bytes && layout.parts[0].count == shape.size;
}

}  // namespace swapgate::values
