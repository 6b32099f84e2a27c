// Sorts C++ types by the way that they cross. The standard library's are told by their names, so that a module pays
// for no header that it does not use, and so that no class is taken for a container because it looks like one.
#pragma once

#include <vector>

#include "swapgate/detail/declarations.hpp"
#include "swapgate/services.h"

namespace swapgate::detail {

enum class Form : uint8_t {
  none,  // It cannot cross.
  omitted,
  coded,
  handle,
  number,
  bytes,
  enumeration,
  pointer,
  array,
  wrapper,  // A standard class around one value.
  tuple,
  sequence,
  keyed,
  optional,
  variant,
  owner,
  shared,
  weak,
  empty,
  listed,  // By SWG_FIELDS.
  aggregate,
  numbered,  // Only schema() lists its members.
  opaque,    // Only the debug info does.
};

template <class T>
inline constexpr bool is_transient = false;
template <class T>
inline constexpr bool is_transient<Transient<T>> = true;

template <class T>
concept Copyable = std::is_trivially_copyable_v<T> && std::is_copy_constructible_v<T>;

template <class T>
concept Makeable = std::is_default_constructible_v<T> || Copyable<T>;

// The one standard container whose elements have no address.
struct BitsCodec {
  using Saved = std::vector<unsigned char>;
  static Saved save(const auto& bits) { return Saved(bits.begin(), bits.end()); }
  static void restore(auto& bits, const auto& saved) { bits.assign(saved.begin(), saved.end()); }
};

template <class T>
using CodecOf = std::conditional_t<std::is_same_v<T, std::vector<bool>>, BitsCodec, Codec<T>>;

template <template <class...> class Owner, class Element, class... Rest>
void owns_an_array(const Owner<Element[], Rest...>*);
template <template <class...> class Owner, class Element, std::size_t Count, class... Rest>
void owns_an_array(const Owner<Element[Count], Rest...>*);

// An allocator, an order or a hash with data of its own would be lost.
template <class T>
consteval bool has_only_elements() {
  bool is_stateless = true;
  if constexpr (requires { typename T::allocator_type; }) is_stateless &= std::is_empty_v<typename T::allocator_type>;
  if constexpr (requires { typename T::deleter_type; })
    is_stateless &= standard_name(spell_type<typename T::deleter_type>()).is("default_delete");
  if constexpr (requires { typename T::hasher; })
    is_stateless &= std::is_empty_v<typename T::hasher> && std::is_empty_v<typename T::key_equal>;
  if constexpr (requires { typename T::key_compare; }) is_stateless &= std::is_empty_v<typename T::key_compare>;
  if constexpr (requires { typename T::container_type; })
    is_stateless &= sizeof(T) == sizeof(typename T::container_type) ||
                    requires { requires std::is_empty_v<typename T::value_compare>; };
  if constexpr (requires { typename T::element_type; }) is_stateless &= !requires(T* owner) { owns_an_array(owner); };
  return is_stateless;
}

struct StandardForm {
  const char* name;
  Form form;
};

// With libc++, a string is spelled by its alias.
inline constexpr StandardForm standard_forms[] = {
    {"vector", Form::sequence},
    {"basic_string", Form::sequence},
    {"string", Form::sequence},
    {"wstring", Form::sequence},
    {"u8string", Form::sequence},
    {"u16string", Form::sequence},
    {"u32string", Form::sequence},
    {"deque", Form::sequence},
    {"list", Form::sequence},
    {"forward_list", Form::sequence},
    {"array", Form::array},
    {"map", Form::keyed},
    {"multimap", Form::keyed},
    {"set", Form::keyed},
    {"multiset", Form::keyed},
    {"unordered_map", Form::keyed},
    {"unordered_multimap", Form::keyed},
    {"unordered_set", Form::keyed},
    {"unordered_multiset", Form::keyed},
    {"optional", Form::optional},
    {"variant", Form::variant},
    {"pair", Form::tuple},
    {"tuple", Form::tuple},
    {"unique_ptr", Form::owner},
    {"shared_ptr", Form::shared},
    {"weak_ptr", Form::weak},
    {"stack", Form::wrapper},
    {"queue", Form::wrapper},
    {"priority_queue", Form::wrapper},
    {"duration", Form::wrapper},
    {"time_point", Form::wrapper},
    {"atomic", Form::wrapper},
    {"bitset", Form::bytes},
    {"basic_string_view", Form::none},
    {"string_view", Form::none},
    {"wstring_view", Form::none},
    {"u8string_view", Form::none},
    {"u16string_view", Form::none},
    {"u32string_view", Form::none},
    {"span", Form::none},
    {"reference_wrapper", Form::none},
    {"initializer_list", Form::none},
};

// `opaque` if the name says nothing.
consteval Form form_by_name(const char* spelling) {
  const Text name = standard_name(spelling);
  if (name.size == 0) return Form::opaque;
  for (const StandardForm& row : standard_forms) {
    if (name.is(row.name)) return row.form;
  }
  return Form::opaque;
}

template <class T>
consteval Form form_of_class() {
  constexpr Form by_name = form_by_name(spell_type<T>());
  if constexpr (by_name != Form::opaque) {
    return has_only_elements<T>() ? by_name : Form::none;
  } else if constexpr (std::is_empty_v<T> || (std::is_polymorphic_v<T> && sizeof(T) == sizeof(void*))) {
    return Form::empty;
  } else if constexpr (!std::is_same_v<ClassesWithFields<T>, List<>>) {
    return Form::listed;
  } else if constexpr (PlainAggregate<T>) {
    return Form::aggregate;
  } else if constexpr (requires { T::schema().parts; }) {
    return Form::numbered;
  } else {
    return Copyable<T> && !requires { typename T::iterator_category; } ? Form::opaque : Form::none;
  }
}

template <class T>
consteval Form find_form() {
  if constexpr (requires { typename CodecOf<T>::Saved; }) {
    return Form::coded;
  } else if constexpr (is_transient<T>) {
    return Form::omitted;
  } else if constexpr (std::is_same_v<T, swg_handle>) {
    return Form::handle;
  } else if constexpr (std::is_arithmetic_v<T>) {
    return sizeof(T) <= sizeof(uint64_t) ? Form::number : Form::bytes;
  } else if constexpr (std::is_enum_v<T>) {
    return Form::enumeration;
  } else if constexpr (std::is_pointer_v<T>) {
    return Form::pointer;
  } else if constexpr (std::is_bounded_array_v<T>) {
    return Form::array;
  } else if constexpr (std::is_class_v<T> || std::is_union_v<T>) {
    return form_of_class<T>();
  } else {
    return Form::none;
  }
}

template <class T>
inline constexpr Form form_of = find_form<T>();

template <class Base, class... Listed>
auto with_base(List<Listed...>)
    -> std::conditional_t<std::is_abstract_v<Base> || (std::is_same_v<Base, Listed> || ...) || !Makeable<Base>,
                          List<Listed...>, List<Base, Listed...>>;

template <class T>
concept HasSubtypes = requires(const swg_shape* global) { swg_subtypes(SubtypesOf<T>{}, global); };

// All that a pointer to `T` may hold.
template <class T>
consteval auto subtypes_of() {
  if constexpr (HasSubtypes<T>) {
    using Listed = decltype(swg_subtypes(SubtypesOf<T>{}, static_cast<const swg_shape*>(nullptr)));
    return decltype(with_base<T>(Listed{})){};
  } else {
    return List<T>{};
  }
}

template <template <class...> class Template, class... Arguments>
List<std::remove_cv_t<Arguments>...> arguments_of(const Template<Arguments...>*);

template <class T>
consteval auto wrapped_by() {
  if constexpr (requires { typename T::container_type; }) {
    return List<typename T::container_type>{};
  } else if constexpr (requires { typename T::rep; }) {
    return List<typename T::rep>{};
  } else {
    return List<std::remove_cv_t<typename T::value_type>>{};
  }
}

// The types in a container, in the widest sense. A class's members are not among them.
template <class T>
consteval auto parts_of() {
  constexpr Form form = form_of<T>;
  if constexpr (form == Form::coded) {
    return List<typename CodecOf<T>::Saved>{};
  } else if constexpr (std::is_array_v<T>) {
    return List<std::remove_cv_t<std::remove_extent_t<T>>>{};
  } else if constexpr (form == Form::wrapper) {
    return wrapped_by<T>();
  } else if constexpr (form == Form::tuple || form == Form::variant) {
    return decltype(arguments_of(static_cast<T*>(nullptr))){};
  } else if constexpr (form == Form::owner || form == Form::shared) {
    return subtypes_of<std::remove_cv_t<typename T::element_type>>();
  } else if constexpr (form == Form::keyed && requires { typename T::mapped_type; }) {
    return List<std::remove_cv_t<typename T::key_type>, std::remove_cv_t<typename T::mapped_type>>{};
  } else if constexpr (form == Form::array || form == Form::sequence || form == Form::keyed || form == Form::optional) {
    return List<std::remove_cv_t<typename T::value_type>>{};
  } else {
    return List<>{};
  }
}

template <class T>
using PartsOf = decltype(parts_of<T>());

template <class T, bool IsMadeAlone = false>
consteval auto obstacle_in();

template <bool IsMadeAlone>
consteval auto first_obstacle(List<>) {
  return List<>{};
}

template <bool IsMadeAlone, class First, class... Rest>
consteval auto first_obstacle(List<First, Rest...>) {
  if constexpr (std::is_same_v<decltype(obstacle_in<First, IsMadeAlone>()), List<>>) {
    return first_obstacle<IsMadeAlone>(List<Rest...>{});
  } else {
    return obstacle_in<First, IsMadeAlone>();
  }
}

// A list of the type that keeps `T` from crossing; empty if there is none.
template <class T, bool IsMadeAlone>
consteval auto obstacle_in() {
  constexpr Form form = form_of<T>;
  if constexpr (form == Form::none || (IsMadeAlone && !Makeable<T>)) {
    return List<T>{};
  } else {
    return first_obstacle < form != Form::array && form != Form::tuple && form != Form::wrapper > (PartsOf<T>{});
  }
}

template <class T>
inline constexpr bool crosses = std::is_same_v<decltype(obstacle_in<T>()), List<>>;

}  // namespace swapgate::detail
