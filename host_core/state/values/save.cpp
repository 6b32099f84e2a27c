#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>
#include <deque>
#include <unordered_map>

#include "address_index.hpp"
#include "numbers.hpp"
#include "stream.hpp"
#include "support/text.hpp"
#include "values.hpp"

namespace swapgate::values {
namespace {

std::string spell_unlisted(const char* mangled) {
  if (mangled == nullptr) return "a subtype";
  const char* start = *mangled == '*' ? mangled + 1 : mangled;
  const std::unique_ptr<char, void (*)(void*)> name(abi::__cxa_demangle(start, nullptr, nullptr, nullptr), std::free);
  return concat("a ", plain_type_name(name ? name.get() : start));
}

// The type is that of the object, or that of the block which counts a shared_ptr's owners.
std::string why_unlisted(const char* mangled) {
  const std::string type = spell_unlisted(mangled);
  const bool is_block = type.starts_with("a _Sp_counted_") || type.starts_with("a __shared_ptr_");
  const bool has_deleter = type.starts_with("a _Sp_counted_deleter") || type.starts_with("a __shared_ptr_pointer");
  if (!is_block) return concat(" holds ", type, ", which no SWG_SUBTYPES lists");
  if (has_deleter && !contains(type, "default_delete"))
    return " has a deleter of its own, which cannot cross; make it a swapgate::Transient, or give it a swapgate::Codec";
  const std::size_t start = type.find('<') + 1;
  return concat(" points at only a part of a ", type.substr(start, type.find_first_of("<,*", start) - start),
                "; point it at the whole object, or give the base a virtual destructor and SWG_SUBTYPES");
}

class Saver {
 public:
  Saver(const Description& description, std::span<std::byte> buffer, os::AddressRange image)
      : description_(description),
        buffer_(buffer),
        next_(buffer.data()),
        end_(next_ + buffer.size()),
        image_(image),
        index_(description) {}

  Result<std::size_t> save(const void* value) {
    const Layout& root = description_.layouts[0];
    put_values(root, value, 1, &root.shape->name);
    for (; !deferred_.empty() && !error_; deferred_.pop_front()) {
      const Deferred& next = deferred_.front();
      put_container(*next.layout, next.value, next.place);
    }
    if (index_.count() >= gone)
      reject(Failure::over_limit, "the state has too many objects that pointers may point at");
    if (!error_) put_pointers(value);
    if (error_) return tl::unexpected(std::move(*error_));
    return static_cast<std::size_t>(next_ - buffer_.data());
  }

 private:
  using Place = const std::string*;

  struct Deferred {
    const Layout* layout;
    const std::byte* value;
    Place place;
  };
  // Its word is written once all objects have been met.
  struct Pointer {
    const void* address;
    std::byte* word;
    TargetIndex target;
  };
  struct Watcher {
    swg_view view;
    std::byte* word;
    TargetIndex target;
  };
  struct SharedObject {
    std::uint32_t number;
    const void* address;
    const Layout* layout;
  };
  struct Discard {
    const swg_access* access;
    void operator()(void* staged) const { access->commit(nullptr, staged, 0); }
  };

  template <class... Parts>
  void reject(Failure code, const Parts&... parts) {
    if (!error_) error_ = Error{concat(parts...), code};
    end_ = next_;
  }

  [[gnu::always_inline]] void put(const void* bytes, std::uint64_t size) {
    if (size > static_cast<std::uint64_t>(end_ - next_)) [[unlikely]]
      return overflow();
    copy_bytes(next_, bytes, size);
    next_ += size;
  }
  [[gnu::noinline]] void overflow() { reject(Failure::over_limit, ""); }
  void put_word(std::uint64_t word) {
    const auto narrow = static_cast<std::uint32_t>(word);
    put(&narrow, sizeof narrow);
  }

  void put_values(const Layout& layout, const void* first, std::uint64_t count, Place place) {
    if (count == 0 || layout.parts.empty()) return;
    const auto* value = static_cast<const std::byte*>(first);
    const std::uint64_t size = layout.shape->size;
    if (layout.shape->has(target_flag)) index_.add(layout, value, count);
    if (layout.is_dense && layout.wide_integers.empty()) return put(value, count * size);
    for (; count > 0 && !error_; --count, value += size) {
      prefetch_after(value);
      prefetch_after(next_);
      for (const WideInteger& integer : layout.wide_integers)
        check_integer(value + integer.offset, integer.place, place);
      for (const Part& part : layout.parts) put_part(part, value + part.offset, place);
    }
  }

  void check_integer(const std::byte* value, Place own_place, Place place) {
    std::uint64_t integer = 0;
    std::memcpy(&integer, value, sizeof integer);
    if (!image_.contains(integer)) return;
    reject(Failure::bad_state, *(own_place != nullptr ? own_place : place),
           " holds an address inside the module, which the swap will unload; store an id instead");
  }

  [[gnu::always_inline]] void put_part(const Part& part, const std::byte* value, Place outer_place) {
    const Place place = part.place != nullptr ? part.place : outer_place;
    switch (part.kind) {
      case Part::Kind::pointer: return put_pointer(*part.layout, value);
      case Part::Kind::dense_sequence:
        return depth_ < depth_limit ? put_dense_sequence(*part.layout, value, part.count)
                                    : put_own(*part.layout, value, place);
      case Part::Kind::bytes: return put(value, part.count);
      case Part::Kind::values: return put_values(*part.layout, value, part.count, place);
      case Part::Kind::own: return put_own(*part.layout, value, place);
      case Part::Kind::bits: {
        const Shape& shape = *part.layout->shape;
        const std::int64_t number = load_bits(number_kind(description_.shapes, shape), *part.member, value);
        return put(&number, std::min(shape.least_bytes, sizeof number));
      }
    }
  }

  void put_own(const Layout& layout, const std::byte* value, Place place) {
    const Shape& shape = *layout.shape;
    if (shape.is_padded) return put("", 1);
    switch (shape.kind) {
      case SWG_WEAK: return put_watcher(layout, value);
      case SWG_CODED: return put_copy(layout, value, place);
      case SWG_HANDLE:
        return put_word(std::any_of(value, value + shape.size, [](std::byte each) { return each != std::byte{}; }) ? 1
                                                                                                                   : 0);
      case SWG_OMITTED: return;
      default: break;
    }
    if (depth_ == depth_limit) return deferred_.push_back({&layout, value, place});
    ++depth_;
    put_container(layout, value, place);
    --depth_;
  }

  void put_pointer(const Layout& layout, const std::byte* value) {
    const void* address = nullptr;
    std::memcpy(static_cast<void*>(&address), value, sizeof address);
    const std::uint32_t number = index_.number_in_newest_run(layout.target, address);
    if (number == 0 && address != nullptr) pointers_.push_back({address, next_, layout.target});
    put_word(number);
  }

  void put_watcher(const Layout& layout, const std::byte* value) {
    swg_view view{};
    layout.access.view(value, &view);
    if (view.count != 0) watchers_.push_back({view, next_, layout.target});
    put_word(0);
  }

  // The copy lives to the end, since parts of it may be deferred.
  void put_copy(const Layout& layout, const std::byte* value, Place place) {
    const void* copy = nullptr;
    auto& staged = copies_.emplace_back(nullptr, Discard{&layout.access});
    staged.reset(layout.access.stage(value, 1, &copy));
    put_values(description_.layouts[layout.shape->element], copy, 1, place);
  }

  void put_counts(const swg_view& view) {
    const std::uint64_t both = view.count | (std::min<std::uint64_t>(view.capacity, UINT32_MAX) << 32U);
    put(&both, sizeof both);
  }

  void put_dense_sequence(const Layout& layout, const std::byte* value, std::uint64_t element_size) {
    swg_view view{};
    layout.access.view(value, &view);
    if (view.count > UINT32_MAX) return overflow();
    put_counts(view);
    prefetch_after(view.data);  // Blocks that were made in turn mostly lie in turn.
    put(view.data, view.count * element_size);
  }

  void put_container(const Layout& layout, const std::byte* value, Place place) {
    swg_view view{};
    layout.access.view(value, &view);
    const swg_kind kind = layout.shape->kind;
    if (kind != SWG_SEQUENCE && kind != SWG_KEYED) return put_held(layout, value, view, place);
    const Layout& element =
        description_.layouts[kind == SWG_KEYED ? layout.shape->members[0].shape : layout.shape->element];
    if (view.count > (element.parts.empty() ? empty_elements_limit : UINT32_MAX))
      return reject(Failure::over_limit, *place, " has too many elements");
    put_counts(view);
    if (layout.access.list != nullptr) return put_listed(layout, value, view.count, place);
    put_values(element, view.data, view.count, place);
    if (element.holds_target && view.capacity > view.count) {
      const std::uint64_t size = element.shape->size;
      index_.add_vacancy(static_cast<const std::byte*>(view.data) + (view.count * size),
                         (view.capacity - view.count) * size);
    }
  }

  void put_listed(const Layout& layout, const std::byte* value, std::uint64_t count, Place place) {
    const Shape& shape = *layout.shape;
    const std::size_t width = shape.kind == SWG_KEYED ? shape.members.size() : 1;
    std::vector<const void*> addresses(count * width);
    layout.access.list(value, addresses.data());
    for (std::size_t index = 0; index < addresses.size(); ++index) {
      const ShapeIndex part = shape.kind == SWG_KEYED ? shape.members[index % width].shape : shape.element;
      put_values(description_.layouts[part], addresses[index], 1, place);
    }
  }

  void put_held(const Layout& layout, const std::byte* value, const swg_view& view, Place place) {
    const std::vector<Member>& members = layout.shape->members;
    if (view.count > members.size()) return reject(Failure::cannot_cross, *place, why_unlisted(view.unlisted_type));
    const auto holds_target = [&](const Member& member) { return description_.layouts[member.shape].holds_target; };
    if (layout.shape->kind == SWG_CHOICE && std::ranges::any_of(members, holds_target))
      index_.add_vacancy(value, layout.shape->size);
    if (view.count == 0) return put_word(0);
    const Layout& held = description_.layouts[members[view.count - 1].shape];
    if (layout.shape->kind == SWG_SHARED && put_if_met(held, view, place)) return;
    put_word(view.count);
    put_values(held, view.data, 1, place);
  }

  bool put_if_met(const Layout& held, const swg_view& view, Place place) {
    const auto number = static_cast<std::uint32_t>(shared_.size() + 1);
    const auto [entry, is_new] = shared_.emplace(view.owners, SharedObject{number, view.data, &held});
    if (is_new) return false;
    if (entry->second.address != view.data || entry->second.layout != &held) {
      reject(Failure::cannot_cross, *place, " shares its owners with a pointer to a ",
             entry->second.layout->shape->name,
             " that is not the same object; point both at the whole object, and list its type in SWG_SUBTYPES");
    }
    put_word(shared_again);
    put_word(entry->second.number);
    return true;
  }

  // The memory of a deleted object may hold something else of the state by now.
  void settle_doubtful(const void* value, const std::vector<Pointer>& doubtful) {
    AddressIndex owned(description_);
    for (const os::AddressRange& block : plain_blocks(description_, value))
      owned.add_vacancy(reinterpret_cast<const void*>(block.begin), block.end - block.begin);
    owned.seal();
    for (const Pointer& pointer : doubtful) {
      const std::uint32_t word = owned.word_for(pointer.target, pointer.address);
      std::memcpy(pointer.word, &word, sizeof word);
    }
  }

  void put_pointers(const void* value) {
    std::vector<Pointer> doubtful;
    if (!pointers_.empty()) index_.seal();
    for (const Pointer& pointer : pointers_) {
      const std::uint32_t word = index_.word_for(pointer.target, pointer.address);
      std::memcpy(pointer.word, &word, sizeof word);
      if (word == outside && description_.targets[pointer.target].can_be_gone) doubtful.push_back(pointer);
    }
    if (!doubtful.empty()) settle_doubtful(value, doubtful);
    for (const Watcher& watcher : watchers_) {
      std::uint32_t word = outside;
      if (const auto found = shared_.find(watcher.view.owners); found != shared_.end()) {
        const SharedObject& object = found->second;
        const auto offset = object.layout->offset_of(watcher.target);
        if (offset && static_cast<const std::byte*>(object.address) + *offset == watcher.view.data)
          word = object.number;
      }
      std::memcpy(watcher.word, &word, sizeof word);
    }
  }

  const Description& description_;
  std::span<std::byte> buffer_;
  std::byte* next_;
  std::byte* end_;
  os::AddressRange image_;
  int depth_ = 0;
  std::optional<Error> error_;
  AddressIndex index_;
  std::deque<Deferred> deferred_;
  std::vector<Pointer> pointers_;
  std::vector<Watcher> watchers_;
  std::unordered_map<const void*, SharedObject> shared_;
  std::vector<std::unique_ptr<void, Discard>> copies_;
};

}  // namespace

Result<std::size_t> save(const Description& description, const void* value, std::span<std::byte> buffer,
                         os::AddressRange image) {
  if (description.flaw) return tl::unexpected(*description.flaw);
  return Saver(description, buffer, image).save(value);
}

}  // namespace swapgate::values
