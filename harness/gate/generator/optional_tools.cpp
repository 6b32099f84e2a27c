#include "gate/generator/optional_tools.hpp"

#include <fmt/ranges.h>

#include <array>
#include <map>

#include "gate/generator/program.hpp"
#include "results/missing_tools.hpp"
#include "system/rows.hpp"
#include "system/text.hpp"
#include "targets/linux/processes.hpp"
#include "targets/wine/mingw.hpp"
#include "targets/wine/server.hpp"

namespace swapgate::harness {
namespace {

// It runs in a new folder, which has `file` with that text.
Result<> try_command(const Words& command, const char* file = "trial.c",
                     std::string_view text = "#include <stdlib.h>\nint main(void) { return malloc(1) == NULL; }\n") {
  const TemporaryFolder folder;
  write_bytes(folder.path() / file, text);
  try {
    const Finished finished =
        run_to_end({.arguments = command, .environment = {std::string(generator_mark)}, .folder = folder.path()});
    return finished.exit.succeeded() ? Result<>() : fail(finished.output);
  } catch (const ToolError& error) {
    return fail(error.what());
  }
}

Result<> ask_for_version(const std::string& program) { return try_command({program, "--version"}); }

Result<> try_link(const Words& compiler, const char* flag) {
  return try_command(compiler + Words{"-shared", "-fPIC", flag, "trial.c", "-o", "trial.so"});
}

Result<> try_cpp(const Toolchain& tools) {
  return try_command(tools.cpp + Words{"-fsyntax-only", "trial.cpp"}, "trial.cpp", "#include <cstddef>\n");
}

Result<> try_cmake(const Toolchain&) {
  return try_command({"cmake", "-P", "trial.cmake"}, "trial.cmake", "cmake_minimum_required(VERSION 3.21)\n");
}

Result<> try_node(const Toolchain&) {
  return try_command({"node", "trial.js"}, "trial.js",
                     "console.log(process.version); process.exit(+(parseInt(process.versions.node) < 18));\n");
}

Result<> try_mingw(const Toolchain&) {
  return ask_for_version(mingw_program("gcc")).and_then([] { return ask_for_version(mingw_program("g++")); });
}

}  // namespace

const OptionalTool& optional_tool(std::string_view name) {
  using enum Software;
  using Tools = const Toolchain&;
  static constexpr auto rows = std::to_array<OptionalTool>({
      {"c++", "a C++ compiler", cpp_compiler, try_cpp},
      {"static-libstdcxx", "the static C++ library", std::nullopt,
       [](Tools tools) { return try_link(tools.cpp, "-static-libstdc++"); }, "on Fedora: dnf install libstdc++-static"},
      {"asan", "AddressSanitizer's runtime", std::nullopt,
       [](Tools tools) { return try_link(tools.c, "-fsanitize=address"); }, "`swapgate doctor` names its package"},
      {"objcopy", "objcopy", binutils, [](Tools) { return ask_for_version("objcopy"); }},
      {"bfd", "the linker GNU ld", binutils, [](Tools tools) { return try_link(tools.c, "-fuse-ld=bfd"); }},
      {"gold", "the linker gold", gold, [](Tools tools) { return try_link(tools.c, "-fuse-ld=gold"); }},
      {"lld", "the linker lld", lld, [](Tools tools) { return try_link(tools.c, "-fuse-ld=lld"); }},
      {"mold", "the linker mold", mold, [](Tools tools) { return try_link(tools.c, "-fuse-ld=mold"); }},
      {"rustc", "rustc", rustc, [](Tools) { return ask_for_version("rustc"); }},
      {"cmake", "CMake", cmake, try_cmake},
      {"ninja", "Ninja", ninja, [](Tools) { return ask_for_version("ninja"); }},
      {"flock", "flock", Software::flock, [](Tools) { return ask_for_version("flock"); }},
      {"zig", "Zig", std::nullopt, [](Tools) { return try_command({"zig", "version"}); },
       "micromamba install -c conda-forge zig"},
      {"wasm-clang", "Clang for wasm32-wasi", wasm_compiler,
       [](Tools) { return find_wasm_compiler().empty() ? fail("") : Result<>(); }},
      {"node", "Node 18", node, try_node},
      {"wine", "Wine", wine, [](Tools) { return Wine::find() ? Result<>() : fail(""); }},
      {"mingw", "MinGW", mingw, try_mingw},
  });
  return row_named<OptionalTool>(rows, name);
}

Words missing_among(const Words& tools, const Toolchain& toolchain) {
  static std::map<Words, bool> tried;  // By the tool and the compilers.
  Words missing;
  for (const std::string& tool : tools) {
    const Words trial = Words{tool} + toolchain.c + toolchain.cpp;
    if (!tried.contains(trial)) tried.emplace(trial, optional_tool(tool).trial(toolchain).has_value());
    if (!tried.at(trial) && std::ranges::count(missing, tool) == 0) missing.push_back(tool);
  }
  return missing;
}

reports::CaseResult skip_for_want_of(const Words& tools, std::string id) {
  std::vector<std::string_view> names;
  std::vector<Software> wanted;
  Words commands;
  for (const std::string& name : tools) {
    const OptionalTool& tool = optional_tool(name);
    names.push_back(tool.what);
    if (tool.software) {
      wanted.push_back(*tool.software);
    } else {
      commands.emplace_back(tool.cure);
    }
  }
  if (!wanted.empty()) commands.insert(commands.begin(), how_to_install(wanted));
  const std::string what = fmt::format("{} ({})", fmt::join(names, " and "), fmt::join(commands, "; "));
  return {.id = std::move(id),
          .verdict = reports::Verdict::skip,
          .reason = "missing or broken on this machine: " + what,
          .needs = {concat(need_of_tools, what)}};
}

void require_tools(const Subject& subject, Words tools) {
  for (const Words* command : {&subject.prepare, &subject.build, &subject.command}) {
    for (const char* tool : {"rustc", "zig", "node", "cmake"}) {
      if (!command->empty() && command->front() == tool) tools.emplace_back(tool);
    }
  }
  Words missing = missing_among(tools, {});
  if (!missing.empty()) throw ToolError("{}", skip_for_want_of(missing, "").reason);
}

// Only a link shows that the linker and both libraries are there.
const Words& find_wasm_compiler() {
  static const Words found = [] {
    for (const char* name : {"clang-19", "clang"}) {
      Words compiler{name, "--target=wasm32-wasi"};
      if (try_command(compiler + Words{"trial.c"})) return compiler;
    }
    return Words();
  }();
  return found;
}

}  // namespace swapgate::harness
