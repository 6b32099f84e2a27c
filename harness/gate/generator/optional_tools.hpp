// The tools that only some scenarios or subjects need. Each is tried, since being on the PATH proves little.
#pragma once

#include "gate/generator/toolchain.hpp"
#include "swapgate/reports/results.hpp"
#include "system/packages.hpp"
#include "system/tool_error.hpp"

namespace swapgate::harness {

struct OptionalTool {
  std::string_view name;  // As the functions below take it.
  std::string_view what;  // For people.
  std::optional<Software> software;
  Result<> (*trial)(const Toolchain& toolchain);
  std::string_view cure;  // If no distribution has a package that is sure to bring it.
};
// Throws if there is none of this name.
const OptionalTool& optional_tool(std::string_view name);

// Those of the named tools that are not there, or do not work with these compilers. A process tries each once.
Words missing_among(const Words& tools, const Toolchain& toolchain);
// It says what they are, and how to get them.
reports::CaseResult skip_for_want_of(const Words& tools, std::string id);

// Throws a ToolError unless they work, and so do the optional tools that the subject's own commands start.
void require_tools(const Subject& subject, Words tools);

// Empty if no Clang can link for wasm32-wasi.
const Words& find_wasm_compiler();

}  // namespace swapgate::harness
