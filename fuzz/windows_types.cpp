// The host core's own readers of DWARF and PDB, which it uses on Windows. The input is a DLL, and then perhaps its PDB.
// Any such pair gives types or none, the same ones each time, and in a form that survives being written again.
#include <string>

#include "image/pe/reader.hpp"
#include "state/shapes.hpp"
#include "store/debug_types.hpp"
#include "store/windows/readers.hpp"
#include "target.hpp"

namespace {

using namespace swapgate;

void check_types_in(DebugEntries& entries) {
  const std::string types = encode_anchored_types(entries);
  REQUIRE(encode_anchored_types(entries) == types);
  const auto shapes = values::Shapes::decode(std::as_bytes(std::span(types)));
  if (!shapes) return;  // The runtime then takes the module for one with no debug info.
  const std::vector<std::byte> once = shapes->encode();
  REQUIRE(values::Shapes::decode(once).value().encode() == once);
}

}  // namespace

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view bytes = fuzz::as_text(data, size);
  const std::string dll(bytes.substr(0, bytes.find("Microsoft C/C++")));  // A copy, so that ASan guards its end.
  const auto image = pe::File::open(dll);
  if (!image) return 0;
  check_types_in(*open_dwarf(*image));
  const auto facts = pe::examine(dll);
  if (!facts || !facts->windows.pdb) return 0;
  if (const auto entries = open_pdb(bytes.substr(dll.size()), *image, *facts->windows.pdb)) check_types_in(*entries);
  return 0;
}
