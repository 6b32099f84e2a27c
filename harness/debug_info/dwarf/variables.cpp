#include "debug_info/dwarf/variables.hpp"

#include <dwarf.h>

#include <span>

namespace swapgate::harness::dwarf {
namespace {

constexpr int variable_depth_limit = 200;
constexpr unsigned char wasm_location = 0xed;  // DW_OP_WASM_location

// The number that the first step of a location pushes, which split DWARF keeps in a table.
std::optional<std::uint64_t> first_operand(Dwarf_Attribute& location, const Dwarf_Op* steps, bool is_indexed) {
  if (!is_indexed) return steps->number;
  Dwarf_Attribute entry;
  Dwarf_Addr number = 0;
  if (::dwarf_getlocation_attr(&location, steps, &entry) != 0) return std::nullopt;
  if (::dwarf_formaddr(&entry, &number) != 0 && ::dwarf_formudata(&entry, &number) != 0) return std::nullopt;
  return number;
}

// In WebAssembly, a base from a global plus an offset: for a side module's statics, and for a thread's variables. libdw
// does not decode that.
void add_if_based(const Die& variable, Dwarf_Attribute& location, const Dwarf_Block& block, Variables& variables) {
  constexpr std::size_t base_bytes = 6;  // The operation, the kind of place, and the global's number.
  if (block.length < base_bytes + 3 || block.data[1] != 3 || block.data[block.length - 1] != DW_OP_plus) return;
  const std::span operand(block.data + base_bytes + 1, block.length - base_bytes - 2);
  Dwarf_Op step{.atom = block.data[base_bytes]};
  const bool is_indexed = step.atom == DW_OP_addrx;
  if (operand.size() > sizeof step.number) return;
  for (std::size_t index = 0; index < operand.size(); ++index) {
    const std::uint64_t byte = operand[index];
    step.number |= is_indexed ? (byte & 0x7fU) << (7 * index) : byte << (8 * index);
  }
  auto& places = is_indexed || step.atom == DW_OP_addr ? variables.by_address : variables.by_thread_offset;
  if (const auto place = first_operand(location, &step, is_indexed)) places.emplace(*place, variable);
}

void add_pieces(const Die& variable, Dwarf_Attribute& location, std::span<const Dwarf_Op> steps, Variables& variables) {
  std::uint64_t offset = 0;
  for (std::size_t index = 0; index + 1 < steps.size(); ++index) {
    const Dwarf_Op& step = steps[index];
    const Dwarf_Op& extent = steps[index + 1];
    if (step.atom == DW_OP_piece) offset += step.number;
    const bool is_indexed = step.atom == DW_OP_addrx || step.atom == DW_OP_GNU_addr_index;
    if (step.atom != DW_OP_addr && !is_indexed) continue;
    if (extent.atom != DW_OP_piece && extent.atom != DW_OP_deref_size) continue;
    if (const auto place = first_operand(location, &step, is_indexed)) {
      variables.pieces.emplace(*place, Variables::Piece{.variable = variable, .offset = offset, .size = extent.number});
    }
  }
}

void add_if_fixed(const Die& variable, Variables& variables) {
  Dwarf_Attribute location;
  if (::dwarf_attr(variable.raw(), DW_AT_location, &location) == nullptr) return;
  // Most are locals, and libdw would keep each expression that it decodes.
  Dwarf_Block block;
  if (::dwarf_formblock(&location, &block) != 0 || block.length < 2 || *block.data == DW_OP_fbreg) return;
  if (*block.data == wasm_location) return add_if_based(variable, location, block, variables);
  Dwarf_Op* steps = nullptr;
  std::size_t count = 0;
  if (::dwarf_getlocation(&location, &steps, &count) != 0 || count == 0) return;
  const std::uint8_t first = steps[0].atom;
  const bool is_indexed =
      first == DW_OP_addrx || first == DW_OP_GNU_addr_index || first == DW_OP_constx || first == DW_OP_GNU_const_index;
  const bool is_static = count == 1 && (first == DW_OP_addr || is_indexed);
  const bool is_thread_local =
      count == 2 && (steps[1].atom == DW_OP_form_tls_address || steps[1].atom == DW_OP_GNU_push_tls_address);
  if (!is_static && !is_thread_local) return add_pieces(variable, location, {steps, count}, variables);
  const auto place = first_operand(location, steps, is_indexed);
  if (!place) return;
  auto& places = is_static ? variables.by_address : variables.by_thread_offset;
  places.emplace(*place, variable);
}

void add_variables_in(const Die& scope, int depth, Variables& variables) {
  if (depth >= variable_depth_limit) return;
  for (const Die& child : scope) {
    const int tag = child.tag();
    if (tag == DW_TAG_variable) {
      add_if_fixed(child, variables);
    } else if (tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_lexical_block ||
               (tag == DW_TAG_subprogram && !child.has(DW_AT_declaration))) {
      add_variables_in(child, depth + 1, variables);
    }
  }
}

void add_functions_in(const Die& scope, int depth, std::map<std::uint64_t, Die>& functions) {
  if (depth >= variable_depth_limit) return;
  for (const Die& child : scope) {
    Dwarf_Addr address = 0;
    if (child.tag() == DW_TAG_namespace || child.tag() == DW_TAG_module) add_functions_in(child, depth + 1, functions);
    if (child.tag() != DW_TAG_subprogram || ::dwarf_lowpc(child.raw(), &address) != 0) continue;
    // An optimized copy may lack parameters that the function which it comes from has.
    const Die origin = child.own_link(DW_AT_abstract_origin);
    functions.emplace(address, origin.has(DW_AT_inline) ? origin : child);
  }
}

}  // namespace

void add_functions(const Die& unit, std::map<std::uint64_t, Die>& functions) { add_functions_in(unit, 0, functions); }

void add_variables(const Die& unit, Variables& variables) { add_variables_in(unit, 0, variables); }

}  // namespace swapgate::harness::dwarf
