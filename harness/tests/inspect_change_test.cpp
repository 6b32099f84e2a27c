// A change between two builds: how it is called, what cannot be seen of it, and how it is told and excused.
#include "inspect_fixture.hpp"
#include "swapgate/reports/overview.hpp"

namespace swapgate::harness {
namespace {

constexpr const char* with_clang = "clang++-19 -g";

TEST_F(Inspect, TheVirtualFunctionsOfAnInterfaceAreSignatures) {
  const auto interface = [](const std::string& input, const std::string& function) {
    return concat("struct Input { ", input, " };\nstruct IGame { virtual ", function, " = 0; };\n",
                  "namespace { struct Game : IGame { ", function, " override { return 0; } }; }\n",
                  "extern \"C\" IGame* create() { return new Game; }");
  };
  for (const char* compiler : {"g++ -g", "g++ -g -O2", "clang++-19 -g -O2"}) {
    build_both("game.cpp", interface("", "int hit(EDIT(int, float))"), compiler);
    EXPECT_EQ(compare(), 1) << compiler << output;
    EXPECT_THAT(output, AllOf(HasSubstr("hit(parameter 1)"), HasSubstr(": 1 errors")));
  }
  build_both("game.cpp", interface("EDIT(int, float) throttle;", "int drive(Input*)"));
  EXPECT_EQ(compare(), 1);
  EXPECT_THAT(output, HasSubstr("Input::throttle"));
  build_both("game.cpp", interface("int throttle;", "int drive(EDIT(, const) Input*)"));
  EXPECT_EQ(compare(), 0) << output;
  build_both("game.cpp",
             "struct IGame { virtual void a() {} EDIT(virtual void b() {}, ) };\n"
             "extern \"C\" IGame* create() { return new IGame; }");
  EXPECT_EQ(compare(), 1);
  EXPECT_THAT(output, HasSubstr("is gone from entry 1"));
}

TEST_F(Inspect, AVirtualDestructorHasItsPlaceInTheVtable) {
  const auto build_with = [&](const std::string& functions, const char* compiler) {
    build_both("game.cpp",
               concat("struct IGame { ", functions, " };\nstruct Game : IGame { EDIT(, ~Game() {}) };\n",
                      "extern \"C\" IGame* create() { return new Game; }"),
               compiler);
  };
  for (const char* compiler : {"g++ -g", with_clang}) {
    build_with("virtual void a() {} EDIT(, virtual void b() {}) virtual ~IGame() {}", compiler);
    EXPECT_EQ(compare(), 1) << compiler;
    EXPECT_THAT(output, HasSubstr("IGame::~IGame) moved from entry 1 of the vtable to 2"));
    build_with("virtual void a() {} EDIT(virtual, ) ~IGame() {}", compiler);
    EXPECT_EQ(compare(), 1) << compiler;
    build_with("virtual void a() {} virtual ~IGame() {} EDIT(, virtual void b() {})", compiler);
    EXPECT_EQ(compare(), 0) << compiler << output;
  }
}

TEST_F(Inspect, AnInterfaceThatIsHandedOutAsAVoidPointerIsNoPassOnceItChanges) {
  const std::string rest = "extern \"C\" void* create() { return new IGame; }";
  build_both("game.cpp", "struct IGame { virtual void hit(EDIT(int, float)) {} };" + rest);
  EXPECT_EQ(compare(), 3);
  EXPECT_THAT(output, HasSubstr("IGame changed"));
  EXPECT_EQ(compare("--state IGame"), 1);
  build_both("game.cpp", "struct IGame { virtual void hit(int) {} EDIT(, virtual void heal() {}) };" + rest);
  EXPECT_EQ(compare(), 0) << output;
}

TEST_F(Inspect, AnObjectMustStillBePassedAsItWas) {
  const std::string source = R"(
    struct Destroyed { long x; EDIT(, ~Destroyed() {}) };
    struct Copied { long x; EDIT(, Copied(const Copied&) {}) };
    struct Pinned { long x; EDIT(, Pinned(const Pinned&) = delete;) };
    struct Holder { Destroyed inner[1]; };
    struct Defaulted { long x; EDIT(, ~Defaulted() = default; Defaulted(const Defaulted&) = default; Defaulted(int) {}) };
    struct Large { long x[3]; EDIT(, ~Large() {}) };
    union Mixed { float x; EDIT(, int bits;) };
    union Floats { float x[2]; EDIT(, double both;) };
    extern "C" {
    void changed_1(Destroyed) {}
    void changed_2(Copied) {}
    void changed_3(Pinned) {}
    void changed_4(Holder) {}
    Destroyed changed_5() { return {}; }
    void changed_6(Mixed) {}
    void same_4(Floats, Mixed*) {}
    void same_1(Defaulted) {}
    void same_2(Destroyed*, const Copied&) {}
    Large same_3() { return {}; }
    })";
  for (const char* compiler : {"g++ -g", "clang++-19 -g -fstandalone-debug"}) {
    build_both("game.cpp", source, compiler);
    EXPECT_EQ(compare("--out swapgate-out"), 1);
    std::set<std::string> failed;
    for (const reports::CaseResult& result : results().cases) {
      if (result.verdict == reports::Verdict::fail) failed.insert(result.id.substr(0, result.id.find('(')));
    }
    EXPECT_THAT(failed, ::testing::ElementsAre("export/changed_1", "export/changed_2", "export/changed_3",
                                               "export/changed_4", "export/changed_5", "export/changed_6"))
        << compiler << output;
  }
}

TEST_F(Inspect, DebugInfoWithNoTypesIsNoPass) {
  for (const char* compiler : {"g++ -ggdb1", "g++ -g -g1 -gdwarf-4", "clang++-19 -gline-tables-only"}) {
    build_both("game.cpp", "EDIT(void, float) tick() { for (;;); }", compiler);
    EXPECT_EQ(compare(), 3) << compiler << output;
  }
  build_both("game.cpp", "extern \"C\" void tick() {}", "g++ -g1 -ggdb3");
  EXPECT_EQ(compare(), 0) << output;
}

TEST_F(Inspect, WhatIsBehindAVoidPointerMustBeNamed) {
  const std::string rest = " void tick(struct World* w) { struct Body* body = (void*)w->data; }";
  build_both("game.c", "struct Body { EDIT(int, float) mass; }; struct World { void* data; };" + rest);
  EXPECT_EQ(compare("--state World"), 3);
  EXPECT_THAT(output, HasSubstr("--behind World::data=Body"));
  EXPECT_EQ(compare("--state World --behind World::data=Body"), 1);
  EXPECT_THAT(output, HasSubstr("World.data->mass (Body::mass) changed"));
  EXPECT_EQ(compare("--state World --opaque World.data"), 0) << output;
  EXPECT_EQ(compare("--state World --behind World::data=Bdoy"), 3);
  EXPECT_EQ(compare("--state World --opaque World::data --behind World::date=Body"), 3);
  EXPECT_EQ(compare("--state World --behind Body"), 2);
  build_both("game.c", "struct Body { int mass; }; struct World { void* data; void (*f)(void*); };" + rest);
  EXPECT_EQ(compare("--state World --behind World::data=Body"), 0) << output;
  build_both("game.c", "struct Body { EDIT(int, float) mass; }; struct World { unsigned char data[64]; };" + rest);
  EXPECT_EQ(compare("--state World"), 3);
  build_both("game.c", "struct Body { EDIT(int, float) mass; }; struct World { char* data; };" + rest);
  EXPECT_EQ(compare("--state World"), 3);
  build_both("game.c", "struct Body { EDIT(int, float) mass; }; struct World { long size; char data[]; };" + rest);
  EXPECT_EQ(compare("--state World"), 3);
  build_both("game.cpp",
             "#include <vector>\nstruct Body { EDIT(int, float) mass; };\n"
             "struct World { std::vector<char> data; }; extern \"C\" void tick(World*) { Body body; }");
  EXPECT_EQ(compare("--state World"), 3);
  build_both("game.c", "struct Body { EDIT(int, float) mass; }; struct World { int* data; char* file_path; };" + rest);
  EXPECT_EQ(compare("--state World"), 0) << output;
  build_both("game.c", "struct Body { int mass; }; struct World { unsigned char data[64]; };" + rest);
  EXPECT_EQ(compare("--state World"), 0) << output;
}

TEST_F(Inspect, TheStandardLibrarysUntypedHoldersAreBlindSpotsToo) {
  build_both("game.cpp", R"(#include <any>
    #include <memory>
    #include <vector>
    template <class T> struct Tagged { T value; void* tag; };
    struct World { std::any a; std::shared_ptr<void> b; std::vector<void*> c; Tagged<int> d; };
    extern "C" void tick(World* world) { *world = World(); })");
  EXPECT_EQ(compare("--state World"), 3);
  EXPECT_THAT(output, HasSubstr("behind World.a, World.b, World.c[], World.d.tag;"));
}

TEST_F(Inspect, AHeaderOrALinkMayLeadToTheRecordAroundIt) {
  const auto build_with = [&](const std::string& head, const std::string& player) {
    build_both("game.c",
               concat("struct Head { ", head, " }; struct Player { ", player, " EDIT(int, float) health; };\n",
                      "struct World { struct Head* first; }; void tick(struct World* w) { struct Player p; }"));
  };
  build_with("int kind;", "struct Head head;");
  EXPECT_EQ(compare("--state World"), 3);
  EXPECT_THAT(output, HasSubstr("--behind World::first=Player"));
  EXPECT_EQ(compare("--state World --behind World::first=Player"), 1);
  EXPECT_EQ(compare("--state World --opaque Player"), 0) << output;
  build_with("struct Head* next;", "long id; struct Head link;");
  EXPECT_EQ(compare("--state World"), 3);
  build_with("int kind;", "long id; struct Head copy;");
  EXPECT_EQ(compare("--state World --strict"), 0) << output;
  build_with("float x, y;", "struct Head position;");
  EXPECT_EQ(compare("--state World --strict"), 0) << output;
}

TEST_F(Inspect, ATemplateMayLeadToAnArgumentThatItsMembersDoNotShow) {
  const auto build_with = [&](const std::string& member, const std::string& mass) {
    build_both("game.cpp", concat("struct Header { int count; }; template <class T> struct Many { ", member, " };\n",
                                  "struct Mass { ", mass, " kilos; }; struct Body { Mass mass; };\n",
                                  "struct World { Many<Body> bodies; }; extern \"C\" void tick(World*) { Body b; }"));
  };
  build_with("Header* header;", "EDIT(int, float)");
  EXPECT_EQ(compare("--state World"), 3);
  EXPECT_THAT(output, HasSubstr("World.bodies may lead to Body, and Mass changed"));
  EXPECT_EQ(compare("--state World --behind World::bodies=Body"), 1);
  build_with("int offset;", "EDIT(int, float)");
  expect_only("unseen-state", "new.so --against old.so --state World", "World.bodies may lead to Body");
  EXPECT_EQ(compare("--state World"), 0);
  build_with("Header* header;", "int");
  expect_silence("new.so --against old.so --state World");
}

TEST_F(Inspect, TheStateMayHoldAddressesInTheOldImage) {
  build_both("game.cpp", R"(#include <ucontext.h>
    #include <coroutine>
    #include <csetjmp>
    #include <string_view>
    #include <typeindex>
    struct Fibres { ucontext_t fibre; std::jmp_buf retry; std::coroutine_handle<> script; std::type_index kind; };
    struct Names { const char* name; std::string_view title; };
    struct Mended { char name[16]; int kind; };
    extern "C" void tick(Fibres, Names, Mended, const char* passed) {})",
             "g++ -g -std=c++20");
  const std::string pair = "new.so --against old.so --state ";
  expect_only("code-pointer", pair + "Fibres", "Fibres.fibre is a saved place in the code");
  EXPECT_THAT(output, AllOf(HasSubstr("Fibres.retry"), HasSubstr("Fibres.script"), HasSubstr("Fibres.kind")));
  expect_only("literal-pointer", pair + "Names", "Names.name is a const char*");
  EXPECT_THAT(output, HasSubstr("also Names.title"));
  expect_silence(pair + "Names --opaque Names::name --opaque Names::title");
  expect_silence(pair + "Mended");
}

TEST_F(Inspect, WithNoStateItSaysWhatTheStateMayBe) {
  const std::string rest = "struct World { struct Body body; }; void tick(void* p) { struct World* w = p; }";
  build_both("game.c", "struct Body { EDIT(int, float) mass; };" + rest);
  EXPECT_EQ(compare(), 3);
  EXPECT_THAT(output, AllOf(HasSubstr("Body changed"), HasSubstr("the state may be World.")));
  build_both("game.c", "struct Body { int EDIT(mass, weight); };" + rest);
  EXPECT_EQ(compare("--strict"), 0);
  EXPECT_THAT(output, HasSubstr("note: no --state is given"));
}

TEST_F(Inspect, AClassThatIsOnlyDeclaredMayDeriveFromTheStates) {
  const std::string source = R"(struct Entity { virtual ~Entity() = default; };
    struct Player : Entity { Player(); int health; };
    struct World { Entity* hero; };
    extern "C" Entity* create() { return new Entity; }
    extern "C" int tick(World* world) { return static_cast<Player*>(world->hero)->health; })";
  build_both("game.cpp", source, with_clang);
  EXPECT_EQ(compare("--state World"), 3);
  EXPECT_THAT(output, HasSubstr("only declares Player"));
  build_both("game.cpp", source, concat(with_clang, " -fstandalone-debug"));
  EXPECT_EQ(compare("--state World"), 0) << output;
}

TEST_F(Inspect, ALibrarysTemplateOnlyDerivesFromTheClassThatItIsGiven) {
  shell("mkdir -p vendor/ecs");
  scratch.write("vendor/ecs/ecs.h", "namespace ecs { struct Id { int id; }; template <class T> struct With; }");
  const auto build_with = [&](const std::string& argument) {
    build_both("game.cpp",
               concat("#include \"vendor/ecs/ecs.h\"\n",
                      "struct Entity { virtual void think() {} }; struct Health { int points; };\n",
                      "struct World { Entity* hero; ecs::Id id; };\n",
                      "extern \"C\" void tick(World*) { Entity e; Health h; ecs::With<", argument, ">* p; }"));
  };
  build_with("Health");
  EXPECT_EQ(compare("--state World"), 0) << output;
  build_with("Entity");
  EXPECT_EQ(compare("--state World"), 3);
}

TEST_F(Inspect, OneEditIsOneCauseInTheUsersOwnCode) {
  shell("mkdir -p third_party/maths");
  scratch.write("third_party/maths/vec.h", "template <class T> struct Vec { T x, y, z; };");
  const auto causes_of = [&](const std::string& camera) {
    build_both("game.cpp", "#include \"third_party/maths/vec.h\"\nstruct Camera {\n" + camera + R"( };
      struct World { Camera cameras[2]; Camera* last; int score; };
      extern "C" void tick(World* world, Camera camera) {})");
    EXPECT_EQ(compare("--state World --out swapgate-out"), 1);
    const reports::RunResults all = results();
    return std::ranges::count(reports::rank_causes(all), true, &reports::RankedCause::blocks);
  };
  EXPECT_EQ(causes_of("Vec<EDIT(float, double)> eye; float fov;"), 1) << output;
  EXPECT_THAT(output, AllOf(HasSubstr("game.cpp:3: error: World.cameras[].eye (Camera::eye) changed from Vec<float>"),
                            HasSubstr(": 1 errors"), Not(HasSubstr("vec.h"))));
  EXPECT_EQ(causes_of("EDIT(, long id;) float fov;"), 1) << output;
  EXPECT_THAT(output, HasSubstr("(Camera::id) is new"));
  EXPECT_EQ(causes_of("Vec<EDIT(float, double)> eye; EDIT(float, int) fov;"), 2) << output;
}

TEST_F(Inspect, ALibrarysStaticsAndHandlesTakeALineEach) {
  shell("mkdir -p vendor/ui tools");
  const char* library = "struct Font; struct Ui { struct Font* fonts[2]; void* user; };\nint ui_a, ui_b, ui_c;";
  scratch.write("vendor/ui/ui.h", library);
  scratch.write("tools/ui.h", library);
  const std::string rest = "\nint score;\nstruct World { struct Ui ui; }; void tick(struct World* w) { struct Tip t; }";
  build_both("game.c", "#include \"vendor/ui/ui.h\"\nstruct Tip { int a; };" + rest);
  EXPECT_EQ(compare("--state World"), 0);
  EXPECT_THAT(output,
              AllOf(HasSubstr("of ui (4 bytes); also 2 more in ui"), HasSubstr("note: what is behind"),
                    HasSubstr("game.c:3: warning: a reload resets score (4 bytes) ["), HasSubstr("2 warnings")));
  EXPECT_EQ(compare("--state World --own vendor/ui"), 3);
  build_both("game.c", "#include \"tools/ui.h\"\nstruct Tip { EDIT(int, float) a; };" + rest);
  EXPECT_EQ(compare("--state World"), 3);
  EXPECT_EQ(compare("--state World --third-party tools"), 0);
  EXPECT_THAT(output, AllOf(HasSubstr("warning: Tip changed too"), HasSubstr("[unseen-state]")));
  EXPECT_EQ(compare("--third-party absent"), 2);
}

TEST_F(Inspect, TheHazardsOfLibrariesShareALine) {
  shell("mkdir -p vendor/audio");
  scratch.write("vendor/audio/audio.h", R"(#include <pthread.h>
    #include <signal.h>
    void mix(pthread_t* thread) { pthread_create(thread, 0, 0, 0); }
    void beep(void) { signal(SIGINT, SIG_IGN); })");
  build("game.c", "#include \"vendor/audio/audio.h\"");
  EXPECT_EQ(run_line("inspect game.so"), 0);
  EXPECT_THAT(output, AllOf(HasSubstr("also 1 more in audio [signal-handler, thread]"), HasSubstr("1 warnings")));
}

TEST_F(Inspect, AClassOfASystemLibraryNeedsNoMark) {
  const std::string rest = "struct World { Object* object; }; extern \"C\" void tick(World* world) {}";
  const char* with_fmt = "g++ -g -Wl,--no-as-needed -lfmt";
  build_both(
      "game.cpp",
      "#include <fmt/core.h>\nFMT_BEGIN_NAMESPACE class file; FMT_END_NAMESPACE\nusing Object = fmt::file;" + rest,
      with_fmt);
  EXPECT_EQ(compare("--state World"), 0) << output;
  build_both("game.cpp", "class Object;" + rest, with_fmt);
  EXPECT_EQ(compare("--state World"), 3) << output;
}

TEST_F(Inspect, ADeclaredRestartHoldsForOneChangeOfOneModule) {
  const auto change = [&](const std::string& members) {
    build_both("game.c",
               "struct World { " + members + " }; int tick(void* p) { struct World* w = p; return EDIT(1, 2); }");
  };
  const std::string options = "--state World --strict --restarts restarts.txt";
  change("int health; EDIT(, int armour;)");
  EXPECT_EQ(compare(options), 2);
  scratch.write("restarts.txt", "");
  ASSERT_EQ(compare(options), 1);
  const std::string line = split(output.substr(output.find("Needs-Restart:")), "\n").front();
  scratch.write("restarts.txt", "# " + line + "\n");
  EXPECT_EQ(compare(options), 1);
  scratch.write("restarts.txt", "\xEF\xBB\xBF" + lower_case(line) + "  # armour\r\n");
  EXPECT_EQ(compare(options), 0) << output;
  EXPECT_THAT(output, HasSubstr("needs a restart, as declared, for World.armour"));
  shell("cp new.so editor.so");
  EXPECT_EQ(run_line("inspect editor.so --against old.so " + options), 1);
  for (const char* other : {"int health; EDIT(, float armour;)", "int mana; EDIT(, int armour;)",
                            "EDIT(int, float) health; EDIT(, int armour;)"}) {
    change(other);
    EXPECT_EQ(compare(options), 1) << other;
  }
}

TEST_F(Inspect, ARestartForOneExportIsNoneForAnother) {
  build_both("game.c", "void tick(EDIT(int, float) a) {} void draw(int a) {}");
  ASSERT_EQ(compare(), 1);
  scratch.write("restarts.txt", output);
  EXPECT_EQ(compare("--restarts restarts.txt"), 0) << output;
  build_both("game.c", "void tick(int a) {} void draw(EDIT(int, float) a) {}");
  EXPECT_EQ(compare("--restarts restarts.txt"), 1);
}

TEST_F(Inspect, ABaselineHoldsForOneChangeOfOneModule) {
  const std::string rest = " }; void tick(struct World* w) {}";
  const std::string options = "--state World --baseline known.toml";
  build_both("game.c", "struct World { int health; EDIT(, int armour;)" + rest);
  shell("cp new.so editor.so");
  EXPECT_EQ(compare(options + " --update-baseline"), 0);
  EXPECT_EQ(run_line("inspect editor.so --against old.so " + options), 1);
  EXPECT_EQ(run_line("inspect editor.so --against old.so --update-baseline " + options), 0);
  EXPECT_EQ(compare(options), 0) << output;
  build_both("game.c", "struct World { int health; EDIT(int, float) armour;" + rest);
  EXPECT_EQ(compare(options), 1);
}

TEST_F(Inspect, ABaselineThatCouldNotBeReadIsNotWritten) {
  const auto name_with_dots = [&](int dots) {
    std::string name;
    for (int dot = 0; dot < dots; ++dot) name += "a.";
    build("game.c", "int seed __asm__(\"" + name + "z\");");
    return run_line("inspect game.so --strict --baseline known.toml --update-baseline");
  };
  EXPECT_EQ(name_with_dots(200), 2);
  EXPECT_FALSE(fs::exists(scratch / "known.toml"));
  EXPECT_EQ(name_with_dots(2), 0);
  expect_silence("game.so --baseline known.toml");
}

}  // namespace
}  // namespace swapgate::harness
