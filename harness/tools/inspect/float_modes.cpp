// The start-up code that a compiler links in for -ffast-math. It changes the arithmetic of the thread that loads it.
#include <algorithm>

#include "system/text.hpp"
#include "tools/inspect/code_map.hpp"
#include "tools/inspect/parts.hpp"

namespace swapgate::harness {
namespace {

bool has_fast_math(const LibraryFile& file) {
  return std::ranges::any_of(file.facts().constructors,
                             [&](std::uint64_t address) { return sets_fast_math(file, address); });
}

}  // namespace

// By its code, which a stripped file has too: it stores the register MXCSR, sets the bits that flush subnormal
// results and operands to zero, and loads it again.
bool sets_fast_math(const LibraryFile& file, std::uint64_t constructor) {
  constexpr std::size_t longest_function = 32;
  constexpr std::string_view mxcsr_opcode = "\x0f\xae";
  constexpr std::string_view flush_bits("\x40\x80\x00\x00", 4);
  std::string_view code = code_at(file, constructor).substr(0, longest_function);
  code = code.substr(0, code.find('\xc3'));  // The return.
  const std::size_t bits = code.find(flush_bits);
  return bits != std::string_view::npos && code.find(mxcsr_opcode) < bits && contains(code.substr(bits), mxcsr_opcode);
}

void check_float_modes(const Inspection& inspection) {
  inspection.review.checked({"fast-math"});
  for (const LinkMap::Library& loaded : inspection.map.libraries()) {
    if (!has_fast_math(*loaded.file)) continue;
    if (loaded.is_hosts) return;  // Those come first. The process runs that way from its start.
    inspection.review.warn(
        inspection.id_of(loaded),
        {.rule = "fast-math",
         .message =
             concat(inspection.name_of(loaded), " is linked with -ffast-math, so loading it makes the host flush ",
                    "tiny floats to zero, also after the unload"),
         .name = loaded.file->name(),
         .cure =
             "leave -ffast-math, -Ofast and -funsafe-math-optimizations out of the link; compiling with them is fine",
         .cause = "fast-math-start-up",
         .harm = reports::Harm::wrong_result});
  }
}

}  // namespace swapgate::harness
