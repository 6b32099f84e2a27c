// What `inspect` says of one DLL: whether it loads, and what it leaves behind.
#include "dll_fixture.hpp"
#include "image/pe/reader.hpp"

namespace swapgate::harness {
namespace {

using DllLoading = WithDllToolchains<Workshop>;

constexpr const char* solving_game = "extern \"C\" int solve(); API int tick() { return solve(); }";

TEST(PeReader, ItReadsEachDirectory) {
  const auto facts = pe::examine(read_bytes(FIXTURES "/../../../fuzz/corpus/pe/with-pdb"));
  ASSERT_TRUE(facts);
  EXPECT_EQ(facts->needed, Words{"physics.dll"});
  EXPECT_EQ(facts->imports.find("#7")->second.library, "physics.dll");
  EXPECT_EQ(facts->imports.find("late")->second.binding, SymbolBinding::weak);
  EXPECT_EQ(facts->exports.find("sent")->second.library, "physics.solve");
  EXPECT_EQ(facts->exports.find("frames")->second.kind, SymbolKind::variable);
  EXPECT_EQ(facts->exports.find("#9")->second.kind, SymbolKind::function);
  EXPECT_EQ(facts->windows.tls_callbacks.size(), 1U);
  EXPECT_EQ(facts->windows.pdb.value().path, "game.pdb");
  EXPECT_STREQ(facts->identity.value().sdk_id, "tests");
  EXPECT_EQ(facts->engine_state, "registry");
}

TEST_F(DllLoading, EachTruncationIsSeen) {
  write("game.cpp", "API int tick() { return 1; }");
  make("gnu game.dll game.cpp; microsoft other.dll game.cpp");
  for (const char* name : {"game.dll", "other.dll"}) {
    const std::string whole = read_bytes(scratch / name);
    ASSERT_TRUE(pe::examine(whole));
    EXPECT_FALSE(read_image(whole)) << "a host on Linux takes no DLL";
    for (std::size_t missing = 1; missing < whole.size(); missing += 1 + (missing / 50)) {
      const auto facts = pe::examine(std::string_view(whole).substr(0, whole.size() - missing));
      ASSERT_FALSE(facts) << missing;
      EXPECT_EQ(facts.error().rule, "truncated") << missing;
    }
  }
}

TEST_F(DllLoading, ItMustBeALibraryForTheHost) {
  write("game.cpp", "API int tick() { return 1; } int main() { return 0; }");
  make(
      "microsoft game.dll game.cpp; microsoft small.dll game.cpp -m32; microsoft engine.exe game.cpp\n"
      "microsoft arm.dll game.cpp --target=aarch64-windows-msvc");
  expect("game.dll --host engine.exe --entry tick --strict", 0, "0 errors");
  expect("small.dll --host engine.exe", 1, "[wrong-architecture]");
  expect("arm.dll --host engine.exe", 1, "AArch64");
  expect("engine.exe", 1, "[not-a-library]");
  expect("game.dll --host /bin/true", 1, "a Windows PE file, not an ELF file");
}

TEST_F(DllLoading, AMissingEntryHasItsCure) {
  write("game.cpp", "extern \"C\" int hidden() { return 1; } __declspec(dllexport) int mangled() { return 2; }");
  make("microsoft game.dll game.cpp");
  expect("game.dll --entry hidden", 1, "__declspec(dllexport)");
  expect("game.dll --entry mangled", 1, "fix: declare it extern \"C\"\n");
}

TEST_F(DllLoading, EachImportMustBeInTheFileThatItNames) {
  write("game.cpp", solving_game);
  write("physics.cpp", "API int NAME() { return 1; } int main() { return 0; }");
  make(
      "import_library Physics.DLL solve; LINK=Physics.DLL.lib microsoft game.dll game.cpp\n"
      "microsoft engine.exe physics.cpp -DNAME=solve");
  expect("game.dll --host engine.exe", 3, "needs Physics.DLL");
  expect("game.dll --host engine.exe --opaque physics.dll", 0, "0 errors");
  make("microsoft physics.dll physics.cpp -DNAME=other");
  expect("game.dll --host engine.exe", 1,
         "game.cpp:2: error: the module imports solve, which physics.dll does not export");
  make("truncate -s 700 physics.dll");
  expect("game.dll --host engine.exe", 1, "[missing-library]");
  make("microsoft physics.dll physics.cpp -DNAME=solve");
  expect("game.dll --host engine.exe --strict", 0, "0 errors");
  make("mkdir bin; mv engine.* bin");
  expect("game.dll --host bin/engine.exe", 0, "where Windows does not look by default");
  make("mkdir far; mv physics.dll far");
  environment = {"WINEPATH=C:\\absent;" + (scratch / "far").native()};
  expect("game.dll --host bin/engine.exe --strict", 0, "0 errors");
}

TEST_F(DllLoading, OrdinalsAndDelayedImportsAreChecked) {
  write("game.cpp", concat(solving_game, " extern \"C\" void* __delayLoadHelper2(void*, void*) { return 0; }"));
  write("physics.cpp", "extern \"C\" int solve() { return 1; }");
  make(
      "import_library physics.dll 'solve @7 NONAME'; LINK=physics.dll.lib microsoft game.dll game.cpp\n"
      "LINK='physics.dll.lib /delayload:physics.dll' microsoft late.dll game.cpp");
  expect("late.dll", 0, "needs physics.dll at the first call");
  make("LINK=/export:solve,@7 microsoft physics.dll physics.cpp");
  expect("game.dll --strict", 0, "0 errors");
  make("LINK=/export:solve,@8 microsoft physics.dll physics.cpp");
  expect("game.dll", 1, "imports ordinal 7 of physics.dll");
  expect("late.dll", 0, "[unresolved-import]");
}

TEST_F(DllLoading, TheHostIsKnownByItsFileName) {
  write("game.cpp", solving_game);
  write("engine.cpp", "API int solve() { return 1; } int main() { return 0; }");
  write("linked.cpp", "extern \"C\" int tick(); API int solve() { return 1; } int main() { return tick(); }");
  make("microsoft engine.exe engine.cpp; LINK=engine.lib microsoft game.dll game.cpp; cp engine.exe editor.exe");
  expect("game.dll --host engine.exe --strict", 0, "0 errors");
  expect("game.dll --host editor.exe", 1, "needs engine.exe, but the host is editor.exe");
  make("LINK=game.lib microsoft engine.exe linked.cpp");
  expect("game.dll --host engine.exe", 1, "[kept-by-library]");
  make("rm engine.exe");
  expect("game.dll", 3, "give that as --host");
}

TEST_F(DllLoading, TheLinkedInRuntimeIsNotReported) {
  write("game.cpp", R"(
    #include <cstdio>
    #include <stdexcept>
    API int tick(int frame) try {
      if (frame < 0) throw std::runtime_error("early");
      return std::printf("%d", frame);
    } catch (...) { return 0; })");
  make("gnu game.dll game.cpp; LINK= gnu_with_pdb other.dll game.cpp -Wl,--Xlink=/pdbaltpath:other.pdb");
  for (const char* name : {"game.dll", "other.dll"}) expect(concat(name, " --strict"), 0, "0 errors");
}

TEST_F(DllLoading, HazardsAreFoundAtTheirLines) {
  write("game.cpp", R"(
    #define IMPORT extern "C" __declspec(dllimport)
    IMPORT int GetModuleHandleExW(unsigned, void*, void*), FlsAlloc(void*), SetUnhandledExceptionFilter(void*);
    extern "C" int CreateThread(int, int, void*), AddVectoredExceptionHandler(int, void*);
    API int finds(void* p) { return GetModuleHandleExW(6, p, p); }
    API int pins(void* p) { return GetModuleHandleExW(5, p, p); }
    API int spawns(void* p) { return CreateThread(0, 0, p) + 1; }
    API int keys(void* p) { return FlsAlloc(p) + FlsAlloc(p) + FlsAlloc(p) + FlsAlloc(p); }
    API int filters(void* p) { return SetUnhandledExceptionFilter(p); }
    API int vectors(void* p) { return AddVectoredExceptionHandler(1, p) + 1; }
    struct Cache { Cache() { size = keys(0); } ~Cache() { keys(0); } int size; };
    Cache cache;
    thread_local Cache each;
    API int counts() { static int calls; return ++calls + each.size; }
    void on_thread(void*, unsigned, void*) {}
    extern "C" { __attribute__((section(".CRT$XLB"), used)) extern const auto callback = on_thread; }
    extern "C" int DllMain(void*, unsigned, void*) { return 1; })");
  make("gnu game.dll game.cpp -w; gnu_with_pdb other.dll game.cpp -O1");
  for (const char* name : {"game.dll", "other.dll"}) {
    expect(name, 0, "game.cpp:7: warning: pins");
    for (const char* words : {"game.cpp:8: warning: spawns", "[key-destructor]", "[signal-handler]", "[process-hook]",
                              "[thread-local-destructor]", "game.cpp:16: warning: on_thread", "[tls-callback]", "calls",
                              "static-constructor", "static-state", "note: DllMain"}) {
      EXPECT_THAT(output, HasSubstr(words));
    }
    EXPECT_THAT(output, Not(HasSubstr("finds")));
  }
  make("gnu game.dll game.cpp -w -s");
  expect("game.dll", 0, "without debug info");
}

TEST_F(DllLoading, MicrosoftsConstructorsLieBetweenTwoMarks) {
  write("game.cpp", R"(
    extern "C" {
    __attribute__((section(".CRT$XCA"), used)) extern void* const __xc_a[1] = {};
    __attribute__((section(".CRT$XCZ"), used)) extern void* const __xc_z[1] = {};
    }
    API int tick() { return 1; }
    EDIT(, const int speed = tick();))");
  make("microsoft old.dll game.cpp '-DEDIT(a,b)=a'; microsoft new.dll game.cpp '-DEDIT(a,b)=b'");
  expect("old.dll --strict", 0, "0 errors");
  expect("new.dll", 0, "speed is constructed at each load");
}

TEST_F(DllLoading, TheHostsStaticsAndTypesAreCompared) {
  scratch.write("shared.h", R"(
    struct Input { int EDIT(x, y), EDIT(y, x); };
    inline int& frames() { static int count; return count; }
    inline int& EDIT(shots, hits)() { static int total; return total; })");
  write("game.cpp", "#include \"shared.h\"\nAPI int tick(Input* input) { return input->x + frames() + shots(); }");
  write("engine.cpp", "#include \"shared.h\"\nint main() { Input input; return input.x + ++frames() + hits(); }");
  make("microsoft game.dll game.cpp '-DEDIT(a,b)=a'; microsoft engine.exe engine.cpp '-DEDIT(a,b)=b'");
  expect("game.dll --host engine.exe", 0, "game.cpp: warning: the host and the module each have their own frames");
  EXPECT_THAT(output, AllOf(HasSubstr("[shared-type]"), HasSubstr("a reload resets shots(void)::total")));
}

// A static runtime is known by what it imports from the system.
TEST_F(DllLoading, OwnersMustNotCrossBetweenRuntimes) {
  write("game.cpp", R"(
    namespace std { template <class T> struct vector { T* _Myfirst; }; }
    struct World { std::vector<int> items; };
    extern "C" int HeapAlloc(), GetStartupInfoW(), malloc();
    API int reads(const std::vector<int>& items) { return ALLOCATE; }
    API int fills(World* world) { return 0; }
    int main() { return 0; })");
  make(
      "import_library kernel32.dll HeapAlloc GetStartupInfoW; import_library ucrtbase.dll malloc\n"
      "export LINK='kernel32.dll.lib ucrtbase.dll.lib'\n"
      "microsoft engine.exe game.cpp '-DALLOCATE=malloc()'; microsoft shared.dll game.cpp '-DALLOCATE=malloc()'\n"
      "microsoft static.dll game.cpp '-DALLOCATE=HeapAlloc()+GetStartupInfoW()'");
  expect("shared.dll --host engine.exe --state World --strict", 0, "0 errors");
  expect("static.dll --host engine.exe", 0,
         "a static C runtime and the host ucrtbase.dll, and fills passes a std::vector");
  expect("static.dll --host engine.exe --entry reads --strict", 0, "note: the module has a static C runtime");
  expect("static.dll --state World", 0, "World holds a std::vector");
}

}  // namespace
}  // namespace swapgate::harness
