#include "cli/doctor/needs.hpp"

#include <algorithm>
#include <iterator>

#include "cli/doctor/sanitizer_trials.hpp"
#include "gate/generator/cache.hpp"
#include "gate/generator/optional_tools.hpp"
#include "system/installation.hpp"
#include "system/text.hpp"
#include "system/tool_error.hpp"
#include "targets/linux/process_rights.hpp"
#include "targets/linux/processes.hpp"
#include "targets/linux/sanitizer_trouble.hpp"

namespace swapgate::harness {
namespace {

using Attempt = std::function<Trial()>;

// Makes trials of shell scripts. Each runs in a folder with main.c and main.cpp, and $1 is Swapgate's prefix.
class Scripts {
 public:
  explicit Scripts(Path folder) : folder_(std::move(folder)) {
    write_bytes(folder_ / "main.c", "#include <stdlib.h>\nint main(void) { return EXIT_SUCCESS; }\n");
    write_bytes(folder_ / "main.cpp", "#include <span>\nint main() { return std::span<int>().empty() ? 0 : 1; }\n");
  }

  Attempt operator()(std::string script) const {
    return [folder = folder_, script = std::move(script)] {
      const Path prefix = Installation::of_this_program().include.parent_path();
      const Finished finished = run_to_end({.arguments = {"/bin/sh", "-c", script, "sh", prefix}, .folder = folder});
      return finished.exit.succeeded() ? Trial() : Trial{Trial::State::missing, finished.output};
    };
  }

 private:
  Path folder_;
};

Attempt trial_of(bool (*works)(), Trial::State otherwise) {
  return [=] { return works() ? Trial() : Trial{otherwise}; };
}

// By the same trial as `run` makes.
Need need_of_tool(std::string_view name, std::string loss) {
  const OptionalTool& tool = optional_tool(name);
  const auto attempt = [&tool] {
    const Result<> tried = tool.trial(Toolchain::usual());
    return tried ? Trial() : Trial{Trial::State::missing, tried.error().message};
  };
  return {.what = std::string(tool.what),
          .attempt = attempt,
          .loss = std::move(loss),
          .software = tool.software,
          .cure = std::string(tool.cure)};
}

std::string c_compiler_line() { return quote(Toolchain::usual().c); }
std::string cpp_compiler_line() { return quote(Toolchain::usual().cpp); }

std::vector<Need> basic_needs(const Scripts& script) {
  // A copy of the shell stands for a module, since neither can be mapped as code from a noexec mount.
  const auto can_run_from = [script](const Path& folder) {
    return script(fmt::format(R"(mkdir -p {0} && own=$(mktemp -d {0}/doctor-XXXXXX) && trap 'rm -r "$own"' EXIT &&
                                 cp /bin/sh "$own" && "$own/sh" -c :)",
                              quote(folder.native())));
  };
  return {
      {.what = "a C compiler",
       .attempt = script(c_compiler_line() + " -shared -fPIC main.c -o module.so"),
       .loss = "Swapgate cannot compile its test game, and so judges only libraries and unmodified engines",
       .is_required = true,
       .software = Software::c_compiler},
      {.what = "running code from the temporary folder",
       .attempt = can_run_from(fs::temp_directory_path()),
       .loss = "an engine cannot load the copies of its module",
       .is_required = true,
       .cure = "set TMPDIR to a folder that is not mounted noexec"},
      {.what = "running code from the cache folder",
       .attempt = [=] { return can_run_from(default_cache())(); },
       .loss = "the compiled modules have no place",
       .is_required = true,
       .cure = "set XDG_CACHE_HOME to a folder that you can write and that is not mounted noexec, or give --cache"},
      {.what = "a list of each process's children",
       .attempt = script("cat /proc/$$/task/$$/children"),
       .loss = "Swapgate cannot find the processes that a subject starts",
       .is_required = true,
       .cure = "mount /proc, and use a kernel with CONFIG_PROC_CHILDREN"},
  };
}

std::vector<Need> needs_of_rights() {
  using enum Trial::State;
  return {
      {.what = "ptrace of Swapgate's own children",
       .attempt = trial_of(may_ptrace_children, blocked),
       .loss = "`replay --gdb` and LeakSanitizer do not work, and `trace` cannot examine other threads",
       .cure = std::string(cure_for_denied_ptrace)},
      {.what = "reading the memory of Swapgate's own children",
       .attempt = trial_of(may_read_memory_of_children, blocked),
       .loss = "`trace` and `check` cannot look inside an engine",
       .cure = std::string(cure_for_denied_ptrace)},
      {.what = "the system call process_vm_readv",
       .attempt = trial_of(may_call_process_vm_readv, missing),
       .loss = "`trace` and `check` read memory through /proc, which is slower",
       .cure = "start a container with `--cap-add SYS_PTRACE`"},
      // This comes before the sanitizers, which are then tried as `run` starts them.
      {.what = "turning address randomisation off",
       .attempt = trial_of(turn_off_address_randomisation, missing),
       .loss = "sanitizers may be unable to start where vm.mmap_rnd_bits is above 28",
       .cure = "start a container with `--security-opt seccomp=unconfined`"},
  };
}

std::vector<Need> needs_of_sanitizers(const Path& folder) {
  const bool is_clang = clang_version_of_c_compiler().has_value();
  std::vector<Need> needs;
  for (const SanitizerTrial& trial : sanitizer_trials()) {
    needs.push_back({.what = std::string(trial.name),
                     .attempt = [=] { return try_sanitizer(trial, folder); },
                     .loss = concat("nothing can be judged with -fsanitize=", trial.flag),
                     .software = is_clang ? Software::clang_sanitizers : trial.runtime_of_gcc});
  }
  return needs;
}

std::vector<Need> needs_of_scenarios(const Scripts& script) {
  const char* no_links = "the scenarios that link with it are skipped";
  const char* no_builds = "the scenarios in which the subject builds for itself are skipped";
  return {
      need_of_tool("c++", "the scenarios with C++ in them are skipped"),
      need_of_tool("gold", no_links),
      need_of_tool("lld", no_links),
      need_of_tool("mold", no_links),
      need_of_tool("static-libstdcxx", no_links),
      need_of_tool("objcopy", "the scenarios with separate debug symbols are skipped"),
      need_of_tool("rustc", "the scenarios with Rust in them are skipped"),
      {.what = "CMake 3.25",
       .attempt = script("echo 'cmake_minimum_required(VERSION 3.25)' >new.cmake && cmake -P new.cmake"),
       .loss = no_builds,
       .software = Software::cmake},
      need_of_tool("ninja", no_builds),
      need_of_tool("flock", no_builds),
  };
}

std::vector<Need> needs_of_commands(const Scripts& script) {
  return {
      {.what = "the host core's headers",
       .attempt = script(cpp_compiler_line() +
                         R"( -std=c++20 -I"$1/include" -include swapgate/outcome.hpp -fsyntax-only main.cpp)"),
       .loss = "you cannot build a host of your own, or one for `play`",
       .software = Software::expected},
      {.what = "SDL2",
       .attempt = script("sdl2-config --version"),
       .loss = "the sample game has no window",
       .software = Software::sdl2},
      {.what = "gdb",
       .attempt = script("gdb -nx -batch -ex 'print 1'"),
       .loss = "`replay --gdb` does not work",
       .software = Software::gdb},
      {.what = "git",
       .attempt = script("git --version"),
       .loss = "`inspect` cannot build a revision to compare with, and `report record` needs --commit",
       .software = Software::git},
  };
}

std::vector<Need> needs_of_other_targets(const Scripts& script) {
  const char* no_wasm = "WebAssembly subjects cannot be judged";
  const char* no_windows = "Windows subjects cannot be judged";
  const char* build_again = "build Swapgate again from its source, with `./dev build`";
  return {
      {.what = "a build of Swapgate with wabt",
       .attempt = script(R"(printf '\000asm' >a.wasm; "$1/bin/swapgate" inspect a.wasm >log 2>&1; test $? = 1)"),
       .loss = "`inspect` cannot read WebAssembly files",
       .software = Software::wabt,
       .cure = build_again},
      need_of_tool("wasm-clang", no_wasm),
      need_of_tool("node", no_wasm),
      {.what = "a build of Swapgate with LLVM",
       .attempt = script(R"("$1/libexec/swapgate/swapgate-pdb" 2>log; test $? -lt 126)"),
       .loss = "`inspect` cannot read PDB files",
       .software = Software::llvm,
       .cure = build_again},
      need_of_tool("wine", no_windows),
      need_of_tool("mingw", no_windows),
      {.what = "MSBuild",
       .attempt = script("DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 dotnet --list-sdks | grep ."),
       .loss = "the subject windows-editor does not build with MSBuild",
       .cure = "install the .NET SDK, as with `micromamba install -c conda-forge dotnet-sdk`"},
      need_of_tool("zig", "the subject zig-module cannot be judged"),
  };
}

}  // namespace

std::vector<Need> all_needs(const Path& folder) {
  const Scripts script(folder);
  std::vector<Need> needs;
  for (const std::vector<Need>& group :
       {basic_needs(script), needs_of_rights(), needs_of_sanitizers(folder), needs_of_scenarios(script),
        needs_of_commands(script), needs_of_other_targets(script)})
    std::ranges::copy(group, std::back_inserter(needs));
  return needs;
}

std::optional<int> clang_version_of_c_compiler() {
  const std::string script = c_compiler_line() + " -dM -E -x c /dev/null";
  const auto major = number_after(run_to_end({.arguments = {"/bin/sh", "-c", script}}).output, "__clang_major__");
  return major != 0 ? std::optional(static_cast<int>(major)) : std::nullopt;
}

}  // namespace swapgate::harness
