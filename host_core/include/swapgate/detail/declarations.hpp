// What a game may say about its state, where C++ cannot tell. Included by module.hpp; docs/state.md has examples.
#pragma once

#include "swapgate/detail/members.hpp"
#include "swapgate/schema.h"

namespace swapgate {

// A member that does not cross: after a reload it has its initialiser's value.
template <class T>
struct Transient {
  T value{};

  T& operator*() { return value; }
  const T& operator*() const { return value; }
  T* operator->() { return __builtin_addressof(value); }
  const T* operator->() const { return __builtin_addressof(value); }
};

// Specialise it for a foreign type, which then crosses as a copy that can:
//   using Saved = ...;
//   static Saved save(const T&);
//   static void restore(T& fresh, Saved&& saved);   Pointers in `saved` are set by then.
template <class T>
struct Codec {};

namespace detail {

struct NameChange {
  uint32_t what;
  const char* old_name;
};

template <class Owner, class Value, class Convert>
struct MemberChange {
  const char* old_name;
  Value Owner::* member;
};

template <class Base>
struct SubtypesOf {};

}  // namespace detail

// These four are for SWG_CHANGES. Each does nothing where it does not apply, so it may stay in the source.

template <class Owner, class Value>
constexpr detail::MemberChange<Owner, Value, void> renamed(const char* old_name, Value Owner::* member) {
  return {old_name, member};
}

// `Convert` is a lambda with no captures, from the earlier type to the member's. It runs only if the saved member has
// just the type of its parameter, and if either the name or the type has changed since.
template <class Owner, class Value, class Convert>
constexpr detail::MemberChange<Owner, Value, Convert> migrated(const char* old_name, Value Owner::* member, Convert) {
  return {old_name, member};
}

constexpr detail::NameChange dropped(const char* old_name) { return {SWG_DROPPED, old_name}; }

// Of the class itself.
constexpr detail::NameChange was_named(const char* old_name) { return {SWG_WAS_NAMED, old_name}; }

}  // namespace swapgate

// The last line of a class that is no aggregate. It names the class's own members; each base has its own.
#define SWG_FIELDS(...)                                                                                          \
  friend struct ::swapgate::detail::Access;                                                                      \
  struct swg_tag;                                                                                                \
  auto swg_self() const                                                                                          \
      -> decltype(::swapgate::detail::FillSlot<swg_tag, 0, ::std::remove_cvref_t<decltype(*this)>>{}, void()) {} \
  template <class SwgDerived>                                                                                    \
  friend ::std::enable_if_t<::swapgate::detail::enlist<SwgDerived, swg_tag>()> swg_find_fields(SwgDerived*) {}   \
  SWG_UNCHECKED auto swg_fields() const { return ::swapgate::detail::members(__VA_ARGS__); }                     \
  static constexpr const char* swg_names() { return "," #__VA_ARGS__; }                                          \
  static_assert(true)

// In a class: what became of its earlier members.
#define SWG_CHANGES(...)                          \
  friend struct ::swapgate::detail::Access;       \
  template <class SwgChanges>                     \
  static void swg_changes(SwgChanges& swg_list) { \
    swg_list.add(__VA_ARGS__);                    \
  }                                               \
  static_assert(true)

// After the classes, in the base's namespace or the global one: all that a pointer to `Base` may hold.
#define SWG_SUBTYPES(Base, ...)                                                                                    \
  [[maybe_unused]] inline ::swapgate::detail::List<__VA_ARGS__> swg_subtypes(::swapgate::detail::SubtypesOf<Base>, \
                                                                             const ::swg_shape*) {                 \
    return {};                                                                                                     \
  }                                                                                                                \
  static_assert(true)
