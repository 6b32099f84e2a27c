#include "debug_info/type_view.hpp"

#include "debug_info/reader.hpp"
#include "swapgate/outcome.hpp"

namespace swapgate::harness {

Shape TypeView::shape() const {
  if (!entry) return Shape::nothing;
  return entry.reader->shape_of(*this);
}

bool TypeView::is_only_declared() const { return entry && entry.reader->is_only_declared(*this); }

std::optional<std::uint64_t> TypeView::size() const {
  if (!entry) return std::nullopt;
  return entry.reader->size_of(*this);
}

std::uint64_t TypeView::stated_alignment() const {
  if (!entry) return 0;
  return entry.reader->stated_alignment_of(*this);
}

TypeView TypeView::inner() const {
  if (!entry) return {};
  return entry.reader->inner_of(*this);
}

Encoding TypeView::encoding() const {
  if (!entry) return Encoding::other;
  return entry.reader->encoding_of(*this);
}

std::vector<Enumerator> TypeView::enumerators() const {
  if (!entry) return {};
  return entry.reader->enumerators_of(*this);
}

bool TypeView::is_plain_pointer() const { return entry && entry.reader->is_plain_pointer(*this); }

TypeView TypeView::owner() const {
  if (!entry) return {};
  return entry.reader->owner_of(*this);
}

std::optional<std::uint64_t> TypeView::count() const {
  if (!entry) return std::nullopt;
  return entry.reader->count_of(*this);
}

std::vector<Slot> TypeView::slots() const {
  if (!entry) return {};
  return entry.reader->slots_of(*this);
}

bool TypeView::has_vtable() const { return entry && entry.reader->has_vtable(*this); }

bool TypeView::has_destructor() const { return entry && entry.reader->has_destructor(*this); }

Passing TypeView::passing() const {
  if (!entry) return Passing::by_value;
  return entry.reader->passing_of(*this);
}

std::vector<VirtualFunction> TypeView::virtual_functions() const {
  if (!entry) return {};
  return entry.reader->virtual_functions_of(*this);
}

std::vector<TemplateArgument> TypeView::template_arguments() const {
  if (!entry) return {};
  return entry.reader->template_arguments_of(*this);
}

std::vector<Parameter> TypeView::parameters() const {
  if (!entry) return {};
  return entry.reader->parameters_of(*this);
}

std::string_view TypeView::own_name() const {
  const std::string_view name = entry.name();
  return name.empty() ? alias.name() : name;
}

std::string TypeView::spelling() const {
  constexpr int levels_shown = 8;
  std::string suffix;
  TypeView type = *this;
  for (int level = 0; level < levels_shown && type.entry.name().empty(); ++level) {
    const Shape shape = type.shape();
    if (shape == Shape::array) {
      suffix += type.count() ? concat("[", *type.count(), "]") : "[]";
    } else if (shape == Shape::pointer) {
      suffix.insert(0, "*");
    } else if (shape == Shape::member_pointer) {
      suffix.insert(0, concat(" ", type.owner().own_name(), "::*"));
    } else {
      break;
    }
    type = type.inner();
  }
  if (type.shape() == Shape::function) return "function" + suffix;
  if (!type.entry) return "void" + suffix;
  if (type.own_name().empty()) return "(unnamed)" + suffix;
  return concat(type.own_name(), suffix);
}

}  // namespace swapgate::harness
