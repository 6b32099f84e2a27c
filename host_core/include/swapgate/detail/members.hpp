// Finds the members of a class: of an aggregate by itself, and of any other through SWG_FIELDS.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include "swapgate/detail/spelling.hpp"

// Members are located in zeroed memory, where no constructor has run.
#define SWG_UNCHECKED __attribute__((no_sanitize("undefined")))

#pragma GCC diagnostic push
#ifdef __clang__
#pragma GCC diagnostic ignored "-Wundefined-var-template"
#pragma GCC diagnostic ignored "-Wundefined-internal"
#pragma GCC diagnostic ignored "-Wundefined-inline"
#else
#pragma GCC diagnostic ignored "-Wnon-template-friend"
#pragma GCC diagnostic ignored "-Wconversion"
#pragma GCC diagnostic ignored "-Wunused-function"  // GCC 14 takes an empty Slot's friend for an undefined static.
#endif

namespace swapgate::detail {

template <class... Types>
struct List {};

template <std::size_t Count>
struct Addresses {
  const volatile void* of[Count + 1];
};

// A bit-field's address is that of a copy.
template <class... Types>
struct Members {
  Addresses<sizeof...(Types)> addresses;
};

template <class... Types>
SWG_UNCHECKED constexpr Members<std::remove_cv_t<Types>...> members(const Types&... each) {
  return {{{__builtin_addressof(each)...}}};
}

// Aggregates.

inline constexpr std::size_t member_limit = 128;

// `takes` says whether that many empty braces, and then `More`, initialise an aggregate.
template <std::size_t Count>
struct Arity;

// clang-format off
#define SWG_ONES_0(X, e)
#define SWG_ONES_1(X, e) SWG_ONES_0(X, e), X(e##0)
#define SWG_ONES_2(X, e) SWG_ONES_1(X, e), X(e##1)
#define SWG_ONES_3(X, e) SWG_ONES_2(X, e), X(e##2)
#define SWG_ONES_4(X, e) SWG_ONES_3(X, e), X(e##3)
#define SWG_ONES_5(X, e) SWG_ONES_4(X, e), X(e##4)
#define SWG_ONES_6(X, e) SWG_ONES_5(X, e), X(e##5)
#define SWG_ONES_7(X, e) SWG_ONES_6(X, e), X(e##6)
#define SWG_ONES_8(X, e) SWG_ONES_7(X, e), X(e##7)
#define SWG_EIGHTS_0(X)
#define SWG_EIGHTS_1(X) SWG_EIGHTS_0(X) SWG_ONES_8(X, 0)
#define SWG_EIGHTS_2(X) SWG_EIGHTS_1(X) SWG_ONES_8(X, 1)
#define SWG_EIGHTS_3(X) SWG_EIGHTS_2(X) SWG_ONES_8(X, 2)
#define SWG_EIGHTS_4(X) SWG_EIGHTS_3(X) SWG_ONES_8(X, 3)
#define SWG_EIGHTS_5(X) SWG_EIGHTS_4(X) SWG_ONES_8(X, 4)
#define SWG_EIGHTS_6(X) SWG_EIGHTS_5(X) SWG_ONES_8(X, 5)
#define SWG_EIGHTS_7(X) SWG_EIGHTS_6(X) SWG_ONES_8(X, 6)
#define SWG_EIGHTS_8(X) SWG_EIGHTS_7(X) SWG_ONES_8(X, 7)
#define SWG_EIGHTS_9(X) SWG_EIGHTS_8(X) SWG_ONES_8(X, 8)
#define SWG_EIGHTS_10(X) SWG_EIGHTS_9(X) SWG_ONES_8(X, 9)
#define SWG_EIGHTS_11(X) SWG_EIGHTS_10(X) SWG_ONES_8(X, 10)
#define SWG_EIGHTS_12(X) SWG_EIGHTS_11(X) SWG_ONES_8(X, 11)
#define SWG_EIGHTS_13(X) SWG_EIGHTS_12(X) SWG_ONES_8(X, 12)
#define SWG_EIGHTS_14(X) SWG_EIGHTS_13(X) SWG_ONES_8(X, 13)
#define SWG_EIGHTS_15(X) SWG_EIGHTS_14(X) SWG_ONES_8(X, 14)
#define SWG_BRACES(number) {}
#define SWG_BINDING(number) m##number
#define SWG_ARITY(e, o)                                                                                       \
  template <>                                                                                                 \
  struct Arity<(8 * (e)) + (o) + 1> {                                                                         \
    template <class T, class... More>                                                                         \
    static constexpr bool takes = requires { T{{} SWG_EIGHTS_##e(SWG_BRACES) SWG_ONES_##o(SWG_BRACES, e), More{}...}; }; \
    template <class T>                                                                                        \
    SWG_UNCHECKED static constexpr auto bind(const T& object) {                                               \
      const auto& [m SWG_EIGHTS_##e(SWG_BINDING) SWG_ONES_##o(SWG_BINDING, e)] = object;                      \
      return detail::members(m SWG_EIGHTS_##e(SWG_BINDING) SWG_ONES_##o(SWG_BINDING, e));                     \
    }                                                                                                         \
  };
#define SWG_ARITIES(e) \
  SWG_ARITY(e, 0) SWG_ARITY(e, 1) SWG_ARITY(e, 2) SWG_ARITY(e, 3) SWG_ARITY(e, 4) SWG_ARITY(e, 5) SWG_ARITY(e, 6) SWG_ARITY(e, 7)
SWG_ARITIES(0) SWG_ARITIES(1) SWG_ARITIES(2) SWG_ARITIES(3) SWG_ARITIES(4) SWG_ARITIES(5) SWG_ARITIES(6) SWG_ARITIES(7)
SWG_ARITIES(8) SWG_ARITIES(9) SWG_ARITIES(10) SWG_ARITIES(11) SWG_ARITIES(12) SWG_ARITIES(13) SWG_ARITIES(14) SWG_ARITIES(15)
static_assert(std::is_empty_v<Arity<member_limit>>, "each arity up to the limit is defined");
// clang-format on

// By value only where it must be, since Clang would then try to copy a vector of unique_ptr.
struct Anything {
  template <class Member>
    requires std::is_move_constructible_v<Member>
  operator Member&&() const;
  template <class Member>
    requires(!std::is_move_constructible_v<Member>)
  operator Member() const;
};

// A base or an anonymous union keeps a structured binding from taking `T` apart.
template <class Member, class T>
concept InTheWay = std::is_base_of_v<Member, T> || (std::is_union_v<Member> && is_unnamed(spell_type<Member>()));

// Its conversion to those is private. If it were deleted, Clang would go on to their members.
template <class T>
class Bindable {
 public:
  template <class Member>
    requires(!InTheWay<Member, T> && std::is_move_constructible_v<Member>)
  operator Member&&() const;
  template <class Member>
    requires(!InTheWay<Member, T> && !std::is_move_constructible_v<Member>)
  operator Member() const;

 private:
  template <InTheWay<T> Member>
  operator Member&&() const;
};

template <class Argument, std::size_t>
using Again = Argument;

template <class T, class Argument, class Indices>
inline constexpr bool takes_each = false;
template <class T, class Argument, std::size_t... Index>
inline constexpr bool takes_each<T, Argument, std::index_sequence<Index...>> =
    requires { T{Again<Argument, Index>{}...}; };

template <class T, class Before, class After>
inline constexpr bool takes_braces_between = false;
template <class T, std::size_t... Before, std::size_t... After>
inline constexpr bool takes_braces_between<T, std::index_sequence<Before...>, std::index_sequence<After...>> =
    requires { T{Again<Anything, Before>{}..., {}, Again<Anything, After>{}...}; };

// The greatest number from `Least` to `Most` for which `Test` holds. It holds for `Least`.
template <class Test, std::size_t Least, std::size_t Most>
consteval std::size_t greatest() {
  constexpr std::size_t middle = (Least + Most + 1) / 2;
  if constexpr (Least == Most) {
    return Least;
  } else if constexpr (Test::template holds<middle>) {
    return greatest<Test, middle, Most>();
  } else {
    return greatest<Test, Least, middle - 1>();
  }
}

template <class T>
struct TakesValues {
  template <std::size_t Count>
  static constexpr bool holds = takes_each<T, Anything, std::make_index_sequence<Count>>;
};

template <class T, std::size_t Before>
struct TakesValuesAfterBraces {
  template <std::size_t Count>
  static constexpr bool holds =
      takes_braces_between<T, std::make_index_sequence<Before>, std::make_index_sequence<Count>>;
};

// The slow way, for an aggregate with a member that braces cannot initialise. A value fills one element of an array,
// and braces fill all of it.
template <class T, std::size_t Values, std::size_t Done = 0>
consteval std::size_t count_by_values() {
  using Rest = TakesValuesAfterBraces<T, Done>;
  if constexpr (Done == Values) {
    return 0;
  } else if constexpr (!Rest::template holds<0> || Rest::template holds<Values - Done - 1>) {
    return 1 + count_by_values<T, Values, Done + 1>();
  } else {
    return 1 + count_by_values<T, Values, Values - greatest<Rest, 0, Values - Done - 1>()>();
  }
}

template <class T, std::size_t Count>
concept HasExactly = Count > 0 && !Arity<Count>::template takes<T, Anything>;

// 0 if they cannot be counted. `Known` braces are known to fit.
template <class T, std::size_t Known = 0, std::size_t Step = 8>
consteval std::size_t count_members() {
  constexpr std::size_t value_limit = 4096;
  if constexpr (Step == 0) {
    if constexpr (HasExactly<T, Known>) {
      return Known;
    } else if constexpr (Known == member_limit || TakesValues<T>::template holds<value_limit>) {
      return 0;
    } else {
      return count_by_values<T, greatest<TakesValues<T>, 0, value_limit>()>();
    }
  } else if constexpr (Known == member_limit) {
    return count_members<T, Known, 0>();
  } else if constexpr (Arity<Known + Step>::template takes<T>) {
    return count_members<T, Known + Step, Step == 8 ? 8 : Step / 2>();
  } else {
    return count_members<T, Known, Step / 2>();
  }
}

template <class T>
inline constexpr std::size_t member_count = count_members<T>();

template <class T>
concept PlainAggregate =
    std::is_aggregate_v<T> && !std::is_union_v<T> && requires { T{}; } && (member_count<T> - 1 < member_limit) &&
    (takes_each<T, Bindable<T>, std::make_index_sequence<member_count<T>>> ||
     !takes_each<T, Anything, std::make_index_sequence<member_count<T>>>);

// It is never defined: only the spelling of its members' addresses is used.
template <class T>
struct Unmade {
  T swg_it;
};
template <class T>
extern const Unmade<T> unmade;

// They are unknown if a member is a bit-field or a reference.
template <class T>
consteval Names member_names() {
  using Binder = Arity<member_count<T>>;
  if constexpr (requires { spell_values<Binder::bind(unmade<T>.swg_it).addresses>(); }) {
    return {spell_values<Binder::bind(unmade<T>.swg_it).addresses>(), "swg_it."};
  } else {
    return {};
  }
}

// Classes with SWG_FIELDS. C++20 cannot list a class's bases, but a call does consider the friends of each. Such a
// friend never fits, and on being considered it fills the next slot of the derived class with its own.

template <class Key, int Index>
struct Slot {
  friend constexpr auto type_in(Slot);
};

template <class Key, int Index, class Type>
struct FillSlot {
  friend constexpr auto type_in(Slot<Key, Index>) { return static_cast<Type*>(nullptr); }
};

template <class Derived, class Tag, int Index = 0>
consteval bool enlist() {
  using Class = std::remove_pointer_t<decltype(type_in(Slot<Tag, 0>{}))>;
  if constexpr (!std::is_base_of_v<Class, Derived>) {
    return false;
  } else if constexpr (requires { type_in(Slot<Derived, Index>{}); }) {
    return enlist<Derived, Tag, Index + 1>();
  } else {
    return sizeof(FillSlot<Derived, Index, Class>) == 0;
  }
}

template <class T, class... Found>
consteval auto enlisted() {
  using Next = Slot<T, sizeof...(Found)>;
  if constexpr (requires { type_in(Next{}); }) {
    return enlisted<T, Found..., std::remove_pointer_t<decltype(type_in(Next{}))>>();
  } else {
    return List<Found...>{};
  }
}

template <class T>
consteval auto find_classes_with_fields() {
  if constexpr (requires(T* object) { swg_find_fields(object); }) {
    return List<>{};
  } else {
    return enlisted<T>();
  }
}

// `T` and its bases, as far as they have SWG_FIELDS.
template <class T>
using ClassesWithFields = decltype(find_classes_with_fields<T>());

// The friend of each class with SWG_FIELDS or SWG_CHANGES.
struct Access {
  template <class T>
  SWG_UNCHECKED static auto fields(const T& object) {
    return object.swg_fields();
  }
  template <class T>
  static constexpr Names names() {
    return {T::swg_names(), ","};
  }
  template <class T, class Changes>
  static consteval bool has_changes() {
    return requires(Changes& list) { T::swg_changes(list); };
  }
  template <class T, class Changes>
  static void changes(Changes& list) {
    if constexpr (has_changes<T, Changes>()) T::swg_changes(list);
  }
};

}  // namespace swapgate::detail

#pragma GCC diagnostic pop
