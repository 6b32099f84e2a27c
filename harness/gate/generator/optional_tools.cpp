#include "gate/generator/optional_tools.hpp"

#include <fmt/ranges.h>

#include <array>
#include <map>

#include "gate/generator/program.hpp"
#include "results/missing_tools.hpp"
#include "system/rows.hpp"
#include "system/text.hpp"
#include "targets/wine/server.hpp"

namespace swapgate::harness {
namespace {

// It runs in a new folder, which has `file` with that text.
bool trial_succeeds(const Words& command, const char* file = "trial.c",
                    std::string_view text = "#include <stdlib.h>\nint main(void) { return malloc(1) == NULL; }\n") {
  const TemporaryFolder folder;
  write_bytes(folder.path() / file, text);
  try {
    run_compiler(command, folder.path(), file);
    return true;
  } catch (const ToolError&) {
    return false;
  }
}

bool tells_its_version(const Words& program) { return trial_succeeds(program + Words{"--version"}); }

bool links_with(const Words& compiler, const char* flag) {
  return trial_succeeds(compiler + Words{"-shared", "-fPIC", flag, "trial.c", "-o", "trial.so"});
}

}  // namespace

std::span<const OptionalTool> optional_tools() {
  using Tools = const Toolchain&;
  static constexpr auto rows = std::to_array<OptionalTool>({
      {"c++", "a C++ compiler", "g++",
       [](Tools tools) {
         return trial_succeeds(tools.cpp + Words{"-fsyntax-only", "trial.cpp"}, "trial.cpp", "#include <cstddef>\n");
       }},
      {"static-libstdcxx", "the static C++ library", "g++",
       [](Tools tools) { return links_with(tools.cpp, "-static-libstdc++"); }},
      {"asan", "AddressSanitizer's runtime", "libasan8",
       [](Tools tools) { return links_with(tools.c, "-fsanitize=address"); }},
      {"objcopy", "objcopy", "binutils", [](Tools) { return tells_its_version({"objcopy"}); }},
      {"bfd", "the linker GNU ld", "binutils", [](Tools tools) { return links_with(tools.c, "-fuse-ld=bfd"); }},
      {"gold", "the linker gold", "binutils-gold", [](Tools tools) { return links_with(tools.c, "-fuse-ld=gold"); }},
      {"lld", "the linker lld", "lld", [](Tools tools) { return links_with(tools.c, "-fuse-ld=lld"); }},
      {"mold", "the linker mold", "mold", [](Tools tools) { return links_with(tools.c, "-fuse-ld=mold"); }},
      {"rustc", "rustc", "rustc", [](Tools) { return tells_its_version({"rustc"}); }},
      {"cmake", "CMake 3.21", "cmake",
       [](Tools) {
         return trial_succeeds({"cmake", "-P", "trial.cmake"}, "trial.cmake", "cmake_minimum_required(VERSION 3.21)\n");
       }},
      {"ninja", "Ninja", "ninja-build", [](Tools) { return tells_its_version({"ninja"}); }},
      {"flock", "flock", "util-linux", [](Tools) { return tells_its_version({"flock"}); }},
      {"zig", "Zig", "zig", [](Tools) { return trial_succeeds({"zig", "version"}); },
       "micromamba install -c conda-forge"},
      {"wasm-clang", "Clang for wasm32-wasi", "clang-19 lld-19 wasi-libc libclang-rt-19-dev-wasm32",
       [](Tools) { return !wasm_compiler().empty(); }},
      {"node", "Node", "nodejs", [](Tools) { return tells_its_version({"node"}); }},
      {"wine", "Wine", "wine64 wine", [](Tools) { return Wine::find().has_value(); }},
      {"mingw", "MinGW", "g++-mingw-w64-x86-64-posix",
       [](Tools) { return tells_its_version(mingw_c()) && tells_its_version(mingw_cpp()); }},
  });
  return rows;
}

Words missing_among(const Words& tools, const Toolchain& toolchain) {
  static std::map<Words, bool> tried;  // By the tool and the compilers.
  Words missing;
  for (const std::string& tool : tools) {
    const Words trial = Words{tool} + toolchain.c + toolchain.cpp;
    if (!tried.contains(trial)) tried.emplace(trial, row_named(optional_tools(), tool).works(toolchain));
    if (!tried.at(trial) && std::ranges::count(missing, tool) == 0) missing.push_back(tool);
  }
  return missing;
}

reports::CaseResult skip_for_want_of(const Words& tools, std::string id) {
  std::vector<std::string_view> names;
  std::map<std::string_view, std::string> packages;  // By installer.
  for (const std::string& name : tools) {
    const OptionalTool& tool = row_named(optional_tools(), name);
    names.push_back(tool.what);
    packages[tool.installer] += concat(" ", tool.packages);
  }
  Words commands;
  for (const auto& [installer, list] : packages) commands.push_back(concat(installer, list));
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
  if (!missing.empty()) throw MissingTools(std::move(missing));
}

// Only a link shows that the linker and both libraries are there.
const Words& wasm_compiler() {
  static const Words found = [] {
    for (const char* name : {"clang-19", "clang"}) {
      Words compiler{name, "--target=wasm32-wasi"};
      if (trial_succeeds(compiler + Words{"trial.c"})) return compiler;
    }
    return Words();
  }();
  return found;
}

}  // namespace swapgate::harness
