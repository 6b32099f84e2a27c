#include "address_index.hpp"

#include <algorithm>
#include <bit>

#include "stream.hpp"
#include "support/os/freed_memory.hpp"

namespace swapgate::values {

void AddressIndex::add(const Layout& layout, const std::byte* first, std::uint64_t count) {
  const auto number = static_cast<std::uint32_t>(count_ + 1);
  const std::uint64_t stride = layout.shape->size;
  for (const View& view : layout.views) {
    if (!description_.targets[view.target].has_plain_pointers) continue;
    const std::uintptr_t begin = reinterpret_cast<std::uintptr_t>(first) + view.offset;
    if (count == 1) {
      tables_[view.target].singles.push_back({begin, number});
    } else if (stride > 0) {
      tables_[view.target].runs.push_back({begin, begin + (count * stride), stride, number});
    }
  }
  count_ += count;
}

void AddressIndex::add_vacancy(const void* begin, std::uint64_t size) {
  const auto address = reinterpret_cast<std::uintptr_t>(begin);
  vacancies_.push_back({.begin = address, .end = address + size, .first_number = 1});
}

void AddressIndex::seal() {
  sort(vacancies_);
  for (Table& table : tables_) {
    sort(table.runs);
    if (table.singles.empty()) continue;
    std::vector<Single> hashed(std::bit_ceil(table.singles.size() + (table.singles.size() / 4) + 1));
    for (const Single& single : table.singles) hashed[slot_of(hashed, single.address)] = single;
    table.singles = std::move(hashed);
  }
}

std::uint32_t AddressIndex::word_for(TargetIndex target, const void* pointer) const {
  const auto address = reinterpret_cast<std::uintptr_t>(pointer);
  const Table& table = tables_[target];
  std::uint32_t number = table.singles.empty() ? 0 : table.singles[slot_of(table.singles, address)].number;
  if (number == 0) number = find(table.runs, address);
  if (number != 0) return number;
  const bool is_gone =
      description_.targets[target].can_be_gone && (find(vacancies_, address) != 0 || os::was_freed(pointer));
  return is_gone ? gone : outside;
}

void AddressIndex::sort(std::vector<Run>& runs) {
  std::ranges::sort(runs, {}, &Run::begin);
  std::uintptr_t reach = 0;
  for (Run& run : runs) run.reach = reach = std::max(reach, run.end);
}

std::uint32_t AddressIndex::find(const std::vector<Run>& runs, std::uintptr_t address) {
  const auto after = std::ranges::upper_bound(runs, address, {}, &Run::begin);
  for (auto run = std::make_reverse_iterator(after); run != runs.rend() && run->reach > address; ++run) {
    if (const std::uint32_t number = run->number_at(address)) return number;
  }
  return 0;
}

// Where it is, or else the free slot where it belongs.
std::size_t AddressIndex::slot_of(const std::vector<Single>& singles, std::uintptr_t address) {
  const std::size_t mask = singles.size() - 1;
  std::size_t slot = ((address * 0x9e37'79b9'7f4a'7c15U) >> 32U) & mask;
  while (singles[slot].number != 0 && singles[slot].address != address) slot = (slot + 1) & mask;
  return slot;
}

}  // namespace swapgate::values
