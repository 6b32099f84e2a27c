// Zig modules, from both of its back ends: inspected, and in an unmodified engine.
#include "manual_page.hpp"

namespace swapgate::harness {
namespace {

// The tests share one cache, so that Zig builds its runtime once.
constexpr const char* zig_caches =
    "export ZIG_GLOBAL_CACHE_DIR='" BUILD_PREFIX "/cache/zig' XDG_CACHE_HOME=$PWD/cache\n";

class Zig : public ManualPage {
 protected:
  void SetUp() override {
    if (!succeeds("zig version")) GTEST_SKIP() << "it needs zig, from conda-forge";
  }

  void build_library(const std::string& arguments) { shell(concat(zig_caches, "zig build-lib -dynamic ", arguments)); }

  // Makes old.so and new.so.
  void build_editions(const std::string& flags) {
    fs::copy_file(FIXTURES "/edited_game.zig", scratch / "game.zig");
    for (const std::string edition : {"old", "new"}) {
      scratch.write("edition.zig", concat("pub const is_new = ", edition == "new" ? "true;" : "false;"));
      build_library(concat(flags, " game.zig -femit-bin=", edition, ".so"));
    }
  }

  void expect_for_state(const std::string& state, int code, const std::string& words) {
    EXPECT_EQ(run_line("inspect new.so --against old.so --opaque tick --opaque advance --state " + state), code)
        << output;
    EXPECT_THAT(output, HasSubstr(words));
  }

  void expect_what_both_back_ends_show() {
    for (const char* state : {"InSlice", "InOptional", "BehindOptionalPointer", "InList", "InMap", "InKeys",
                              "InArrayMap", "InColumns", "InVariant", "InErrorUnion", "InPool"}) {
      expect_for_state(state, 1, concat("game.zig:10: error: game.", state, "."));
      EXPECT_THAT(output, AllOf(HasSubstr("moved from offset 4 to offset 0"), Not(HasSubstr("not checked"))));
    }
    expect_for_state("Holders", 1, "inserted.chase (game.Inserted__union::chase) was renumbered");
    EXPECT_THAT(output, AllOf(HasSubstr("asleep) is gone"), Not(HasSubstr("error: game.Holders.appended"))));
    expect_for_state("ByEnum", 1, "was renumbered");
    expect_for_state("NoPayloads", 1, "was renumbered");
    expect_for_state("game.Narrowed", 1, "changed from u7 to u3");
    expect_for_state("Progress", 1, "game.zig:46: error: game.Progress.level changed from u32 to f32");
    expect_for_state("Untyped --opaque Untyped.first", 3, "behind game.Untyped.second;");
    expect_for_state("Unchangd", 3, "'Unchanged'?");
    expect_for_state("Unchanged --state Widened", 0, "game.Unchanged.allocator is tied to a std.mem.Allocator");
    EXPECT_THAT(output, HasSubstr("game.zig:79: warning: a reload resets game.frames (4 bytes) [static-state]"));
    EXPECT_EQ(run_line("inspect new.so --against old.so --opaque tick"), 1);
    EXPECT_THAT(output, HasSubstr("advance(amount) changed from i32 to f32"));
  }
};

TEST_F(Zig, TheManualsCommandsPrintWhatItShows) { follow(page("zig.md"), zig_caches); }

TEST_F(Zig, ItsOwnBackEndShowsEachEdit) {
  build_editions("");
  expect_what_both_back_ends_show();
  expect_for_state("Holders", 1, "game.Holders.flags.b (game.Packed__struct::b) moved from offset 0, bit 4");
  expect_for_state("Unchanged", 0, "game.Unchanged.title");
  expect_for_state("NullPointer", 1, "changed from ?*u32 to *u32, and so can no longer be null");
  expect_for_state("NullSlices", 1, "changed from ?[]u32 to []u32");
  expect_for_state("NowOptional", 0, "0 errors");

  build_library("-fllvm game.zig -femit-bin=old.so");
  expect_for_state("Unchanged --state InMap --state InVariant --state InErrorUnion --state InOptional", 0, "0 errors");
}

TEST_F(Zig, LlvmShowsEachEditButThatOfAPackedStruct) {
  build_editions("-fllvm");
  expect_what_both_back_ends_show();
  expect_for_state("Holders", 1, "a packed struct, whose fields Zig's LLVM back end leaves out");
}

TEST_F(Zig, ALinkedListsItemsAndAThreadAreSeen) {
  const auto source = [](const char* fields) {
    return concat(
        "const std = @import(\"std\");\n"
        "const Item = struct { node: std.DoublyLinkedList.Node, ",
        fields,
        " };\n"
        "const State = struct { items: std.DoublyLinkedList };\n"
        "fn work(item: *Item) void { item.a += 1; }\n"
        "export fn tick(state: *State) void {\n"
        "  const item: *Item = @fieldParentPtr(\"node\", state.items.first.?);\n"
        "  _ = std.Thread.spawn(.{}, work, .{item}) catch {};\n"
        "}");
  };
  scratch.write("game.zig", source("a: u8, b: u8"));
  build_library("game.zig -femit-bin=old.so");
  scratch.write("game.zig", source("b: u8, a: u8"));
  build_library("game.zig -femit-bin=new.so");
  expect_for_state("State", 3, "--behind game.State::items=game.Item");
  expect_for_state("State --behind State.items=Item", 1, "game.Item::b) moved");
  EXPECT_THAT(output, HasSubstr("starts a thread"));
}

TEST_F(Zig, AModuleFromItsOwnLinkerCanBeGivenEachFault) {
  build_library("\"$FIXTURES/small_game.zig\" -femit-bin=game.so");
  const Words filters = split("--filter swap/there-and-back --filter abi/unloadable-* --filter crash/*-segfault");
  Words arguments{"run", "--module", "game.so"};
  arguments.insert(arguments.end(), filters.begin(), filters.end());
  arguments.insert(arguments.end(), {"--", SMALL_ENGINE, "{module}"});
  EXPECT_EQ(run(arguments), 0) << output;
  for (const char* scenario :
       {"swap/there-and-back", "abi/unloadable-unresolved-import", "abi/unloadable-missing-library",
        "crash/rehearsed-constructor-segfault", "crash/rehearsed-entry-segfault"}) {
    EXPECT_THAT(output, HasSubstr(concat("pass ", scenario)));
  }
}

}  // namespace
}  // namespace swapgate::harness
