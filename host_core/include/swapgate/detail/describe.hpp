// Writes the shape of a C++ type, and of all that it holds.
#pragma once

#include "swapgate/detail/catalogue.hpp"
#include "swapgate/detail/containers.hpp"

namespace swapgate::detail {

// It points at itself, so that no linker folds two into one.
template <class T>
inline const void* const identity = &identity<T>;

// The supervisor finds these in the debug info, by their name.
template <class T>
struct DebugAnchor {
  const T* object;
  const void* self;
};
template <class T>
inline const DebugAnchor<T> swg_debug_anchor{nullptr, &swg_debug_anchor<T>};

template <class T>
const swg_shape* describe(Catalogue& catalogue);

template <class... Types>
inline constexpr Describer describers[] = {describe<Types>..., nullptr};

template <auto Member, class Owner, class Obstacle>
struct CannotCross {
  static_assert(sizeof(Obstacle) == 0,
                "This member cannot cross a reload, because of the type in the List. Make it a swapgate::Transient, "
                "or give that type a swapgate::Codec. A class of your own needs a default constructor and "
                "SWG_FIELDS(...), and a base class needs SWG_SUBTYPES(...).");
};

template <class Owner, class Naming, class... Types, std::size_t... Index>
void name_obstacles(Members<Types...>, std::index_sequence<Index...>) {
  const auto check = []<class Type, std::size_t Position>() {
    if constexpr (!crosses<Type>) {
      constexpr Text name = Naming::names.at(Position);
      CannotCross<Named<name.size>(name), Owner, decltype(obstacle_in<Type>())>{};
    }
  };
  (check.template operator()<Types, Index>(), ...);
}

template <class T>
struct AggregateNames {
  static constexpr Names names = member_names<T>();
};

template <class T>
struct ListedNames {
  static constexpr Names names = Access::names<T>();
};

template <class Owner, class Naming, class... Types>
void add_members(Catalogue& catalogue, swg_shape& shape, const Members<Types...>& members, const Zeros& object) {
  if constexpr ((crosses<Types> && ...)) {
    catalogue.add_members(shape, Naming::names, describers<Types...>, members.addresses.of, object);
  } else {
    name_obstacles<Owner, Naming>(members, std::index_sequence_for<Types...>{});
  }
}

// A cast in C's style reaches a private base too.
template <class Base, class T>
SWG_UNCHECKED const Base& base_in(const Zeros& object) {
  static_assert(requires(const Base* base) { (const T*)base; }, "A virtual or repeated base cannot cross a reload.");
  return *(const Base*)static_cast<const T*>(object.start());
}

template <class Result, class Lambda, class Old>
std::remove_cvref_t<Old> parameter_of(Result (Lambda::*)(Old) const);

template <class Value, class Convert>
struct Migration {
  using Saved = decltype(parameter_of(&Convert::operator()));
  static constexpr bool never_saves = true;
  static void restore(Value& member, Saved&& old) { member = Convert{}(std::move(old)); }
};

// What SWG_CHANGES adds to.
template <class T>
struct Changes {
  Catalogue& catalogue;
  swg_shape& shape;
  const Zeros& object;

  void add(const auto&... changes) { (add_one(changes), ...); }
  void add_one(const NameChange& change) { catalogue.add_change(shape, {change.what, change.old_name, 0, nullptr}); }

  template <class Owner, class Value, class Convert>
  SWG_UNCHECKED void add_one(const MemberChange<Owner, Value, Convert>& change) {
    const uint64_t offset = object.offset_of(address_of(base_in<Owner, T>(object).*change.member));
    if constexpr (std::is_void_v<Convert>) {
      catalogue.add_change(shape, {SWG_RENAMED, change.old_name, offset, nullptr});
    } else {
      using Old = typename Migration<Value, Convert>::Saved;
      static_assert(crosses<Old>, "The parameter of a migration must be of a type that can cross a reload.");
      swg_shape& coder = catalogue.shape(nullptr, sizeof(Value), spell_type<Value>());
      coder.kind = SWG_CODED;
      coder.element = describe<Old>(catalogue);
      coder.access = &CodedAccess<Value, Migration<Value, Convert>>::table;
      catalogue.add_change(shape, {SWG_MIGRATED, change.old_name, offset, &coder});
    }
  }
};

// The members of all bases are the class's own, so one may move between them.
template <class T, class... Classes>
void add_listed_members(Catalogue& catalogue, swg_shape& shape, const Zeros& object, List<Classes...>) {
  Changes<T> changes{catalogue, shape, object};
  const auto add_class = [&]<class Class>(const Class& part) {
    const uint32_t first = shape.member_count;
    add_members<Class, ListedNames<Class>>(catalogue, shape, Access::fields(part), object);
    if constexpr (sizeof...(Classes) > 1) catalogue.qualify_members(shape, first, type_name(spell_type<Class>()));
    catalogue.add_base(shape, {&identity<Class>, object.offset_of(address_of(part))});
    if constexpr (!std::is_same_v<Class, T>) Access::changes<Class>(changes);
  };
  (add_class(base_in<Classes, T>(object)), ...);
}

template <class T>
SWG_UNCHECKED void add_numbered_members(Catalogue& catalogue, swg_shape& shape, const Zeros& zeros) {
  const T& object = *static_cast<const T*>(zeros.start());
  const auto add = [&]<class Value>(const char* name, const Value& member) {
    catalogue.add_member(shape, name, describe<Value>(catalogue), zeros.offset_of(address_of(member)));
  };
  const auto add_part = [&](const auto& part) { add(part.label(), object.*part.pointer); };
  std::apply([&](const auto&... parts) { (add_part(parts), ...); }, T::schema().parts);
}

template <class T>
SWG_UNCHECKED void describe_class(Catalogue& catalogue, swg_shape& shape) {
  constexpr Form form = form_of<T>;
  const Zeros object(sizeof(T), alignof(T));
  shape.kind = SWG_RECORD;
  if constexpr (std::is_polymorphic_v<T>) shape.flags = SWG_VIRTUAL;
  if constexpr (form == Form::aggregate) {
    const auto members = Arity<member_count<T>>::bind(*static_cast<const T*>(object.start()));
    add_members<T, AggregateNames<T>>(catalogue, shape, members, object);
    if constexpr (AggregateNames<T>::names.text == nullptr) shape.debug_anchor = &swg_debug_anchor<T>;
  } else if constexpr (form != Form::empty) {
    shape.flags |= form == Form::opaque ? SWG_PARTIAL | SWG_OPAQUE : SWG_PARTIAL;
    shape.debug_anchor = &swg_debug_anchor<T>;
    if constexpr (form == Form::listed) add_listed_members<T>(catalogue, shape, object, ClassesWithFields<T>{});
    if constexpr (form == Form::numbered) add_numbered_members<T>(catalogue, shape, object);
  }
  if constexpr (Access::has_changes<T, Changes<T>>()) {
    Changes<T> changes{catalogue, shape, object};
    Access::changes<T>(changes);
  }
}

template <class T>
constexpr swg_kind number_kind() {
  if constexpr (std::is_same_v<T, bool>) return SWG_BOOL;
  if constexpr (std::is_floating_point_v<T>) return sizeof(T) == sizeof(float) ? SWG_F32 : SWG_F64;
  return (std::is_signed_v<T> ? SWG_I8 : SWG_U8) + static_cast<swg_kind>(__builtin_ctz(sizeof(T)));
}

#pragma GCC diagnostic push
#if defined __clang__ && __clang_major__ >= 16 && __clang_major__ < 20
#pragma GCC diagnostic ignored "-Wenum-constexpr-conversion"
#endif
// Tries the values from `First` up. Any further enumerators are left to the debug info.
template <class T, int64_t First, int64_t... Index>
void add_enumerators(Catalogue& catalogue, swg_shape& shape, std::integer_sequence<int64_t, Index...>) {
  using Number = std::underlying_type_t<T>;
  if constexpr (requires { spell_values<__builtin_bit_cast(T, static_cast<Number>(First + Index))...>(); }) {
    const char* spelling = spell_values<__builtin_bit_cast(T, static_cast<Number>(First + Index))...>();
    catalogue.add_enumerators(shape, spelling, First, sizeof...(Index));
  }
}
#pragma GCC diagnostic pop

// `Near` is a value that most enumerators follow.
template <class T, int64_t Near = 0>
void add_near_enumerators(Catalogue& catalogue, swg_shape& shape) {
  using Number = std::underlying_type_t<T>;
  constexpr bool is_small = sizeof(T) == 1 || (Near >= 0 && Near < 8);
  constexpr int64_t first = (is_small ? 0 : Near - 8) - (is_small && std::is_signed_v<Number> ? 8 : 0);
  constexpr int64_t count = std::is_same_v<Number, bool> ? 2 : 128;
  add_enumerators<T, first>(catalogue, shape, std::make_integer_sequence<int64_t, count>{});
}

template <class T>
void describe_enum(Catalogue& catalogue, swg_shape& shape) {
  using Number = std::underlying_type_t<T>;
  if constexpr (std::is_same_v<T, std::byte>) {
    shape.kind = SWG_U8;
  } else {
    shape.kind = SWG_ENUM;
    shape.flags = SWG_PARTIAL;
    shape.element = describe<Number>(catalogue);
    shape.debug_anchor = &swg_debug_anchor<T>;
    add_near_enumerators<T>(catalogue, shape);
  }
}

template <class Base, class Held>
void add_subtype(Catalogue& catalogue, swg_shape& shape) {
  const Zeros object(sizeof(Held), alignof(Held));
  const swg_shape* held = describe<Held>(catalogue);
  const char* name = HasSubtypes<Base> ? catalogue.keep(type_name(spell_type<Held>())) : "value";
  catalogue.add_member(shape, name, held, object.offset_of(address_of(base_in<Base, Held>(object))));
}

template <class Base, class... Held>
void add_subtypes(Catalogue& catalogue, swg_shape& shape, List<Held...>) {
  (add_subtype<Base, Held>(catalogue, shape), ...);
}

// What a plain pointer points at is not described, since it may be anything of the host's.
template <class T>
void describe_pointer(Catalogue& catalogue, swg_shape& shape) {
  using Target = std::remove_cv_t<std::remove_pointer_t<T>>;
  shape.kind = SWG_POINTER;
  shape.target = &identity<Target>;
  if constexpr (HasSubtypes<Target>) add_subtypes<Target>(catalogue, shape, subtypes_of<Target>());
}

template <class T, class... Parts, std::size_t... Index>
SWG_UNCHECKED void add_tuple_members(Catalogue& catalogue, swg_shape& shape, List<Parts...>,
                                     std::index_sequence<Index...>) {
  const Zeros object(sizeof(T), alignof(T));
  [[maybe_unused]] const T& tuple = *static_cast<const T*>(object.start());
  (catalogue.add_member(shape, "", describe<Parts>(catalogue), object.offset_of(address_of(std::get<Index>(tuple)))),
   ...);
}

// A type with one or more parts, of which `First` is the first.
template <class T, class First, class... Rest>
void describe_container(Catalogue& catalogue, swg_shape& shape, List<First, Rest...> parts) {
  constexpr Form form = form_of<T>;
  constexpr Text name = standard_name(spell_type<T>());
  using Indices = std::index_sequence_for<First, Rest...>;
  if constexpr (form != Form::wrapper && form != Form::coded) shape.name = catalogue.keep(name);
  if constexpr (form == Form::coded) {
    shape.kind = SWG_CODED;
    shape.access = &CodedAccess<T, CodecOf<T>>::table;
  } else if constexpr (form == Form::array) {
    shape.kind = SWG_ARRAY;
    shape.count = sizeof(T) / sizeof(First);
    if constexpr (!std::is_array_v<T>) shape.count = std::tuple_size_v<T>;
  } else if constexpr (form == Form::sequence) {
    shape.kind = SWG_SEQUENCE;
    shape.access = &SequenceAccess<T>::table;
  } else if constexpr (form == Form::wrapper) {
    shape.kind = SWG_RECORD;
    if constexpr (requires { typename T::container_type; } && !name.is("priority_queue"))
      shape.name = catalogue.keep(name);
    catalogue.add_member(shape, "value", describe<First>(catalogue), 0);
  } else if constexpr (form == Form::tuple) {
    shape.kind = SWG_RECORD;
    add_tuple_members<T>(catalogue, shape, parts, Indices{});
  } else if constexpr (form == Form::keyed) {
    shape.kind = SWG_KEYED;
    shape.access = &KeyedAccess<T>::table;
    catalogue.add_member(shape, "key", describe<First>(catalogue), 0);
    (catalogue.add_member(shape, "value", describe<Rest>(catalogue), 0), ...);
  } else if constexpr (form == Form::optional) {
    shape.kind = SWG_CHOICE;
    shape.access = &OptionalAccess<T>::table;
    catalogue.add_member(shape, "value", describe<First>(catalogue), 0);
  } else if constexpr (form == Form::variant) {
    shape.kind = SWG_CHOICE;
    shape.access = &VariantAccess<T, Indices>::table;
    catalogue.add_member(shape, catalogue.keep(type_name(spell_type<First>())), describe<First>(catalogue), 0);
    (catalogue.add_member(shape, catalogue.keep(type_name(spell_type<Rest>())), describe<Rest>(catalogue), 0), ...);
  } else {
    using Base = std::remove_cv_t<typename T::element_type>;
    shape.kind = form == Form::owner ? SWG_OWNER : SWG_SHARED;
    shape.target = &identity<Base>;
    shape.access = &OwnerAccess<T>::table;
    add_subtypes<Base>(catalogue, shape, parts);
  }
  if constexpr (form == Form::coded || form == Form::array || form == Form::sequence)
    shape.element = describe<First>(catalogue);
}

// Each sets the kind before it describes another type, which ends any cycle.
template <class T>
const swg_shape* describe(Catalogue& catalogue) {
  constexpr Form form = form_of<T>;
  // NOLINTNEXTLINE(bugprone-sizeof-expression): T may be a pointer.
  swg_shape& shape = catalogue.shape(&identity<T>, sizeof(T), spell_type<T>());
  if (shape.kind != 0) return &shape;
  if constexpr (form == Form::number) {
    shape.kind = number_kind<T>();
  } else if constexpr (form == Form::bytes) {
    shape.kind = SWG_BYTES;
    shape.count = std::is_floating_point_v<T> && __LDBL_MANT_DIG__ == 64 ? 10 : sizeof(T);  // The rest is padding.
  } else if constexpr (form == Form::omitted || form == Form::handle) {
    shape.kind = form == Form::handle ? SWG_HANDLE : SWG_OMITTED;
  } else if constexpr (form == Form::enumeration) {
    describe_enum<T>(catalogue, shape);
  } else if constexpr (form == Form::pointer) {
    describe_pointer<T>(catalogue, shape);
  } else if constexpr (form == Form::weak) {
    shape.kind = SWG_WEAK;
    shape.target = &identity<std::remove_cv_t<typename T::element_type>>;
    shape.access = &WeakAccess<T>::table;
  } else if constexpr (form >= Form::empty) {
    describe_class<T>(catalogue, shape);
  } else if constexpr (std::is_same_v<PartsOf<T>, List<>>) {
    static_assert(form != Form::none,
                  "This class cannot cross a reload. Unless it is an aggregate that {} can initialise, of up to 128 "
                  "members, with no base and no anonymous union, it needs a default constructor and SWG_FIELDS(...).");
    shape.kind = SWG_RECORD;
  } else {
    describe_container<T>(catalogue, shape, PartsOf<T>{});
  }
  return &shape;
}

}  // namespace swapgate::detail
