// How `trace` searches a process's memory, and when it may leave a search out.
#include <random>

#include "tools/trace/agent/protocol.h"
#include "tools/trace/memory_scan.hpp"
#include "trace_fixture.hpp"

namespace swapgate::harness {
namespace {

constexpr os::AddressRange sought_image{0x1234'0000, 0x1235'0000};

// Blocks with trailers as the agent writes them, in memory of this process. Some hold a pointer into the image.
class MadeUpHeap {
 public:
  static constexpr std::uint64_t mebibyte = std::uint64_t{1} << 20U;

  Region region{.range = {start(), start() + (64 * mebibyte)}, .permissions = "rw-p"};
  std::vector<HeapBlock> blocks;
  std::vector<MemoryScan::Hit> hits;

  [[nodiscard]] std::uint64_t start() const { return reinterpret_cast<std::uint64_t>(memory().bytes().data()); }

  void add(const HeapBlock& block, bool holds_a_pointer) {
    put(block.end, block.site ^ TRACE_MASK);
    put(block.end + 8, block.begin ^ TRACE_MASK);
    put(block.end - 8, sought_image.end);  // Just outside.
    blocks.push_back(block);
    if (!holds_a_pointer) return;
    hits.push_back({.address = block.begin, .value = sought_image.end - 1, .block = block});
    put(block.begin, hits.back().value);
  }

 private:
  static const os::Mapping& memory() {
    static const os::Mapping mapping = os::Mapping::anonymous(64 * mebibyte).value();
    return mapping;
  }
  static void put(std::uint64_t address, std::uint64_t word) { *reinterpret_cast<std::uint64_t*>(address) = word; }
};

TEST(MemoryScan, FindsEachBlockAndPointerWhereverThePiecesAndSlicesEnd) {
  constexpr std::uint64_t mebibyte = MadeUpHeap::mebibyte;
  MadeUpHeap heap;
  std::mt19937_64 random(1);
  std::uint64_t next = heap.start() + 16;
  const auto add_until = [&](std::uint64_t end, bool holds_a_pointer) {
    heap.add({.begin = next, .end = end, .site = 0x40'0000 + (random() % 3000)}, holds_a_pointer);
    next = end + 24;
  };
  while (next < heap.start() + mebibyte) add_until(next + (8 * (2 + (random() % 40))), random() % 50 == 0);
  add_until(heap.start() + (2 * mebibyte) - 8, true);   // Its trailer lies in two pieces, after untouched ones.
  add_until(heap.start() + (16 * mebibyte) - 8, true);  // This one's lies in two slices.
  add_until(heap.start() + (50 * mebibyte), true);      // It spans three.
  add_until(heap.region.range.end - 16, false);

  const MemoryScan scan = scan_memory(os::process_id(), {&heap.region}, ScanTargets({sought_image}), BlockDetail::list);
  const auto parts_of = [](const HeapBlock& block) { return std::array{block.begin, block.end, block.site}; };
  const auto all_of_hit = [&](const MemoryScan::Hit& hit) {
    return std::tuple(hit.address, hit.value, parts_of(hit.block));
  };
  EXPECT_TRUE(std::ranges::equal(scan.blocks, heap.blocks, {}, parts_of, parts_of));
  EXPECT_TRUE(std::ranges::equal(scan.hits, heap.hits, {}, all_of_hit, all_of_hit));
  std::map<std::uint64_t, std::uint64_t> bytes;
  for (const HeapBlock& block : heap.blocks) bytes[block.site - 1] += block.end - block.begin;
  ASSERT_EQ(scan.sites.size(), bytes.size());
  for (const auto& [site, made] : scan.sites) EXPECT_EQ(made.bytes, bytes[site]);
}

// The search at zlib's second unload also looks for GMP's first generation, whose own turn comes next.
TEST_F(Trace, APointerThatWaitsOnTheStackIsNotForgotten) {
  scratch.write("main.c", R"(#include <dlfcn.h>
    void* kept_function;
    int main(int count, char** arguments) {
      void* volatile waiting = 0;
      for (int round = 0; round < 3; ++round) {
        void* zlib = dlopen("libz.so.1", RTLD_NOW);
        void* gmp = dlopen("libgmp.so.10", RTLD_NOW);
        if (round == 0) waiting = dlsym(gmp, "__gmpz_init");
        dlclose(zlib);
        if (round == 1 && count == 1) kept_function = waiting;
        dlclose(gmp);
      }
    })");
  shell("gcc -g main.c");
  EXPECT_EQ(run_line("trace --strict -- ./a.out"), 1) << output;
  EXPECT_THAT(output, AllOf(HasSubstr("the global kept_function"), HasSubstr("[stale-pointer]")));
  EXPECT_EQ(run_line("trace --strict -- ./a.out mended"), 0) << output;
}

TEST_F(Trace, ASystemLibraryMayRememberWhereAnImageBegan) {
  build_engine();
  scratch.write("main.c", R"(#define _GNU_SOURCE
    #include <dlfcn.h>
    void* __gmp_default_allocate(unsigned long size);
    void** record;
    int main(int count, char** arguments) {
      record = __gmp_default_allocate(8);
      for (int round = 0; round < 3; ++round) {
        void* module = dlopen("./one.so", RTLD_NOW);
        Dl_info tick;
        dladdr(dlsym(module, "tick"), &tick);
        if (round == 0) *record = count == 1 ? tick.dli_saddr : tick.dli_fbase;
        dlclose(module);
      }
    })");
  shell("gcc -g main.c -l:libgmp.so.10");
  EXPECT_EQ(run_line("trace --strict -- ./a.out"), 1) << output;
  EXPECT_THAT(output, HasSubstr("the global record"));
  EXPECT_EQ(run_line("trace --strict -- ./a.out base"), 0) << output;
}

TEST_F(Trace, ABlockOfALargeHeapIsTracedToItsVariable) {
  build_engine();
  scratch.write("main.c", R"(#include <dlfcn.h>
    #include <stdlib.h>
    void** newest_node;
    static void add_node(void* item) {
      void** node = malloc(4000);
      node[0] = newest_node;
      node[1] = item;
      newest_node = node;
    }
    int main(int count, char** arguments) {
      for (int round = 0; round < 3; ++round) {
        void* module = dlopen("./one.so", RTLD_NOW);
        if (round == 0) add_node(count == 1 ? dlsym(module, "tick") : 0);
        for (int index = 0; round == 0 && index < 12000; ++index) add_node(0);
        dlclose(module);
      }
    })");
  shell("gcc -g main.c");
  EXPECT_EQ(run_line("trace --strict -- ./a.out"), 1) << output;
  EXPECT_THAT(output, AllOf(HasSubstr("allocated by add_node"), HasSubstr("reached from the global newest_node")));
  EXPECT_EQ(run_line("trace --strict -- ./a.out mended"), 0) << output;
}

}  // namespace
}  // namespace swapgate::harness
