// Decodes x86-64 code, as far as it refers to other addresses.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace swapgate::harness {

// An instruction that names an address by its distance.
struct CodeReference {
  enum class Kind : std::uint8_t {
    branch,               // Calls the target, or jumps to it.
    branch_through_slot,  // Calls or jumps to the address that the target holds.
    data,                 // Reads or writes the target, or takes its address.
  };

  std::uint64_t site = 0;  // Where the instruction starts.
  std::uint64_t target = 0;
  Kind kind = Kind::data;
};

// `code` starts with an instruction, and is loaded at `address`.
std::vector<CodeReference> decode_references(std::string_view code, std::uint64_t address);

// Bytes that would be a call or a jump to another function, if an instruction started there.
struct PossibleBranch {
  std::uint64_t target = 0;  // Or its slot.
  std::uint64_t site = 0;

  auto operator<=>(const PossibleBranch&) const = default;
};

// Adds each real one, and some that lie inside other instructions. It is many times faster than decoding, and so serves
// to choose the functions that are worth decoding.
void add_possible_branches(std::string_view code, std::uint64_t address, std::vector<PossibleBranch>& branches);
// The same for instructions that load a register from a slot.
void add_possible_loads(std::string_view code, std::uint64_t address, std::vector<PossibleBranch>& loads);

// Of the first call at or after that offset in a function, under Windows' convention. Nothing unless it is a constant.
std::optional<std::uint32_t> first_argument_of_call(std::string_view function, std::size_t offset);

}  // namespace swapgate::harness
