// A module beside its host: the types and the variables that both have.
#include "inspect_fixture.hpp"

namespace swapgate::harness {
namespace {

TEST_F(Inspect, ASharedStructMustBeTheHostsOwn) {
  scratch.write("sdk.h", "struct Item { int id; EXTRA const char* title; };");
  scratch.write("host.c",
                "#include \"sdk.h\"\nstruct Own { int a; };\nint main(void) { struct Item i; struct Own o; }");
  shell("gcc -g -DEXTRA= host.c -o host; gcc -DEXTRA= host.c -o bare");
  const char* source =
      "#include \"sdk.h\"\nstruct Own { float b; };\nvoid tick(void* p) { struct Item* i; struct Own o; }";
  build("game.c", source, "'-DEXTRA=long size;'");
  expect_only("shared-type", "game.so --host host", "sdk.h:1: error: compared with the host, Item.size is new");
  expect_silence("game.so --host bare");
  EXPECT_THAT(output, HasSubstr("the host has no debug info"));
  build("game.c", source, "-DEXTRA=");
  expect_silence("game.so --host host");
  build("game.c", "struct Item { int id; }; void tick(struct Item* item) {}");
  expect_only("shared-type", "game.so --host host", "Item.title is missing, and the host has it at offset 8");
  build("game.c", "struct Item { long id; const char* title; }; void tick(struct Item* item) {}");
  expect_only("shared-type", "game.so --host host", "Item.id changed from int to long");
}

TEST_F(Inspect, ASharedInterfaceMustBeTheHostsOwn) {
  scratch.write("sdk.h", "struct Engine { virtual void log(LEVEL) {} EXTRA };");
  scratch.write("host.cpp", "#include \"sdk.h\"\nint main() { Engine engine; }");
  shell("g++ -g -DLEVEL=int -DEXTRA= host.cpp -o host");
  const char* source = "#include \"sdk.h\"\nextern \"C\" void tick() { Engine engine; }";
  build("game.cpp", source, "-DLEVEL=float -DEXTRA=");
  expect_only("shared-type", "game.so --host host", "Engine.log(parameter 1)");
  build("game.cpp", source, "-DLEVEL=int '-DEXTRA=virtual void draw() {}'");
  expect_only("shared-type", "game.so --host host", "Engine.draw()");
  build("game.cpp", source, "-DLEVEL=int -DEXTRA=");
  expect_silence("game.so --host host");
  const char* caller = "#include \"sdk.h\"\nextern \"C\" void tick(Engine* engine) { engine->log(1); }";
  build("game.cpp", caller, "-DLEVEL=float -DEXTRA=");
  expect_only("shared-type", "game.so --host host", "the interface Engine, which its debug info only declares");
  build("game.cpp", caller, "-DLEVEL=float -DEXTRA= -femit-class-debug-always");
  expect_only("shared-type", "game.so --host host", "Engine.log(parameter 1)");
  build("game.cpp", caller, "-DLEVEL=int -DEXTRA= -femit-class-debug-always");
  expect_silence("game.so --host host");
}

TEST_F(Inspect, AnImportMustHaveTheTypeThatTheHostGivesIt) {
  scratch.write("host.c", "double gravity; int keys[9]; int play(int id, float volume) { return id; } int main() {}");
  shell("gcc -g -rdynamic host.c -o host");
  const auto declare = [&](const std::string& declarations, const std::string& arguments) {
    build("game.c",
          concat("extern int keys[]; ", declarations, "\nint tick(void) { return gravity + *keys + play(", arguments,
                 "); }"),
          "-O1");
  };
  declare("extern float gravity; int play(int, float);", "1, 1");
  expect_only("shared-type", "game.so --host host", "gravity changed from double to float");
  declare("extern double gravity; int play(int);", "1");
  expect_only("shared-type", "game.so --host host", "game.c:1: error: compared with the host, play took");
  declare("extern double gravity; int play(int, float);", "1, 1");
  expect_silence("game.so --host host");
}

TEST_F(Inspect, AnotherAbiOfTheStandardLibraryIsNamed) {
  scratch.write("host.cpp", "#include <string>\nvoid engine_log(const std::string&) {} int main() {}");
  shell("g++ -rdynamic host.cpp -o host");
  const char* source =
      "#include <string>\nvoid engine_log(const std::string&); void tick(std::string& s) { engine_log(s); }";
  build("game.cpp", source, "-D_GLIBCXX_USE_CXX11_ABI=0");
  expect_only("unresolved-import", "game.so --host host", "the same _GLIBCXX_USE_CXX11_ABI");
}

TEST_F(Inspect, AVariableThatHostAndModuleEachHaveIsADuplicate) {
  scratch.write("core.h", "inline int& calls() { static int count; return count; }");
  scratch.write("host.cpp", "#include \"core.h\"\nint main() { return calls(); }");
  shell("g++ -g host.cpp -o host; g++ -g -rdynamic host.cpp -o exporting");
  const char* source = "#include \"core.h\"\nextern \"C\" int tick() { return ++calls(); }";
  build("game.cpp", source, "-fno-gnu-unique");
  expect_only("duplicate-state", "game.so --host host", "core.h:1: error: the host and the module each have");
  EXPECT_EQ(run_line("inspect game.so --host exporting"), 0);
  EXPECT_THAT(output, AllOf(Not(HasSubstr("[duplicate-state]")), Not(HasSubstr("[static-state]"))));
  build("game.cpp", source, "-g0 -O2 -fvisibility=hidden");
  expect_only("duplicate-state", "game.so --host exporting", "calls()::count");
}

TEST_F(Inspect, StaticsThatOnlyShareANameAreNoDuplicates) {
  scratch.write("input.c", "static int mouse; int poll_mouse(void) { return ++mouse; }");
  scratch.write("host.c", "static int frames; int main(void) { return ++frames; }");
  shell("gcc -g host.c input.c -o host");
  build("game.c", "static int frames; int tick(void) { return ++frames; }");
  expect_only("static-state", "game.so --host host", "frames");
  build("game.c", plain_game, "input.c");
  expect_only("duplicate-state", "game.so --host host", "mouse");
  scratch.write("input.c", "int poll_mouse(void) { static int mouse; return ++mouse; }");
  shell("gcc -g host.c input.c -o host; clang-19 -g -shared -fPIC input.c -o game.so");
  expect_only("duplicate-state", "game.so --host host", "mouse");
}

TEST_F(Inspect, AnExportThatTheHostNeverNamesMayChange) {
  scratch.write("host.c", "#include <dlfcn.h>\nint main(void) { return !dlsym(0, \"tick\"); }");
  shell("gcc host.c -o host");
  build_both("game.c", "void helper(EDIT(int, float) a) {} EDIT(void gone(void) {}, ) void tick(void) {}");
  EXPECT_EQ(compare(), 1);
  EXPECT_EQ(compare("--host host"), 0);
  EXPECT_THAT(output, HasSubstr("0 errors, 1 warnings"));
  build_both("game.c", "void tick(EDIT(int, float) a) {}");
  EXPECT_EQ(compare("--host host"), 1);
}

}  // namespace
}  // namespace swapgate::harness
