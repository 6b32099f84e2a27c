// Builds small Windows programs with each toolchain that Linux has. Nothing runs them.
#pragma once

#include <cstdlib>

#include "manual_page.hpp"
#include "named_layouts.hpp"

namespace swapgate::harness {

inline constexpr const char* pdb_program = BUILD_PREFIX "/libexec/swapgate/swapgate-pdb";

// Each function takes the output's name, and then sources and flags.
inline constexpr const char* dll_toolchains = R"sh(
  gnu() { x86_64-w64-mingw32-g++-posix -g -static -shared "${@:2}" -o $1; }
  gnu_with_pdb() {
    runtime=$(dirname "$(x86_64-w64-mingw32-g++-posix -print-libgcc-file-name)")
    clang++-19 --target=x86_64-w64-mingw32 -g -gcodeview -fstandalone-debug -fuse-ld=lld -Wl,--pdb=,-S -L"$runtime" \
      -static -pthread -shared "${@:2}" -o $1
  }
  # Microsoft's ABI with no C library. Options for the linker are in LINK.
  microsoft() {
    clang-19 --driver-mode=cl /Z7 /clang:-fstandalone-debug /GS- /GR- /Zl /std:c++17 /w /c "${@:2}" /Fo$1.obj
    lld-link-19 /debug /nodefaultlib /pdbaltpath:%_PDB% $1.obj /out:$1 \
      $([[ $1 == *.exe ]] && echo /entry:main /subsystem:console || echo /dll /noentry)
  }
  import_library() {
    printf '%s\n' "LIBRARY $1" EXPORTS "${@:2}" >$1.def
    llvm-dlltool-19 -m i386:x86-64 -d $1.def -l $1.lib
  }
)sh";

inline constexpr const char* dll_prelude = "#define API extern \"C\" __declspec(dllexport)\n";

template <class Base>
class WithDllToolchains : public Base {
 protected:
  void SetUp() override {
    const char* probe =
        "for each in x86_64-w64-mingw32-g++-posix clang-19 lld-link-19 llvm-dlltool-19; do command -v $each; done";
    if (!run_to_end({.arguments = {"sh", "-ec", probe}}).exit.succeeded() || !fs::exists(pdb_program)) {
      GTEST_SKIP() << "it needs g++-mingw-w64-x86-64-posix, clang-19, lld-19, llvm-19 and llvm-19-dev";
    }
    ::setenv("SWAPGATE_PDB_PROGRAM", pdb_program, 1);
    ::unsetenv("WINEPATH");
  }

  void make(const std::string& script) { this->shell(dll_toolchains + script); }
  void write(const std::string& file, const std::string& source) { this->scratch.write(file, dll_prelude + source); }

  // Makes old.dll and new.dll from one source, in which EDIT(OLD, NEW) stands for either.
  void make_both(const std::string& toolchain, const std::string& source) {
    write("game.cpp", source);
    make(concat(toolchain, " old.dll game.cpp '-DEDIT(a,b)=a'; ", toolchain, " new.dll game.cpp '-DEDIT(a,b)=b'"));
  }

  void expect(const std::string& arguments, int code, const std::string& words) {
    EXPECT_EQ(this->run_line("inspect " + arguments), code) << this->output;
    EXPECT_THAT(this->output, HasSubstr(words));
  }
};

}  // namespace swapgate::harness
