// Finds the number of the object that a pointer points at, among those that a save has met.
#pragma once

#include "description.hpp"

namespace swapgate::values {

class AddressIndex {
 public:
  explicit AddressIndex(const Description& description)
      : description_(description), tables_(description.targets.size()) {}

  // Numbers `count` values that follow each other.
  void add(const Layout& layout, const std::byte* first, std::uint64_t count);
  // Memory of the state in which an object may have been.
  void add_vacancy(const void* begin, std::uint64_t size);
  // After the last of those two.
  void seal();

  // Before it is sealed: the number of the object, if that is in the newest run of its type, and otherwise 0.
  [[nodiscard]] std::uint32_t number_in_newest_run(TargetIndex target, const void* pointer) const {
    const std::vector<Run>& runs = tables_[target].runs;
    return runs.empty() ? 0 : runs.back().number_at(reinterpret_cast<std::uintptr_t>(pointer));
  }
  // The word that stands for the pointer in a checkpoint.
  [[nodiscard]] std::uint32_t word_for(TargetIndex target, const void* pointer) const;
  [[nodiscard]] std::uint64_t count() const { return count_; }

 private:
  struct Single {
    std::uintptr_t address = 0;
    std::uint32_t number = 0;
  };
  // Runs may lie in each other, so each knows how far it and all before it reach.
  struct Run {
    std::uintptr_t begin = 0;
    std::uintptr_t end = 0;
    std::uint64_t stride = 1;
    std::uint32_t first_number = 0;
    std::uintptr_t reach = 0;

    [[nodiscard]] std::uint32_t number_at(std::uintptr_t address) const {
      const std::uint64_t distance = address - begin;
      return distance < end - begin && distance % stride == 0
                 ? first_number + static_cast<std::uint32_t>(distance / stride)
                 : 0;
    }
  };
  struct Table {
    std::vector<Single> singles;  // Once it is sealed, a hash table.
    std::vector<Run> runs;
  };

  static void sort(std::vector<Run>& runs);
  static std::uint32_t find(const std::vector<Run>& runs, std::uintptr_t address);
  static std::size_t slot_of(const std::vector<Single>& singles, std::uintptr_t address);

  const Description& description_;
  std::vector<Table> tables_;
  std::vector<Run> vacancies_;
  std::uint64_t count_ = 0;
};

}  // namespace swapgate::values
