// A library for Windows mostly has `new` and `delete` linked in, so this watches the C runtime's functions as well.
#include "support/os/freed_memory.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>

#include "images.hpp"
#include "support/os/watched_imports.hpp"

namespace swapgate::os {
namespace {

// Windows charges for memory that is never touched, so the marks come in small leaves, each made when its MiB is first
// freed in.
constexpr unsigned leaf_bits = 20;
constexpr unsigned branch_bits = 32;
constexpr std::size_t leaf_bytes = std::size_t{1} << leaf_bits;
constexpr std::size_t leaves_in_branch = std::size_t{1} << (branch_bits - leaf_bits);

using Leaf = std::atomic<std::uint8_t*>;
std::array<std::atomic<Leaf*>, std::size_t{1} << (address_bits - branch_bits)> mark_branches;

template <class Item>
Item* part_in(std::atomic<Item*>& slot, std::size_t count, bool makes_it) {
  Item* present = slot.load(std::memory_order_acquire);
  if (present != nullptr || !makes_it) return present;
  void* made = ::VirtualAlloc(nullptr, count * sizeof(Item), MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
  if (made == nullptr || slot.compare_exchange_strong(present, static_cast<Item*>(made)))
    return static_cast<Item*>(made);
  ::VirtualFree(made, 0, MEM_RELEASE);
  return present;
}

// Null if there are none.
std::uint8_t* marks_at(std::uintptr_t address, bool makes_them) {
  if (address == 0 || address >> address_bits != 0) return nullptr;
  Leaf* branch = part_in(mark_branches[address >> branch_bits], leaves_in_branch, makes_them);
  if (branch == nullptr) return nullptr;
  std::uint8_t* leaf =
      part_in(branch[(address >> leaf_bits) % leaves_in_branch], leaf_bytes >> granule_bits, makes_them);
  return leaf != nullptr ? leaf + ((address % leaf_bytes) >> granule_bits) : nullptr;
}

std::atomic<std::size_t (*)(void*)> size_of_block;  // Of the runtime whose `free` is watched.

template <int Number>
void* watched_realloc(void* block, std::size_t size) {
  return mark_as_live(call_original<Number, void*>(block, size), size);
}

template <int Number>
void watched_free(void* block) {
  constexpr auto original = [](void* address, std::size_t) { call_original<Number, void>(address); };
  if (postponed_frees != nullptr) return postponed_frees->add(original, block, 0);
  if (auto* const size_of = size_of_block.load(); block != nullptr && size_of != nullptr && !ignores_frees)
    mark_block(block, size_of(block), true);
  original(block, 0);
}

void watch_import(const ImportSlot& import) {
  using Word = std::uintptr_t;
  static const std::array watched{
      import_row<0>("malloc", watched_new<0>),
      import_row<1>("calloc", watched_calloc<1>),
      import_row<2>("realloc", watched_realloc<2>),
      import_row<3>("free", watched_free<3>),
      import_row<4>("_aligned_malloc", watched_new<4, Word>),
      import_row<5>("_aligned_free", watched_delete<5>),
      import_row<6>("_Znwy", watched_new<6>),
      import_row<7>("_Znay", watched_new<7>),
      import_row<8>("_ZnwyRKSt9nothrow_t", watched_new<8, Word>),
      import_row<9>("_ZnayRKSt9nothrow_t", watched_new<9, Word>),
      import_row<10>("_ZnwySt11align_val_t", watched_new<10, Word>),
      import_row<11>("_ZnaySt11align_val_t", watched_new<11, Word>),
      import_row<12>("_ZdlPv", watched_delete<12>),
      import_row<13>("_ZdlPvSt11align_val_t", watched_delete<13, Word>),
      import_row<14>("_ZdlPvy", watched_sized_delete<14>),
      import_row<15>("_ZdlPvySt11align_val_t", watched_sized_delete<15, Word>),
  };
  const auto row = std::ranges::find(watched, import.name, &WatchedImport::name);
  if (row == watched.end() || !row->wrap(*import.slot)) return;
  if (import.name == "free") size_of_block = find_function<std::size_t(void*)>(image_at(*import.slot), "_msize");
  redirect(import, row->wrapper);
}

}  // namespace

void mark_block(const void* block, std::size_t size, bool is_freed) {
  if (block == nullptr) return;
  for (auto address = reinterpret_cast<std::uintptr_t>(block); size > 0;) {
    const std::size_t part = std::min(size, leaf_bytes - (address % leaf_bytes));
    if (std::uint8_t* marks = marks_at(address, is_freed))
      std::memset(marks, is_freed ? 1 : 0, (part + (1U << granule_bits) - 1) >> granule_bits);
    address += part;
    size -= part;
  }
}

void watch_allocations(AddressRange library) noexcept try {
  if (library.begin == library.end) return;
  const Path folder = path_of_image(reinterpret_cast<HMODULE>(library.begin)).parent_path();
  for (const HMODULE image : loaded_images()) {
    if (path_of_image(image).parent_path() == folder) for_each_import(image, watch_import);
  }
} catch (const std::bad_alloc&) {
  return;
}

bool was_freed(const void* address) noexcept {
  const std::uint8_t* mark = marks_at(reinterpret_cast<std::uintptr_t>(address), false);
  return mark != nullptr && *mark != 0;
}

}  // namespace swapgate::os
