#include "gate/generator/toolchain.hpp"

#include <cstdlib>

#include "system/text.hpp"
#include "system/tool_error.hpp"
#include "targets/linux/processes.hpp"

namespace swapgate::harness {
namespace {

Words compiler_from(const char* variable, const char* fallback) {
  const char* value = std::getenv(variable);
  Words words = split(value != nullptr ? value : "");
  if (words.empty()) return {fallback};
  if (contains(words.front(), "/")) words.front() = std::filesystem::absolute(words.front());
  return words;
}

}  // namespace

std::string Toolchain::version_of(Words compiler) {
  compiler.emplace_back("--version");
  try {
    const Finished finished = run_to_end({.arguments = compiler});
    if (!finished.exit.succeeded()) throw ToolError("'{}' ended with {}", quote(compiler), finished.exit.describe());
    return finished.output.substr(0, finished.output.find('\n'));
  } catch (const ToolError& error) {
    throw ToolError("a compiler or build tool is missing or broken: {}", error.what());
  }
}

Toolchain Toolchain::usual() {
  return {compiler_from("CC", SWAPGATE_C_COMPILER), compiler_from("CXX", SWAPGATE_CXX_COMPILER)};
}

Toolchain Toolchain::find(const Subject& subject) {
  Toolchain toolchain = usual();
  if (!subject.compiler.empty()) toolchain.c = subject.compiler;
  if (subject.is_built_in && subject.build.empty()) toolchain.sanitizer_flags = split(SWAPGATE_SANITIZER_FLAGS);
  toolchain.version = version_of(toolchain.c);
  return toolchain;
}

}  // namespace swapgate::harness
