// Tries each thing that a command needs, since being on the PATH proves little.
#include <fmt/format.h>

#include <array>

#include "cli/options.hpp"
#include "gate/generator/cache.hpp"
#include "system/installation.hpp"
#include "system/text.hpp"
#include "targets/linux/processes.hpp"

namespace swapgate::harness {
namespace {

struct Need {
  std::string_view what;
  std::string_view script;  // Runs in a folder that has main.c and main.cpp. $1 is Swapgate's prefix.
  std::string_view cure;
  std::string_view serves;  // Empty: `run` needs it.
};

constexpr auto needs = std::to_array<Need>({
    {"a C compiler", "${CC:-cc} -shared -fPIC main.c -o module.so", "apt-get install gcc libc6-dev"},
    {"a C++20 compiler", "${CXX:-c++} -std=c++20 main.cpp -o program", "apt-get install g++"},
    {"running programs from the temporary folder", "cp /bin/true . && ./true",
     "set TMPDIR to a folder that is not mounted noexec"},
    {"AddressSanitizer's runtime", "${CC:-cc} -shared -fPIC -fsanitize=address main.c -o module.so",
     "apt-get install libasan8"},
    {"objcopy", "objcopy --version", "apt-get install binutils"},
    {"the linker gold", "${CC:-cc} -fuse-ld=gold main.c", "apt-get install binutils"},
    {"the linker lld", "${CC:-cc} -fuse-ld=lld main.c", "apt-get install lld"},
    {"the linker mold", "${CC:-cc} -fuse-ld=mold main.c", "apt-get install mold"},
    {"rustc", "rustc --version", "apt-get install rustc"},
    {"CMake 3.25", "echo 'cmake_minimum_required(VERSION 3.25)' >new.cmake && cmake -P new.cmake",
     "apt-get install cmake"},
    {"Ninja", "ninja --version", "apt-get install ninja-build"},
    {"flock", "flock lock true", "apt-get install util-linux"},
    {"a list of each process's children", "cat /proc/$$/task/$$/children", "use a kernel with CONFIG_PROC_CHILDREN"},
    {"a cache folder", R"(mkdir -p "$2" && test -w "$2")", "set XDG_CACHE_HOME, or give --cache"},
    {"the host core's headers",
     R"(${CXX:-c++} -std=c++20 -I"$1/include" -include swapgate/outcome.hpp -fsyntax-only main.cpp)",
     "apt-get install libexpected-dev", "play, and hosts of your own"},
    {"Zig", "zig version", "micromamba install -c conda-forge zig", "the subject zig-module"},
    {"a build with wabt", R"(printf '\000asm' >a.wasm; "$1/bin/swapgate" inspect a.wasm; test $? = 1)",
     "apt-get install wabt, and build Swapgate again", "inspect on WebAssembly files"},
    {"SDL2", "sdl2-config --version", "apt-get install libsdl2-dev", "the sample's window"},
    {"gdb", "gdb --version", "apt-get install gdb", "--gdb"},
    {"ptrace of its own children", "test \"$(cat /proc/sys/kernel/yama/ptrace_scope || echo 0)\" -le 1",
     "sysctl kernel.yama.ptrace_scope=1", "trace and --gdb"},
    {"Clang for wasm32-wasi",
     "clang-19 --target=wasm32-wasi main.c -o main.wasm || clang --target=wasm32-wasi main.c -o main.wasm",
     "apt-get install clang-19 lld-19 wasi-libc libclang-rt-19-dev-wasm32", "WebAssembly subjects"},
    {"Node 18", "node -e 'process.exit(parseInt(process.versions.node) < 18 ? 1 : 0)'", "apt-get install nodejs",
     "WebAssembly subjects"},
    {"Wine", R"(${WINELOADER:-$(ls /usr/lib/wine/wine64 || echo wine)} --version)", "apt-get install wine64 wine",
     "Windows subjects"},
    {"MinGW", "x86_64-w64-mingw32-g++-posix -static main.cpp -o program.exe",
     "apt-get install g++-mingw-w64-x86-64-posix", "Windows subjects"},
    {"MSBuild", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1 dotnet --list-sdks | grep .",
     "micromamba install -c conda-forge dotnet-sdk", "the builds of windows-editor"},
    {"the reader of PDB files", R"(test -x "$1/libexec/swapgate/swapgate-pdb")",
     "apt-get install llvm-19-dev, and build again", "inspect with a PDB"},
    {"git", "git --version", "apt-get install git", "report record without --commit"},
});

reports::ExitCode doctor_command() {
  const Path prefix = Installation::of_this_program().include.parent_path();
  const TemporaryFolder folder;
  for (const char* name : {"main.c", "main.cpp"}) write_bytes(folder.path() / name, "int main(void) { return 0; }\n");
  bool can_run = true;
  for (const Need& need : needs) {
    const bool is_met =
        run_to_end({.arguments = {"/bin/sh", "-c", std::string(need.script), "doctor", prefix, default_cache()},
                    .folder = folder.path()})
            .exit.succeeded();
    can_run &= is_met || !need.serves.empty();
    if (is_met) {
      fmt::print("ok       {}\n", need.what);
    } else {
      fmt::print("{}  {}, for {}: {}\n", need.serves.empty() ? "MISSING" : "missing", need.what,
                 need.serves.empty() ? "the catalogue" : need.serves, need.cure);
    }
  }
  return can_run ? reports::ExitCode::pass : reports::ExitCode::finding;
}

}  // namespace

void add_doctor(Command& program) {
  program.add_action({.name = "doctor",
                      .about = "Say what is missing on this machine, and how to get it",
                      .examples = {{"Check this machine", "swapgate doctor"}}},
                     doctor_command);
}

}  // namespace swapgate::harness
