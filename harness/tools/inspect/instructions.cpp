#include "tools/inspect/instructions.hpp"

#include <Zydis/Zydis.h>

#include <array>
#include <cstring>
#include <optional>

#include "support/invariant.hpp"

namespace swapgate::harness {
namespace {

ZydisDecoder make_decoder() {
  ZydisDecoder decoder;
  const ZyanStatus status = ::ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  invariant(ZYAN_SUCCESS(status), "Zydis decodes x86-64");
  ::ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);  // The raw fields are enough.
  return decoder;
}

std::optional<CodeReference> reference_of(const ZydisDecodedInstruction& instruction, std::uint64_t site) {
  using enum CodeReference::Kind;
  if ((instruction.attributes & ZYDIS_ATTRIB_IS_RELATIVE) == 0) return std::nullopt;
  const std::uint64_t end = site + instruction.length;
  const auto& immediate = instruction.raw.imm[0];
  if (immediate.is_relative != 0) return CodeReference{.site = site, .target = end + immediate.value.u, .kind = branch};
  const bool is_branch = instruction.mnemonic == ZYDIS_MNEMONIC_CALL || instruction.mnemonic == ZYDIS_MNEMONIC_JMP;
  return CodeReference{.site = site,
                       .target = end + static_cast<std::uint64_t>(instruction.raw.disp.value),
                       .kind = is_branch ? branch_through_slot : data};
}

bool is_ecx(const ZydisDecodedOperand& operand) {
  return operand.type == ZYDIS_OPERAND_TYPE_REGISTER &&
         (operand.reg.value == ZYDIS_REGISTER_ECX || operand.reg.value == ZYDIS_REGISTER_RCX);
}

// Whether these two bytes end the opcode of a call or an unconditional jump with a 32-bit distance.
bool may_end_branch_opcode(unsigned char previous, unsigned char last) {
  constexpr unsigned char direct_call = 0xe8;
  constexpr unsigned char direct_jump = 0xe9;
  constexpr unsigned char indirect = 0xff;
  constexpr unsigned char call_through_slot = 0x15;
  constexpr unsigned char jump_through_slot = 0x25;
  if (last == direct_call || last == direct_jump) return true;
  return previous == indirect && (last == call_through_slot || last == jump_through_slot);
}

}  // namespace

std::vector<CodeReference> decode_references(std::string_view code, std::uint64_t address) {
  static const ZydisDecoder decoder = make_decoder();
  std::vector<CodeReference> references;
  for (std::size_t offset = 0; offset < code.size();) {
    ZydisDecodedInstruction instruction;
    const ZyanStatus status =
        ::ZydisDecoderDecodeInstruction(&decoder, nullptr, code.data() + offset, code.size() - offset, &instruction);
    if (!ZYAN_SUCCESS(status)) {
      ++offset;  // Data among the code. Decoding soon falls into step again.
      continue;
    }
    if (const auto reference = reference_of(instruction, address + offset)) references.push_back(*reference);
    offset += instruction.length;
  }
  return references;
}

void add_possible_branches(std::string_view code, std::uint64_t address, std::vector<PossibleBranch>& branches) {
  std::int32_t distance = 0;
  unsigned char previous = 0;
  for (std::size_t offset = 0; offset + sizeof distance < code.size(); ++offset) {
    const auto byte = static_cast<unsigned char>(code[offset]);
    if (may_end_branch_opcode(previous, byte)) {
      std::memcpy(&distance, code.data() + offset + 1, sizeof distance);
      const std::uint64_t end = address + offset + 1 + sizeof distance;
      branches.push_back(
          {.target = end + static_cast<std::uint64_t>(std::int64_t{distance}), .site = address + offset});
    }
    previous = byte;
  }
}

void add_possible_loads(std::string_view code, std::uint64_t address, std::vector<PossibleBranch>& loads) {
  constexpr char move_to_register = '\x8b';
  constexpr unsigned operand_mask = 0xc7;
  constexpr unsigned relative_operand = 0x05;
  std::int32_t distance = 0;
  for (std::size_t offset = code.find(move_to_register);
       offset < code.size() && code.size() - offset >= 2 + sizeof distance;
       offset = code.find(move_to_register, offset + 1)) {
    if ((static_cast<unsigned char>(code[offset + 1]) & operand_mask) != relative_operand) continue;
    std::memcpy(&distance, code.data() + offset + 2, sizeof distance);
    const std::uint64_t end = address + offset + 2 + sizeof distance;
    loads.push_back({.target = end + static_cast<std::uint64_t>(std::int64_t{distance}), .site = address + offset});
  }
}

std::optional<std::uint32_t> first_argument_of_call(std::string_view function, std::size_t offset) {
  ZydisDecoder decoder = make_decoder();
  ::ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_FALSE);
  std::optional<std::uint32_t> constant;
  ZydisDecodedInstruction instruction;
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands{};
  for (std::string_view code = function;
       ZYAN_SUCCESS(::ZydisDecoderDecodeFull(&decoder, code.data(), code.size(), &instruction, operands.data()));
       code.remove_prefix(instruction.length)) {
    const ZydisDecodedOperand& target = operands[0];
    const ZydisDecodedOperand& source = operands[1];
    const bool is_branch = instruction.mnemonic == ZYDIS_MNEMONIC_CALL || instruction.mnemonic == ZYDIS_MNEMONIC_JMP;
    if (is_branch && function.size() - code.size() >= offset) return constant;
    if (is_branch) constant.reset();
    if (!is_ecx(target) || (target.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) == 0) continue;
    constant.reset();
    if (instruction.mnemonic == ZYDIS_MNEMONIC_XOR && is_ecx(source)) constant = 0;
    if (instruction.mnemonic == ZYDIS_MNEMONIC_MOV && source.type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
      constant = static_cast<std::uint32_t>(source.imm.value.u);
    }
  }
  return std::nullopt;
}

}  // namespace swapgate::harness
