// Two builds of a DLL, compared by their DWARF or their PDBs.
#include <random>

#include "dll_fixture.hpp"

namespace swapgate::harness {
namespace {

using DllLayout = WithDllToolchains<NamedLayouts>;
using DllManual = WithDllToolchains<ManualPage>;

constexpr const char* swapped_world =
    "struct World { int EDIT(health, mana), EDIT(mana, health); };\nAPI int tick(World* world) { return world->mana; }";
constexpr const char* with_world = "new.dll --against old.dll --state World";

std::string build_of_all_layouts(const std::string& toolchain) {
  const std::string rest = " -std=c++17 -w -Wl,--exclude-all-symbols \"$FIXTURES/layouts.cpp\"";
  return concat(toolchain, " old.dll", rest, "; ", toolchain, " new.dll -DNEW", rest);
}

TEST_F(DllLayout, DwarfGivesTheSameAnswersAsOnLinux) {
  make(build_of_all_layouts("gnu"));
  expect_verdicts(read_bytes(FIXTURES "/layouts.cpp"), 60, ".dll");
}

TEST_F(DllLayout, APdbGivesTheSameAnswersButForAlignments) {
  make(build_of_all_layouts("gnu_with_pdb"));
  expect_verdicts(
      read_bytes(FIXTURES "/layouts.cpp"), 60, ".dll",
      {"ChangedAlignment", "ChangedAlignedInMap", "ChangedAlignedInHashMap", "ChangedAlignedInForwardList"});
}

TEST_F(DllLayout, CarriedStaticsKeepTheirPlaces) {
  const std::string kept = "#define KEPT __attribute__((section(\".state\")))\nAPI int cr_main() { return 0; }\n";
  for (const char* toolchain : {"gnu", "microsoft"}) {
    make_both(toolchain, kept + "int KEPT EDIT(health, mana) = 1; int KEPT EDIT(mana, health) = 1;");
    expect("new.dll --against old.dll", 1, "mana moved from offset 4 to offset 0 in the copy of .state");
    make_both(toolchain, kept + "int KEPT health = 1; EDIT(, int KEPT mana = 5;)");
    expect("new.dll --against old.dll", 1, "its first value is overwritten");
    make_both(toolchain, kept + "int KEPT health = 1; EDIT(, int KEPT mana = 0;)");
    expect("new.dll --against old.dll", 0, "0 errors");
  }
}

// The templates have the outline of Microsoft's, whose headers Linux does not have.
TEST_F(DllLayout, MicrosoftsAbiAndContainers) {
  const std::string source = R"(
    extern "C" { int _fltused; }
    #define UNWRAP(...) __VA_ARGS__
    #define EITHER(a, b) EDIT(UNWRAP a, UNWRAP b)
    #define KEEP(name) name* kept_##name;
    #define CASE(name, a, b) struct name { EITHER(a, b) }; KEEP(name)
    #define HOLDS(name, ...) CASE(name, (__VA_ARGS__;), (__VA_ARGS__;))
    namespace std {
    template <class T> struct allocator {};
    template <class T, class A = allocator<T>> class vector { EDIT(, void* _Myproxy;) T *_Myfirst, *_Mylast, *_Myend; };
    template <class T> struct _Tree { void* _Myhead; long long _Mysize; };
    template <class K, class V, class A = allocator<K>> class map : _Tree<K> {};
    template <class T> struct _Hash { void* _List; };
    template <class K, class V, class A = allocator<K>> class unordered_map : _Hash<K> {};
    template <class T> class function { void* _Ptrs[8]; };
    template <class T> struct _Atomic_padded { T _Value; };
    template <class T> struct _Atomic_storage { _Atomic_padded<T> _Storage; };
    template <class T> struct atomic : _Atomic_storage<T> {};
    }
    namespace { CASE(Swapped, (int kind; int aggro;), (int aggro; int kind;)) }
    CASE(Steady, (int x;), (int x;))
    CASE(Widened, (char bytes[4];), (union { char bytes[4]; int all; };))
    enum class Mode : signed char { none = -1, idle, EDIT(, more) };
    struct Root { int id; };

    CASE(SameLong, (int a;), (long a;))
    CASE(SameAtomic, (int a;), (std::atomic<int> a;))
    CASE(SameUnion, (union { int a; float b; };), (union { float b; int a; char c; };))
    CASE(SameAppended, (virtual void hit(); virtual void think();), (virtual void hit(); virtual void think(); virtual void run();))
    HOLDS(SameMaps, std::map<Mode, const Steady*> a; std::unordered_map<long long, Steady[2][3]> b; Mode c)
    HOLDS(SameCallback, std::function<int(Steady&, void (*)(int), ...)> a; int Steady::*b)
    HOLDS(SameInList, std::unordered_map<char, Steady> a)
    struct SameVirtualBase : virtual Root { int a; EDIT(int b;, ) }; KEEP(SameVirtualBase)

    CASE(ChangedUnits, (unsigned a : 4; unsigned b : 4;), (unsigned char a : 4; unsigned b : 4;))
    CASE(ChangedOverload, (virtual void hit(int); virtual void think();), (virtual void hit(int); virtual void think(); virtual void hit(float);))
    CASE(ChangedDestructor, (virtual void hit(); virtual ~ChangedDestructor();), (virtual ~ChangedDestructor(); virtual void hit();))
    CASE(ChangedCallback, (std::function<void(int)> a;), (std::function<void(float)> a;))
    HOLDS(ChangedDebugIterators, std::vector<int> a)
    HOLDS(ChangedInMap, std::map<int, Swapped*> a)
    HOLDS(ChangedInHashMap, std::unordered_map<int, Swapped[2]> a)
    HOLDS(ChangedTreeNode, std::map<Widened, char> a)
    struct ChangedVirtualBase : virtual Root { long long a; EDIT(long long b;, ) }; KEEP(ChangedVirtualBase)
    API void* keep() { return &kept_Swapped; }
  )";
  make_both("microsoft", source);
  expect_verdicts(source, 17, ".dll");
}

TEST_F(DllLayout, OverloadsAreToldApartByAllThatCxxCounts) {
  const std::string source = R"(
    struct Left; struct Right;
    #define HIT(...) virtual void hit __VA_ARGS__;
    #define KEPT(name, a, b) struct name { HIT(a) HIT(b) }; name* kept_##name;
    #define SWAPPED(name, a, b) struct name { HIT(EDIT(a, b)) HIT(EDIT(b, a)) }; name* kept_##name;
    KEPT(SameOrder, () &, () &&)
    struct SameTopLevelConst { virtual void hit(EDIT(int, const int)); virtual void hit(float); } *kept;
    SWAPPED(ChangedThisReference, () &, () &&)
    SWAPPED(ChangedVolatileThis, (), () volatile)
    SWAPPED(ChangedReference, (int&), (int&&))
    SWAPPED(ChangedVolatileTarget, (int*), (volatile int*))
    SWAPPED(ChangedCallback, (void (*)(int)), (void (*)(const int&)))
    SWAPPED(ChangedMemberOwner, (int Left::*), (int Right::*))
    SWAPPED(ChangedLength, (int (&)[2]), (int (&)[3]))
    API void* keep() { return &kept; }
  )";
  make_both("microsoft", source);
  expect_verdicts(source, 9, ".dll");
  for (const char* state : {"ChangedCallback", "ChangedMemberOwner", "ChangedLength"})
    expect(concat("new.dll --against old.dll --state ", state), 1, "of the vtable");
}

TEST_F(DllLayout, CallsFollowWindowsConvention) {
  make_both("microsoft", R"(
    extern "C" { int _fltused; void* memcpy(void* to, const void*, unsigned long long) { return to; } }
    struct Point { EDIT(, Point() {}) int x, y; };
    struct Large { EDIT(, Large() {}) long long a, b; };
    struct Meters { float value; };
    union Number { float real; EDIT(, int whole;) };
    API Point returns_point() { Point point; point.x = 1; return point; }
    API Large returns_large(Large* large) { Large copy; copy.a = large->a; return copy; }
    API int takes_point(Point point) { return point.x; }
    API int takes_number(Number number) { return 1; }
    API int takes_length(EDIT(float, Meters) length) { return 2; }
    API int takes_two(int EDIT(width, height), int EDIT(height, width)) { return 3; }
    namespace game { __declspec(dllexport) int spawn(EDIT(int, char)) { return 4; } }
  )");
  expect("new.dll --against old.dll", 1, "returns_point(result) was passed by value and is now passed by a hidden");
  EXPECT_THAT(output, AllOf(HasSubstr("takes_length(length) is now passed in other registers"),
                            HasSubstr("takes_two took (int width, int height)"),
                            HasSubstr("game::spawn(int) has become game::spawn(char)")));
  for (const char* harmless : {"returns_large", "takes_point", "takes_number"})
    EXPECT_THAT(output, Not(HasSubstr(harmless)));
}

TEST_F(DllLayout, AnExportIsFoundBehindAJumpAndAmongFoldedFunctions) {
  write("game.cpp", R"(
    extern "C" int behind(EDIT(int, char*) value) { return 1; }
    __asm__(".globl stepped\nstepped: .byte 0xe9\n.long behind - . - 4");
    API int first(int value) { return value; }
    API unsigned second(EDIT(unsigned, int) value) { return value; }
  )");
  make(
      "export LINK='/export:behind=stepped /opt:icf'\n"
      "microsoft old.dll game.cpp /O2 '-DEDIT(a,b)=a'; microsoft new.dll game.cpp /O2 '-DEDIT(a,b)=b'");
  expect("new.dll --against old.dll", 1, "changed from int to char*");
  EXPECT_THAT(output, AllOf(HasSubstr("second(value) changed"), Not(HasSubstr("first"))));
}

TEST_F(DllLayout, ClangForMinGwLeavesTheOrderOfOverloadsOpen) {
  make_both("gnu_with_pdb", R"(
    struct Base { virtual ~Base(); virtual void draw(); };
    struct Ordered : Base { virtual void EDIT(hit, think)(); void draw() override; virtual void EDIT(think, hit)(); };
    struct Overloaded { virtual void hit(int); virtual void think(); virtual void hit(float); };
    struct World { Ordered* a; };
    struct Other { Overloaded* a; };
    World* world; Other* other;
    API void tick() {})");
  expect(with_world, 1, "moved from entry 3 of the vtable to 4");
  expect("new.dll --against old.dll --state Other", 3, "where the overloads in Overloaded are");
}

TEST_F(DllLayout, NamesakesInTwoCFilesAreBothCompared) {
  scratch.write("a.c", "struct Node { int x; } a;");
  scratch.write("b.c", R"(
    struct Node { int EDIT(p, q), EDIT(q, p); } b;
    typedef struct { struct Node* node; } World;
    __declspec(dllexport) void tick(World* world) {})");
  make(
      "clang-19 --driver-mode=cl /Z7 /Zl /c a.c; export LINK=a.obj\n"
      "microsoft old.dll b.c '-DEDIT(a,b)=a'; microsoft new.dll b.c '-DEDIT(a,b)=b'");
  expect(with_world, 1, "Node::q) moved from offset 4 to offset 0");
}

TEST_F(DllLayout, AnAtomicMemberWithNoTypeMayLeadToAChangedOne) {
  make_both("microsoft", R"(
    struct Job { int EDIT(p, q), EDIT(q, p); } job;
    struct World { _Atomic(Job*) next; } world;
    API void tick() {})");
  expect(with_world, 3, "--behind World::next=Job");
  expect(concat(with_world, " --behind World::next=Job"), 1, "Job::q) moved");
  expect("old.dll --against old.dll --state World", 0, "0 errors");
}

TEST_F(DllLayout, OnlyTheBuildsOwnPdbCounts) {
  make_both("microsoft", swapped_world);
  expect("new.dll --strict", 0, "0 errors");
  make("mkdir copies; cp new.dll copies/game-7.dll; cp old.pdb copies/new.pdb");
  expect("copies/game-7.dll --against old.dll --state World", 3, "copies/new.pdb is from another build");
  make("cp new.pdb copies/GAME-7.PDB");
  expect("copies/game-7.dll --against old.dll --state World", 1, "World.mana moved");
  make("rm new.pdb");
  expect(with_world, 3, "new.pdb is missing");
  expect("new.dll", 0, "[pdb-mismatch]");
  make("mkdir far; lld-link-19 /dll /noentry /debug /pdb:far/game.pdb new.dll.obj /out:new.dll");
  expect(with_world, 1, "World.mana moved");
  EXPECT_THAT(output, HasSubstr("[pdb-path]"));
}

TEST_F(DllLayout, TheRuntimesOwnDwarfIsNoEvidence) {
  make_both("gnu", swapped_world);
  make(
      "x86_64-w64-mingw32-objcopy --only-keep-debug new.dll new.debug\n"
      "x86_64-w64-mingw32-objcopy --strip-debug --add-gnu-debuglink=new.debug new.dll");
  expect(with_world, 1, "World.mana moved");
  make("x86_64-w64-mingw32-objcopy --only-keep-debug old.dll new.debug");
  expect(with_world, 3, "new.dll has no debug info");
  make("gnu new.dll game.cpp -g0 '-DEDIT(a,b)=b'");
  expect(with_world, 3, "new.dll has no debug info");
}

TEST_F(DllLayout, ADamagedPdbNeverEndsTheProgram) {
  make_both("microsoft", swapped_world);
  const std::string whole = read_bytes(scratch / "new.pdb");
  write_bytes(scratch / "new.pdb", whole.substr(0, whole.size() / 2));
  expect(with_world, 3, "new.pdb cannot be read");
  std::vector<std::size_t> used;
  for (std::size_t index = 0; index < whole.size(); ++index) {
    if (whole[index] != '\0' && whole[index] != '\xff') used.push_back(index);
  }
  std::mt19937 random(1);
  for (int round = 0; round < 40; ++round) {
    std::string damaged = whole;
    for (int flip = 0; flip < 3; ++flip) damaged[used[random() % used.size()]] = static_cast<char>(random());
    write_bytes(scratch / "new.pdb", damaged);
    EXPECT_THAT(run_line(concat("inspect ", with_world)), ::testing::AnyOf(0, 1, 3)) << round << output;
  }
}

TEST_F(DllLayout, WithoutItsReaderOnlyAPdbIsRefused) {
  make_both("microsoft", swapped_world);
  make("gnu dwarf.dll game.cpp '-DEDIT(a,b)=a'; printf '#!/bin/sh\\nkill -ABRT $$' >aborts; chmod +x aborts");
  ::setenv("SWAPGATE_PDB_PROGRAM", (scratch / "aborts").c_str(), 1);
  expect(with_world, 3, "its reader ended with SIGABRT");
  ::setenv("SWAPGATE_PDB_PROGRAM", (scratch / "absent").c_str(), 1);
  expect(with_world, 2, "needs the program swapgate-pdb");
  expect("dwarf.dll --state World", 0, "0 errors");
}

TEST_F(DllLayout, ZigsContainersAreFollowed) {
  if (!run_to_end({.arguments = {"sh", "-c", "zig version"}}).exit.succeeded())
    GTEST_SKIP() << "it needs zig, from conda-forge";
  fs::copy_file(FIXTURES "/edited_game.zig", scratch / "game.zig");
  shell("export ZIG_GLOBAL_CACHE_DIR='" BUILD_PREFIX
        "/cache/zig'\n"
        "for each in old:false new:true; do echo \"pub const is_new = ${each#*:};\" >edition.zig\n"
        "zig build-lib -dynamic -target x86_64-windows-gnu game.zig -femit-bin=${each%:*}.dll; done");
  const std::string with_state = "new.dll --against old.dll --opaque tick --opaque advance --state ";
  for (const char* state : {"InSlice", "InOptional", "InList", "InMap", "InKeys", "InColumns", "InVariant", "InPool"}) {
    expect(with_state + state, 1, "moved from offset 4 to offset 0");
  }
  for (const char* state : {"Holders", "ByEnum", "NoPayloads"}) expect(with_state + state, 1, "was renumbered");
  expect(with_state + "Unchanged", 0, "a reload resets frames (4 bytes) [static-state]");
}

TEST_F(DllManual, ItsExampleWorks) {
  const std::string text = page("inspect.md");
  follow(text.substr(text.find("## Windows DLLs")));
}

}  // namespace
}  // namespace swapgate::harness
