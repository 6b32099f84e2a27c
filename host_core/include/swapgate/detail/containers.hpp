// The functions through which the host gets at the standard containers, owners and codecs. swg_access says what each
// does.
#pragma once

#include <cstring>
#include <new>
#include <tuple>
#include <vector>
#ifdef __cpp_rtti
#include <typeinfo>
#endif

#include "swapgate/detail/forms.hpp"

namespace swapgate::detail {

// A class that is only its bytes needs no default constructor.
template <class T>
T fresh() {
  if constexpr (std::is_default_constructible_v<T>) {
    return T();
  } else {
    struct Bytes {
      unsigned char each[sizeof(T)];
    };
    return __builtin_bit_cast(T, Bytes{});
  }
}

// The arguments that make a fresh one in place.
template <class T>
auto fresh_arguments() {
  if constexpr (std::is_default_constructible_v<T>) {
    return std::tuple<>();
  } else {
    return std::tuple<T>(fresh<T>());
  }
}

template <class T>
void* address_of(const T& object) {
  return const_cast<T*>(__builtin_addressof(object));
}

template <class T>
struct SequenceAccess {
  using Element = typename T::value_type;
  static constexpr bool is_contiguous = requires(T value) { value.data(); };
  static constexpr bool is_vector = is_contiguous && !requires(T value) { value.c_str(); };

  static void view(const void* value, swg_view* view) {
    const T& sequence = *static_cast<const T*>(value);
    if constexpr (is_contiguous) {
      view->data = sequence.data();
      view->count = sequence.size();
      view->capacity = is_vector ? sequence.capacity() : 0;
    } else {
      for (auto next = sequence.begin(); next != sequence.end(); ++next) ++view->count;
    }
  }
  static void list(const void* value, const void** addresses) {
    for (const Element& element : *static_cast<const T*>(value)) *addresses++ = address_of(element);
  }
  static void* make(void* value, uint64_t count, uint64_t capacity) {
    T& sequence = *static_cast<T*>(value);
    sequence.clear();
    if constexpr (is_vector && std::is_move_constructible_v<Element>) sequence.reserve(capacity);
    if constexpr (!std::is_default_constructible_v<Element>) {
      sequence.resize(count, fresh<Element>());
    } else if constexpr (std::is_move_constructible_v<Element>) {
      sequence.resize(count);
    } else {
      sequence = T(count);
    }
    if constexpr (is_contiguous) return sequence.data();
    return nullptr;
  }
  static constexpr swg_access table{view, is_contiguous ? nullptr : list, make, nullptr, nullptr, nullptr, nullptr};
};

// Entries are filled in nodes outside the container, since a key may hold a pointer that is not yet known.
template <class T>
struct KeyedAccess {
  using Nodes = std::vector<typename T::node_type>;
  static constexpr bool is_map = requires { typename T::mapped_type; };
  static constexpr bool is_hashed = requires { typename T::hasher; };

  static void view(const void* value, swg_view* view) {
    const T& container = *static_cast<const T*>(value);
    view->count = container.size();
    if constexpr (is_hashed) view->capacity = container.bucket_count();
  }
  static void list(const void* value, const void** addresses) {
    for (const auto& entry : *static_cast<const T*>(value)) {
      if constexpr (is_map) {
        *addresses++ = address_of(entry.first);
        *addresses++ = address_of(entry.second);
      } else {
        *addresses++ = address_of(entry);
      }
    }
  }
  static void* stage(const void*, uint64_t count, const void** addresses) {
    auto* nodes = new Nodes(count);
    T maker;
    for (auto& node : *nodes) {
      if constexpr (is_map) {
        maker.emplace(std::piecewise_construct, fresh_arguments<typename T::key_type>(),
                      fresh_arguments<typename T::mapped_type>());
        node = maker.extract(maker.begin());
        *addresses++ = address_of(node.key());
        *addresses++ = address_of(node.mapped());
      } else {
        maker.insert(fresh<typename T::key_type>());
        node = maker.extract(maker.begin());
        *addresses++ = address_of(node.value());
      }
    }
    return nodes;
  }
  // Where the nodes before `end` start that must be inserted forwards. Where keys may repeat, libc++ puts each new
  // entry last in its bucket.
  static std::size_t start_of_run([[maybe_unused]] const T& container, [[maybe_unused]] const Nodes& nodes,
                                  std::size_t end) {
    std::size_t start = end - 1;
#ifdef _LIBCPP_VERSION
    if constexpr (!requires { typename T::insert_return_type; }) {
      const auto bucket_of = [&](const auto& node) {
        if constexpr (is_map) {
          return container.bucket(node.key());
        } else {
          return container.bucket(node.value());
        }
      };
      while (start > 0 && bucket_of(nodes[start - 1]) == bucket_of(nodes[end - 1])) --start;
    }
#endif
    return start;
  }
  // A hash table puts each new entry first. With as many buckets, the reverse order therefore gives the same order.
  static int commit(void* value, void* staged, uint64_t buckets) {
    Nodes nodes = std::move(*static_cast<Nodes*>(staged));
    delete static_cast<Nodes*>(staged);
    if (value == nullptr) return 1;
    T& container = *static_cast<T*>(value);
    container = T();
    if constexpr (is_hashed) {
      if (buckets > container.bucket_count()) container.rehash(buckets);
      for (std::size_t end = nodes.size(), start = 0; end > 0; end = start) {
        start = start_of_run(container, nodes, end);
        for (std::size_t index = start; index < end; ++index) container.insert(std::move(nodes[index]));
      }
    } else {
      for (auto& node : nodes) container.insert(container.end(), std::move(node));
    }
    return container.size() == nodes.size() ? 1 : 0;
  }
  static constexpr swg_access table{view, list, nullptr, stage, commit, nullptr, nullptr};
};

template <class T>
struct OptionalAccess {
  using Held = std::remove_cv_t<typename T::value_type>;

  static void view(const void* value, swg_view* view) {
    const T& optional = *static_cast<const T*>(value);
    if (optional) *view = {address_of(*optional), 1, {}};
  }
  static void* make(void* value, uint64_t position, uint64_t) {
    T& optional = *static_cast<T*>(value);
    optional.reset();
    if (position == 0) return nullptr;
    return std::apply([&](auto&&... each) { return address_of(optional.emplace(each...)); }, fresh_arguments<Held>());
  }
  static constexpr swg_access table{view, nullptr, make, nullptr, nullptr, nullptr, nullptr};
};

template <class T, class Indices, class Parts = PartsOf<T>>
struct VariantAccess;

template <class T, std::size_t... Index, class... Held>
struct VariantAccess<T, std::index_sequence<Index...>, List<Held...>> {
  template <std::size_t Position, class Alternative>
  static void* emplace(T& variant) {
    if constexpr (std::is_default_constructible_v<Alternative>) {
      return address_of(variant.template emplace<Position>());
    } else {
      return address_of(variant.template emplace<Position>(fresh<Alternative>()));
    }
  }
  static void view(const void* value, swg_view* view) {
    const T* variant = static_cast<const T*>(value);
    ((variant->index() == Index ? void(*view = {get_if<Index>(variant), Index + 1, {}}) : void()), ...);
  }
  static void* make(void* value, uint64_t position, uint64_t) {
    void* held = nullptr;
    ((position == Index + 1 ? void(held = emplace<Index, Held>(*static_cast<T*>(value))) : void()), ...);
    return held;
  }
  static constexpr swg_access table{view, nullptr, make, nullptr, nullptr, nullptr, nullptr};
};

template <class Exact, class Base>
bool is_exactly(const Base& object) {
  if constexpr (!std::is_polymorphic_v<Base> || std::is_final_v<Base>) {
    return std::is_same_v<Exact, Base>;
  } else {
#ifdef __cpp_rtti
    return typeid(object) == typeid(Exact);
#else
    // Only an object of the type shows where its table of virtual functions is.
    const auto table_of = [](const Base& any) {
      const void* table = nullptr;
      std::memcpy(static_cast<void*>(&table), address_of(any), sizeof table);
      return table;
    };
    static const void* const table = table_of(Exact());
    return table_of(object) == table;
#endif
  }
}

template <class Other, template <class> class Pointer, class T>
Pointer<Other> pointing_at(const Pointer<T>&);

// In each standard library the second word is the block that counts the owners.
template <class T>
const void* owners_of(const T& pointer) {
  const void* words[2];
  static_assert(sizeof words == sizeof pointer);
  std::memcpy(static_cast<void*>(words), address_of(pointer), sizeof words);
  return words[1];
}

// The mangled type of the block that counts the owners, if that shows that a new `Held` would not stand in for the
// object: it has a deleter of its own, or it is a base or a member of another class. Otherwise null.
template <class Held>
const char* unusual_owners([[maybe_unused]] const void* owners) {
#if defined __cpp_rtti && (defined __GLIBCXX__ || defined _LIBCPP_VERSION) && !defined _MSC_VER
  if (owners == nullptr) return nullptr;
  const std::type_info* const* table = nullptr;  // The Itanium ABI puts the type before the virtual functions.
  std::memcpy(static_cast<void*>(&table), owners, sizeof(void*));
  if (table[-1] == nullptr) return nullptr;
  const char* block = table[-1]->name();
  const bool has_deleter =
      std::strstr(block, "_Sp_counted_deleter") != nullptr || std::strstr(block, "__shared_ptr_pointer") != nullptr;
  if (has_deleter && std::strstr(block, "default_delete") == nullptr) return block;
  if constexpr (std::is_class_v<Held> && !std::is_polymorphic_v<Held> && standard_name(spell_type<Held>()).size == 0) {
    constexpr MangledName own(spell_type<Held>());
    const char* place = std::strstr(block, own.text);
    if (place == nullptr) return block;
#ifdef _LIBCPP_VERSION
    // The object's type comes first. The default deleter, which follows, names the shared_ptr's own type.
    const char* deleter = has_deleter ? std::strstr(block, "10shared_ptrI") : nullptr;
    if (deleter != nullptr && place > deleter) return block;
#endif
  }
#endif
  return nullptr;
}

// `Shared` is the shared_ptr that goes with `T`, a shared_ptr or a weak_ptr.
template <class T, class Shared>
void borrow(void* value, void* words, void* target) {
  using Owner = decltype(pointing_at<const void>(std::declval<Shared>()));
  Owner* owner = std::launder(static_cast<Owner*>(words));
  *static_cast<T*>(value) = Shared(*owner, static_cast<typename T::element_type*>(target));
  owner->~Owner();
}

template <class T, class Parts = PartsOf<T>>
struct OwnerAccess;

template <class T, class... Held>
struct OwnerAccess<T, List<Held...>> {
  using Base = std::remove_cv_t<typename T::element_type>;
  static constexpr bool is_shared = form_of<T> == Form::shared;

  // The view counts the types that were tried.
  template <class One>
  static bool shows_as(const Base& base, swg_view& view) {
    ++view.count;
    if (!is_exactly<One>(base)) return false;
    view.data = static_cast<const One*>(&base);
    return true;
  }

  static void view(const void* value, swg_view* view) {
    const T& owner = *static_cast<const T*>(value);
    if (!owner) return;
    const Base* base = owner.get();
    if ((shows_as<Held>(*base, *view) || ...)) {
      if constexpr (is_shared) {
        view->owners = owners_of(owner);
        const char* block = nullptr;
        uint64_t position = 0;
        ((++position == view->count ? void(block = unusual_owners<Held>(view->owners)) : void()), ...);
        if (block == nullptr) return;
        view->count = SWG_UNLISTED;
        view->unlisted_type = block;
      }
      return;
    }
    view->count = SWG_UNLISTED;
#ifdef __cpp_rtti
    view->unlisted_type = typeid(*base).name();
#endif
  }
  template <class Exact>
  static void* own(T& owner) {
    auto* object = new Exact(fresh<Exact>());
    owner.reset(object);
    return object;
  }
  static void* make(void* value, uint64_t position, uint64_t) {
    T& owner = *static_cast<T*>(value);
    owner.reset();
    void* held = nullptr;
    ((position-- == 1 ? void(held = own<Held>(owner)) : void()), ...);
    return held;
  }
  static void lend(const void* value, void* words) {
    if constexpr (is_shared) new (words) decltype(pointing_at<const void>(T()))(*static_cast<const T*>(value));
  }
  static void take(void* value, void* words, void* target) {
    if constexpr (is_shared) borrow<T, T>(value, words, target);
  }
  static constexpr swg_access table{view, nullptr, make, nullptr, nullptr, lend, take};
};

template <class T>
struct WeakAccess {
  static void view(const void* value, swg_view* view) {
    const T& watcher = *static_cast<const T*>(value);
    view->data = watcher.lock().get();
    view->count = view->data != nullptr ? 1 : 0;
    view->owners = owners_of(watcher);
  }
  static void* make(void* value, uint64_t, uint64_t) {
    static_cast<T*>(value)->reset();
    return nullptr;
  }
  static constexpr swg_access table{view, nullptr, make, nullptr, nullptr, nullptr, borrow<T, decltype(T().lock())>};
};

// A migration is a codec that never saves.
template <class T, class Coder>
struct CodedAccess {
  using Saved = typename Coder::Saved;

  static void* stage(const void* source, uint64_t, const void** addresses) {
    Saved* saved = nullptr;
    if constexpr (requires { Coder::never_saves; }) {
      saved = new Saved(fresh<Saved>());
    } else {
      saved = source != nullptr ? new Saved(Coder::save(*static_cast<const T*>(source))) : new Saved(fresh<Saved>());
    }
    *addresses = saved;
    return saved;
  }
  static int commit(void* value, void* staged, uint64_t) {
    auto* saved = static_cast<Saved*>(staged);
    if (value != nullptr) Coder::restore(*static_cast<T*>(value), std::move(*saved));
    delete saved;
    return 1;
  }
  static constexpr swg_access table{nullptr, nullptr, nullptr, stage, commit, nullptr, nullptr};
};

}  // namespace swapgate::detail
