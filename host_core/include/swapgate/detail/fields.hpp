// Declares members of C++ classes as numbered fields, in schema(). Included by module.hpp.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <deque>
#include <span>
#include <string>
#include <tuple>
#include <type_traits>
#include <vector>

#include "swapgate/detail/describe.hpp"

namespace swapgate {

// The id of an object of a declared type, or 0. In a numbered field, one whose object is gone comes back as 0.
template <class Object>
struct Ref {
  using Target = Object;
  std::uint64_t id = 0;
};

struct ResourceId {
  std::uint64_t id = 0;
};

namespace fields {

template <class Owner, class Value>
struct Member {
  std::uint32_t id;
  const char* name;
  Value Owner::* pointer;
  std::span<const swg_enumerator> enumerators;
  bool has_default = false;

  // A checkpoint that lacks the field gives it the value that its class starts with.
  [[nodiscard]] constexpr Member or_default() const { return {id, name, pointer, enumerators, true}; }
  [[nodiscard]] constexpr const char* label() const { return name; }
};

template <class Owner, class Object>
struct Objects {
  std::vector<Object> Owner::* pointer;

  [[nodiscard]] constexpr const char* label() const { return Object::schema().name; }
};

template <class... Parts>
struct TypeOf {
  std::uint32_t id;
  const char* name;
  std::tuple<Parts...> parts;
};

}  // namespace fields

// A number, bool, Ref, ResourceId, std::string, or std::vector of numbers.
template <class Owner, class Value>
  requires(!std::is_enum_v<Value>)
constexpr fields::Member<Owner, Value> field(std::uint32_t id, const char* name, Value Owner::* member) {
  return {id, name, member, {}};
}

// An enum. Its enumerators are listed so that a renumbering is noticed.
template <class Owner, class Value>
constexpr fields::Member<Owner, Value> field(std::uint32_t id, const char* name, Value Owner::* member,
                                             std::span<const swg_enumerator> enumerators) {
  return {id, name, member, enumerators};
}

// All objects of one type; only in the game's own schema. They have a `std::uint64_t id` and a schema of their own.
template <class Owner, class Object>
constexpr fields::Objects<Owner, Object> objects(std::vector<Object> Owner::* member) {
  return {member};
}

template <class... Parts>
constexpr fields::TypeOf<Parts...> type(std::uint32_t id, const char* name, Parts... parts) {
  return {id, name, {parts...}};
}

namespace fields {

template <class Value>
concept Sequence =
    requires(Value value) { value.resize(value.size()); } && std::is_arithmetic_v<typename Value::value_type>;

template <class Value>
constexpr swg_kind kind_of() {
  if constexpr (std::is_arithmetic_v<Value>)
    return detail::number_kind<Value>();
  else if constexpr (std::is_enum_v<Value>)
    return SWG_ENUM;
  else if constexpr (std::is_same_v<Value, ResourceId>)
    return SWG_RESOURCE;
  else if constexpr (requires { typename Value::Target; })
    return SWG_REFERENCE;
  else {
    static_assert(Sequence<Value>, "this type cannot be a field");
    return SWG_BYTES;
  }
}

// Tells the element types of byte fields apart, so that a vector of int is never read as one of float.
template <class Value>
constexpr std::uint32_t target_of() {
  if constexpr (kind_of<Value>() == SWG_REFERENCE)
    return Value::Target::schema().id;
  else if constexpr (kind_of<Value>() == SWG_BYTES)
    return kind_of<typename Value::value_type>();
  else
    return 0;
}

template <class Value>
swg_value to_value(const Value& member) {
  swg_value value{};
  if constexpr (Sequence<Value>) {
    value.size = member.size() * sizeof(typename Value::value_type);
    value.data = member.data();
  } else if constexpr (std::is_class_v<Value>) {
    value.natural = member.id;
  } else if constexpr (std::is_floating_point_v<Value>) {
    value.real = member;
  } else {
    value.integer = static_cast<std::int64_t>(member);  // NOLINT(bugprone-signed-char-misuse)
  }
  return value;
}

template <class Value>
void from_value(const swg_value& value, Value& member) {
  if constexpr (Sequence<Value>) {
    member.resize(value.size / sizeof(typename Value::value_type));
    if (!member.empty()) std::memcpy(member.data(), value.data, member.size() * sizeof member[0]);
  } else if constexpr (std::is_class_v<Value>) {
    member.id = value.natural;
  } else if constexpr (std::is_floating_point_v<Value>) {
    member = static_cast<Value>(value.real);
  } else {
    member = static_cast<Value>(value.integer);
  }
}

template <class Object, class OnMember, class OnObjects>
void for_each_part(OnMember on_member, OnObjects on_objects) {
  const auto visit = [&](const auto& part) {
    if constexpr (requires { part.id; }) {
      on_member(part);
    } else {
      on_objects(part);
    }
  };
  constexpr auto schema = Object::schema();
  std::apply([&](const auto&... parts) { (visit(parts), ...); }, schema.parts);
}

template <class Object>
using Values = std::array<swg_value, std::tuple_size_v<decltype(Object::schema().parts)>>;

// What its fields point to is in the catalogue. Containers for that would slow the compiling of every game.
struct DescribedType {
  std::uint32_t id;
  const char* name;
  std::vector<swg_field> fields;

  [[nodiscard]] swg_type table() const { return {id, static_cast<std::uint32_t>(fields.size()), name, fields.data()}; }
};

template <class Value>
const swg_value* keep_default(detail::Catalogue& catalogue, const Value& member) {
  swg_value value = to_value(member);
  if constexpr (Sequence<Value>) value.data = catalogue.copy_of(value.data, value.size, value.size);
  return static_cast<swg_value*>(catalogue.copy_of(&value, sizeof value, sizeof value));
}

// The compiler's enumerators follow those of the table, which may have been left as it was when the enum changed.
template <class Value, std::int64_t Near>
std::span<const swg_enumerator> all_enumerators(detail::Catalogue& catalogue, std::span<const swg_enumerator> table) {
  swg_shape found{};
  detail::add_near_enumerators<Value, Near>(catalogue, found);
  swg_shape all{};
  for (const swg_enumerator& each : table) catalogue.add_enumerator(all, each);
  for (const swg_enumerator& each : std::span(found.enumerators, found.enumerator_count))
    catalogue.add_enumerator(all, {catalogue.qualify({}, each.name), each.value});
  return {all.enumerators, all.enumerator_count};
}

template <class Object>
void describe(detail::Catalogue& catalogue, std::deque<DescribedType>& types);

template <class Object, std::size_t Index>
void describe_part(detail::Catalogue& catalogue, std::deque<DescribedType>& types, DescribedType& type) {
  constexpr auto part = std::get<Index>(Object::schema().parts);
  using Value = std::remove_cvref_t<decltype(std::declval<Object>().*part.pointer)>;
  if constexpr (requires { part.id; }) {
    std::span<const swg_enumerator> enumerators = part.enumerators;
    if constexpr (std::is_enum_v<Value> && !part.enumerators.empty())
      enumerators = all_enumerators<Value, part.enumerators.front().value>(catalogue, enumerators);
    const swg_value* fallback = part.has_default ? keep_default(catalogue, Object{}.*part.pointer) : nullptr;
    type.fields.push_back({part.id, kind_of<Value>(), part.name, fallback, target_of<Value>(),
                           static_cast<std::uint32_t>(enumerators.size()), enumerators.data()});
  } else {
    describe<typename Value::value_type>(catalogue, types);
  }
}

template <class Object>
void describe(detail::Catalogue& catalogue, std::deque<DescribedType>& types) {
  DescribedType& type = types.emplace_back();
  type.id = Object::schema().id;
  type.name = Object::schema().name;
  [&]<std::size_t... Index>(std::index_sequence<Index...>) {
    (describe_part<Object, Index>(catalogue, types, type), ...);
  }(std::make_index_sequence<std::tuple_size_v<decltype(Object::schema().parts)>>{});
}

// The shape of all that schema() does not list, so that a member which it forgot crosses too.
template <class Object, bool HasId>
SWG_UNCHECKED const swg_shape* describe_the_rest(detail::Catalogue& catalogue) {
  swg_shape& shape = catalogue.copy(*detail::describe<Object>(catalogue));
  shape.name = Object::schema().name;
  shape.flags |= SWG_NUMBERED;
  const detail::Zeros zeros(sizeof(Object), alignof(Object));
  const Object& object = *static_cast<const Object*>(zeros.start());
  const auto omit = [&]<class Value>(const Value& member) {
    swg_shape& omitted = catalogue.shape(nullptr, sizeof member, detail::spell_type<Value>());
    omitted.kind = SWG_OMITTED;
    catalogue.replace_member(shape, zeros.offset_of(&member), omitted);
  };
  if constexpr (HasId) omit(object.id);
  for_each_part<Object>([&](const auto& member) { omit(object.*member.pointer); },
                        [&]<class Owner, class Child>(const Objects<Owner, Child>& list) {
                          swg_shape& children = catalogue.copy(*detail::describe<std::vector<Child>>(catalogue));
                          children.flags = SWG_NUMBERED;
                          children.count = Child::schema().id;
                          children.element = describe_the_rest<Child, true>(catalogue);
                          catalogue.replace_member(shape, zeros.offset_of(&(object.*list.pointer)), children);
                        });
  return &shape;
}

template <class Owner, class Value>
constexpr bool fits_an_array(const Member<Owner, Value>&) {
  if constexpr (std::is_enum_v<Value>) return std::is_same_v<std::underlying_type_t<Value>, std::int32_t>;
  return !Sequence<Value>;
}

template <class Object>
concept FitsAnArray =
    std::is_same_v<decltype(Object::id), std::uint64_t> &&
    std::apply([](const auto&... parts) { return (fits_an_array(parts) && ...); }, Object::schema().parts);

template <class Object, class Move, class Data>
swg_status move_array(Move move, void* self, Data* objects, std::size_t count) {
  if (count == 0) return SWG_OK;
  const auto offset_of = [&](const auto& member) {
    return static_cast<std::uint64_t>(reinterpret_cast<const char*>(&member) - reinterpret_cast<const char*>(objects));
  };
  const auto offsets = std::apply(
      [&](const auto&... parts) { return std::array{offset_of(objects->id), offset_of(objects->*parts.pointer)...}; },
      Object::schema().parts);
  const swg_array array{Object::schema().id, count, sizeof(Object), offsets.data()};
  return move(self, &array, objects);
}

// The host remembers a failed write, so only the last status matters.
template <class Object>
swg_status save(const swg_writer& writer, std::uint64_t id, const Object& object) {
  Values<Object> values{};
  std::size_t next = 0;
  for_each_part<Object>([&](const auto& member) { values[next++] = to_value(object.*member.pointer); },
                        [&]<class Owner, class Child>(const Objects<Owner, Child>& list) {
                          static_assert(!requires { object.id; } || sizeof list == 0, "only the game holds objects");
                          const std::vector<Child>& children = object.*list.pointer;
                          if constexpr (FitsAnArray<Child>) {
                            move_array<Child>(writer.write_array, writer.self, children.data(), children.size());
                          } else {
                            for (const Child& child : children) save(writer, child.id, child);
                          }
                        });
  return writer.write(writer.self, Object::schema().id, id, values.data());
}

template <class Object>
swg_status load(const swg_reader& reader, std::uint64_t index, std::uint64_t& id, Object& object) {
  Values<Object> values{};
  swg_status status = reader.read(reader.self, Object::schema().id, index, &id, values.data());
  if (status != SWG_OK) return status;
  std::size_t next = 0;
  for_each_part<Object>([&](const auto& member) { from_value(values[next++], object.*member.pointer); },
                        [&]<class Owner, class Child>(const Objects<Owner, Child>& list) {
                          std::vector<Child>& children = object.*list.pointer;
                          children.resize(reader.count(reader.self, Child::schema().id));
                          if constexpr (FitsAnArray<Child>) {
                            if (status == SWG_OK)
                              status =
                                  move_array<Child>(reader.read_array, reader.self, children.data(), children.size());
                          } else {
                            for (std::size_t each = 0; each < children.size() && status == SWG_OK; ++each) {
                              status = load(reader, each, children[each].id, children[each]);
                            }
                          }
                        });
  return status;
}

// The rest comes first, since pointers in it need the objects to stay where they then are.
template <class Game>
swg_status load_root(const swg_reader& reader, Game& game) {
  for_each_part<Game>([](const auto&) {}, [&](const auto& list) { (game.*list.pointer).clear(); });
  const swg_status status = reader.read_value(reader.self, &game);
  std::uint64_t id = 0;
  return status == SWG_OK ? load(reader, 0, id, game) : status;
}

}  // namespace fields
}  // namespace swapgate
