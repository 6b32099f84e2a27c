// Holds the shapes of a module's types. It is what describing them needs that is no template, and so compiles once.
#pragma once

#include <cstdlib>
#include <cstring>

#include "swapgate/detail/spelling.hpp"
#include "swapgate/schema.h"

namespace swapgate::detail {

class Catalogue;
using Describer = const swg_shape* (*)(Catalogue&);

// Zeroed memory in which the members of a type are located. A large one touches no page.
class Zeros {
 public:
  Zeros(std::size_t size, std::size_t alignment) : block_(std::calloc(1, size + alignment)), size_(size) {
    if (block_ == nullptr) std::abort();
    start_ = static_cast<char*>(block_) + (-reinterpret_cast<uintptr_t>(block_) % alignment);
  }
  Zeros(const Zeros&) = delete;
  Zeros& operator=(const Zeros&) = delete;
  ~Zeros() { std::free(block_); }

  [[nodiscard]] const void* start() const { return start_; }
  [[nodiscard]] uint64_t offset_of(const volatile void* address) const {
    return reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(start_);
  }
  [[nodiscard]] bool holds(const volatile void* address) const { return offset_of(address) < size_; }

 private:
  void* block_;
  char* start_ = nullptr;
  std::size_t size_;
};

class Catalogue {
 public:
  Catalogue() = default;
  Catalogue(const Catalogue&) = delete;
  Catalogue& operator=(const Catalogue&) = delete;
  ~Catalogue() {
    while (blocks_ != nullptr) {
      Block* block = blocks_;
      blocks_ = block->next;
      std::free(block);
    }
  }

  // Its kind is 0 if it is new. With no identity it always is.
  swg_shape& shape(const void* identity, std::size_t size, const char* spelling) {
    for (Entry* entry = entries_; identity != nullptr && entry != nullptr; entry = entry->next) {
      if (entry->shape.identity == identity) return entry->shape;
    }
    auto* entry = static_cast<Entry*>(allocate(sizeof(Entry)));
    entry->next = entries_;
    entries_ = entry;
    entry->shape.struct_size = sizeof(swg_shape);
    entry->shape.name = keep(type_name(spelling));
    entry->shape.size = size;
    entry->shape.identity = identity;
    return entry->shape;
  }

  // A shape of its own, with its own list of members.
  swg_shape& copy(const swg_shape& original) {
    auto* shape = static_cast<swg_shape*>(copy_of(&original, sizeof original, sizeof original));
    const std::size_t size = original.member_count * sizeof(swg_member);
    shape->members = static_cast<swg_member*>(copy_of(original.members, size, 2 * size));
    return *shape;
  }

  // The rest of the room is zeros.
  void* copy_of(const void* bytes, std::size_t size, std::size_t room) {
    void* copy = allocate(room);
    return size > 0 ? std::memcpy(copy, bytes, size) : copy;
  }

  const char* keep(Text text) { return static_cast<char*>(copy_of(text.begin, text.size, text.size + 1)); }

  // Gives "owner::name".
  const char* qualify(Text owner, const char* name) {
    const std::size_t size = std::strlen(name);
    auto* qualified = static_cast<char*>(copy_of(owner.begin, owner.size, owner.size + 2 + size + 1));
    std::memcpy(qualified + owner.size, "::", 2);
    std::memcpy(qualified + owner.size + 2, name, size);
    return qualified;
  }

  void add_member(swg_shape& shape, const char* name, const swg_shape* type, uint64_t offset) {
    const swg_member member{name, type, offset};
    shape.members = static_cast<swg_member*>(append(shape.members, shape.member_count, &member, sizeof member));
  }
  // Adds one if there is none at that offset.
  void replace_member(swg_shape& shape, uint64_t offset, const swg_shape& type) {
    for (uint32_t index = 0; index < shape.member_count; ++index) {
      auto& member = const_cast<swg_member&>(shape.members[index]);
      if (member.offset != offset || member.shape->size != type.size) continue;
      member.shape = &type;
      return;
    }
    add_member(shape, type.name, &type, offset);
  }
  void add_base(swg_shape& shape, const swg_base& base) {
    shape.bases = static_cast<swg_base*>(append(shape.bases, shape.base_count, &base, sizeof base));
  }
  void add_enumerator(swg_shape& shape, const swg_enumerator& enumerator) {
    shape.enumerators =
        static_cast<swg_enumerator*>(append(shape.enumerators, shape.enumerator_count, &enumerator, sizeof enumerator));
  }
  void add_change(swg_shape& shape, const swg_change& change) {
    shape.changes = static_cast<swg_change*>(append(shape.changes, shape.change_count, &change, sizeof change));
  }

  // One that is not in the object, as a bit-field's copy is not, is left to the debug info. `types` ends with null.
  void add_members(swg_shape& shape, Names names, const Describer* types, const volatile void* const* addresses,
                   const Zeros& object) {
    for (; *types != nullptr; ++types, ++addresses) {
      const char* name = names.text != nullptr ? keep(names.take()) : nullptr;
      if (object.holds(*addresses)) add_member(shape, name, (*types)(*this), object.offset_of(*addresses));
      if (name == nullptr || !object.holds(*addresses)) shape.flags |= SWG_PARTIAL;
    }
  }

  // Puts the name of their class before those of the members from `first` on.
  void qualify_members(swg_shape& shape, uint32_t first, Text owner) {
    for (uint32_t index = first; index < shape.member_count; ++index) {
      const char*& name = const_cast<swg_member&>(shape.members[index]).name;
      name = qualify(owner, name);
    }
  }

  // `spelling` lists `count` values, from `first` up.
  void add_enumerators(swg_shape& shape, const char* spelling, int64_t first, int64_t count) {
    const char* item = after(spelling, "Values = ") + 1;
    for (int64_t index = 0; index < count; ++index) {
      const char* end = end_of_item(item);
      const Text name = last_word(item, end);
      item = end + 1;
      if (name.size == 0 || (name.begin[0] >= '0' && name.begin[0] <= '9')) continue;
      add_enumerator(shape, {keep(name), first + index});
    }
  }

 private:
  struct alignas(16) Block {
    Block* next;
  };
  struct Entry {
    swg_shape shape;
    Entry* next;
  };

  void* allocate(std::size_t size) {
    auto* block = static_cast<Block*>(std::calloc(1, sizeof(Block) + size));
    if (block == nullptr) std::abort();
    block->next = blocks_;
    blocks_ = block;
    return block + 1;
  }

  // A list has room up to the next power of two.
  void* append(const void* list, uint32_t& count, const void* item, std::size_t size) {
    void* room = const_cast<void*>(list);
    if ((count & (count - 1)) == 0) room = copy_of(list, count * size, ((std::size_t{2} * count) + 1) * size);
    std::memcpy(static_cast<char*>(room) + (count++ * size), item, size);
    return room;
  }

  Block* blocks_ = nullptr;
  Entry* entries_ = nullptr;
};

}  // namespace swapgate::detail
