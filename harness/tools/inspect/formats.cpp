#include "tools/inspect/formats.hpp"

#include <algorithm>

#include "debug_info/wasm/facts.hpp"
#include "tools/inspect/wasm/checks.hpp"
#include "tools/inspect/windows/parts.hpp"

namespace swapgate::harness {

const InspectedFormat& inspected_format(ImageFormat format) {
  static const std::vector<InspectedFormat> rows{
      {.format = ImageFormat::elf,
       .architecture = native_architecture,
       .parts = {{"linking", check_linking},
                 {"loader", check_loader_demands},
                 {"unloading", check_unloading},
                 {"shadowing", check_shadowing},
                 {"identity", check_host_core},
                 {"entries", check_entries},
                 {"statics", check_statics},
                 {"floats", check_float_modes},
                 {"hazards", check_hazards},
                 {"shared-types", check_shared_types}}},
      {.format = ImageFormat::wasm,
       .architecture = wasm::architecture,
       .parts = {{"linking", wasm::check_interface}, {"entries", check_entries}, {"statics", check_statics}},
       .check_reload = wasm::check_reload},
      {.format = ImageFormat::pe,
       .architecture = native_architecture,
       .parts = {{"linking", windows::check_imports},
                 {"pdb", windows::check_pdb},
                 {"identity", check_host_core},
                 {"entries", check_entries},
                 {"statics", check_statics},
                 {"hazards", check_hazards},
                 {"callbacks", windows::check_loader_callbacks},
                 {"runtimes", windows::check_c_runtimes},
                 {"shared-types", check_shared_types}}},
  };
  return *std::ranges::find(rows, format, &InspectedFormat::format);
}

}  // namespace swapgate::harness
