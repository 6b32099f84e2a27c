// What glibc's loader and the libraries around a module make of it. Each rule has a mended twin.
#include "inspect_fixture.hpp"

namespace swapgate::harness {
namespace {

constexpr const char* with_own_library = "-Wl,--no-as-needed -L. -lown -Wl,-rpath,.";

TEST_F(Inspect, AnExecutableStackCountsInTheModuleAndInItsLibraries) {
  build("game.c", plain_game, "-z execstack");
  expect_only("executable-stack", "game.so", "the module asks");
  what_the_loader_does("-z execstack");
  expect_silence("game.so --host engine");
  build("libown.c", "", "-z execstack");
  build("game.c", plain_game, with_own_library);
  expect_only("executable-stack", "game.so", "libown.so asks");
  build("libown.c", "", "-z noexecstack");
  expect_silence("game.so");
}

TEST_F(Inspect, AnExecutableStackIsAnErrorJustWhereThisGlibcRefusesIt) {
  build("game.c", plain_game, "-z execstack");
  expect_as_the_loader(what_the_loader_does() == "refused" ? "refused" : "unloaded", "[executable-stack]");
}

TEST_F(Inspect, AToolchainsOwnCopyOfItsRuntimeIsNotALibraryOfTheUsers) {
  shell("mkdir kit; cp \"$(g++ -print-file-name=libstdc++.so.6)\" kit");
  build("game.cpp", "extern \"C\" int* tick() { return new int; }", "-Wl,-rpath,kit");
  expect_silence("game.so");
}

TEST_F(Inspect, PackedRelocationsNeedTheirVersion) {
  const char* source = "#include <stdio.h>\nint tick(void) { return puts(\"\"); }";
  build("game.c", source, "-fuse-ld=lld -Wl,--pack-dyn-relocs=relr");
  expect_as_the_loader("refused", "[packed-relocations]");
  build("game.c", source, "-z pack-relative-relocs");
  expect_as_the_loader("unloaded", "0 errors, 0 warnings");
}

TEST_F(Inspect, TheStaticTlsOfItsLibrariesMustFitWhatIsSpare) {
  const char* pool = "__thread char cache[SIZE] __attribute__((aligned(ALIGN))); char* take(void) { return cache; }";
  build("libown.c", pool, "-DSIZE=1024 -DALIGN=16 -ftls-model=initial-exec");
  build("game.c", plain_game, with_own_library);
  expect_as_the_loader("unloaded", "0 errors, 0 warnings");
  build("libown.c", pool, "-DSIZE=128 -DALIGN=128 -ftls-model=initial-exec");
  expect_as_the_loader("refused", "aligned to 128");
  build("libown.c", pool, "-DSIZE=4096 -DALIGN=16 -ftls-model=initial-exec");
  expect_as_the_loader("refused", "libown.so takes 4096 bytes of static TLS");
  expect_as_the_loader("unloaded", "0 errors, 0 warnings", with_own_library);
  build("libown.c", pool, "-DSIZE=4096 -DALIGN=16");
  expect_as_the_loader("unloaded", "0 errors, 0 warnings");
  build("game.c", "extern __thread char cache[]; int tick(void) { return *cache; }",
        concat("-ftls-model=initial-exec ", with_own_library));
  expect_as_the_loader("refused", "libown.so takes 4096 bytes of static TLS");
}

TEST_F(Inspect, LooksInTheSubfoldersAndTokensThatTheLoaderKnows) {
  build("libown.c", "int slerp(void) { return 1; }");
  build("stale.c", plain_game);
  const auto link = [&](const std::string& folder) {
    build("game.c", "int slerp(void); int tick(void) { return slerp(); }", "-L. -lown '-Wl,-rpath," + folder + "'");
  };
  shell(
      "for folder in a/glibc-hwcaps/x86-64-v2 b/{x86_64,haswell,xeon_phi} c/{lib,lib64,lib/x86_64-linux-gnu} "
      "'d/$LIBRARY' e e/glibc-hwcaps/x86-64-v2; do mkdir -p $folder; cp libown.so $folder; done\n"
      "cp stale.so e/glibc-hwcaps/x86-64-v2/libown.so");
  for (const char* folder : {"$ORIGIN/a", "$ORIGIN/b/$PLATFORM", "${ORIGIN}/c/${LIB}", "$ORIGIN/d/$LIBRARY"}) {
    link(folder);
    expect_as_the_loader("unloaded", "0 errors");
  }
  link("$ORIGIN/e");
  expect_as_the_loader("refused", "imports slerp");
}

TEST_F(Inspect, ALibraryMustKeepItsVersions) {
  scratch.write("versions", "V1 { global: *; };");
  build("libown.c", "int slerp(void) { return 1; }", "-Wl,--version-script=versions");
  build("game.c", "int slerp(void); int tick(void) { return slerp(); }", with_own_library);
  expect_silence("game.so");
  build("libown.c", "int slerp(void) { return 1; }");
  EXPECT_EQ(run_line("inspect game.so"), 1);
  build("libown.c", "int getpid(void); int slerp(void) { return getpid(); }");
  expect_as_the_loader("unloaded", "has no versions, so the loader complains");
}

TEST_F(Inspect, ALibraryOfItsOwnThatStaysIsPointedOut) {
  const char* source = "inline int& started() { static int flag; return flag; } int start() { return started()++; }";
  build("libown.cpp", source);
  build("game.c", plain_game, with_own_library);
  expect_only("resident-library", "game.so", "libown.so comes with the module");
  what_the_loader_does(with_own_library);
  expect_silence("game.so --host engine");
  build("libown.cpp", source, "-fno-gnu-unique");
  expect_silence("game.so");
}

TEST_F(Inspect, ALibraryWithThreadsMustNotGoWithTheModule) {
  build("game.c", "int tick(void) { int n = 0;\n#pragma omp parallel reduction(+ : n)\n++n; return n; }", "-fopenmp");
  expect_only("library-hazard", "game.so", "libgomp");
  what_the_loader_does("-lgomp");
  expect_silence("game.so --host engine");
  const char* source =
      "#include <pthread.h>\nvoid start(pthread_t* t, void* (*f)(void*)) { pthread_create(t, 0, f, 0); }";
  build("libown.c", source);
  build("game.c", plain_game, with_own_library);
  expect_only("library-hazard", "game.so", "libown.so is unloaded with the module");
  build("libown.c", source, "-z nodelete");
  expect_silence("game.so");
}

TEST_F(Inspect, TheStartUpCodeOfFastMathIsNamed) {
  // Newer compilers add it to a library only when told to.
  const std::string start_up = "$(gcc -print-file-name=crtfastmath.o)";
  for (const char* flags : {"", " -s"}) {
    build("game.c", plain_game, start_up + flags);
    expect_only("fast-math", "game.so", "-ffast-math");
  }
  what_the_loader_does("-ffast-math");
  expect_silence("game.so --host engine");
  build("libown.c", "", start_up);
  build("game.c", plain_game, with_own_library);
  expect_only("fast-math", "game.so", "libown.so is linked with");
  shell("gcc -g -fPIC -ffast-math -c game.c; gcc -shared game.o -o game.so");
  expect_silence("game.so");
}

TEST_F(Inspect, APointerThatTheRuntimeKeepsIsAHazard) {
  const auto call = [&](const std::string& statement) {
    build("game.c",
          "#include <stdio.h>\n#include <stdlib.h>\n#include <syslog.h>\nvoid tick(void) { " + statement + "; }");
  };
  call("putenv(\"A=1\")");
  expect_only("process-hook", "game.so", "game.c:4: error: tick passes a string to putenv");
  call("openlog(\"game\", 0, 0)");
  expect_only("process-hook", "game.so", "openlog");
  call("static char buffer[512]; setvbuf(stdout, buffer, _IOFBF, sizeof buffer)");
  EXPECT_EQ(run_line("inspect game.so"), 0);
  EXPECT_THAT(output, HasSubstr("[process-hook]"));
  call("setenv(\"A\", \"1\", 1); syslog(0, \"a\"); setvbuf(stdout, NULL, _IONBF, 0)");
  expect_silence("game.so");
}

TEST_F(Inspect, TheGlobalLocaleKeepsItsFacets) {
  const auto set_locale = [&](const std::string& arguments) {
    build("game.cpp",
          "#include <locale>\nstruct Comma : std::numpunct<char> {};\n"
          "extern \"C\" void tick() { std::locale::global(std::locale(" +
              arguments + ")); }",
          "-Wl,--version-script=exports");
  };
  scratch.write("exports", "{ local: *; };");
  set_locale("std::locale(), new Comma");
  expect_only("process-hook", "game.so", "game.cpp:3: error: tick sets a global locale");
  set_locale("\"C\"");
  expect_silence("game.so");
}

TEST_F(Inspect, ARegistrationThatCannotBeRepeatedIsAHazard) {
  build("libown.c", "void g_type_register_static(void) {} void g_type_module_register_type(void) {}");
  const char* source = "void REGISTER(void); void tick(void) { REGISTER(); }";
  build("game.c", source, concat("-DREGISTER=g_type_register_static ", with_own_library));
  expect_only("lasting-registration", "game.so", "GObject");
  build("game.c", source, concat("-DREGISTER=g_type_module_register_type ", with_own_library));
  expect_silence("game.so");
}

TEST_F(Inspect, ALibraryOfTheSystemCannotRegisterItsTypesAgainEither) {
  const std::string with_atk = "-Wl,--no-as-needed -l:libatk-1.0.so.0";
  if (!fs::exists("/usr/lib/x86_64-linux-gnu/libatk-1.0.so.0")) GTEST_SKIP() << "it needs libatk1.0-0";
  build("game.c", plain_game, with_atk);
  what_the_loader_does();
  expect_only("library-hazard", "game.so --host engine", "registers a static GObject type");
  what_the_loader_does(with_atk);
  expect_silence("game.so --host engine");
}

TEST_F(Inspect, ALibraryThatStaysKeepsItsCallbacks) {
  build("libown.c", "void SDL_AddTimer(void* callback) {} void SDL_RemoveTimer(void) {}");
  const std::string source =
      "void SDL_AddTimer(void*), SDL_RemoveTimer(void);\nvoid tick(void) { SDL_AddTimer(tick); }";
  build("game.c", source, with_own_library);
  what_the_loader_does(with_own_library);
  expect_only("process-hook", "game.so --host engine", "game.c:2: error: tick gives a library a callback");
  what_the_loader_does();
  expect_silence("game.so --host engine");
  build("game.c", source + " void leave(void) { SDL_RemoveTimer(); }", with_own_library);
  expect_silence("game.so");
}

TEST_F(Inspect, AStaticLibstdcxxLeaksWithEachLoad) {
  scratch.write("exports", "{ global: tick; local: *; };");
  const char* source = "extern \"C\" void tick() { throw 1; }";
  for (const char* flags : {"", " -s"}) {
    build("game.cpp", source, concat("-static-libstdc++ -Wl,--version-script=exports", flags));
    EXPECT_EQ(run_line("inspect game.so"), 0) << output;
    EXPECT_THAT(output, HasSubstr("[private-runtime]"));
  }
  build("game.cpp", source, "-Wl,--version-script=exports");
  expect_silence("game.so");
}

TEST_F(Inspect, ANameThatTheCLibraryHasTooIsShadowed) {
  const char* source = "int error(int code) { return code; }\nint tick(void) { return error(0); }";
  build("game.c", source);
  expect_only("shadowed-by-host", "game.so", "game.c:1: error: libc.so.6 exports error too");
  build("game.c", source, "-Wl,-Bsymbolic-functions");
  expect_silence("game.so");
  build("game.c", "int daylight = 12; int tick(void) { return daylight; }");
  expect_only("shadowed-by-host", "game.so", "daylight");
}

}  // namespace
}  // namespace swapgate::harness
