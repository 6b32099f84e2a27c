// The images of a traced process, and what has been measured of them.
#pragma once

#include <chrono>
#include <deque>
#include <set>

#include "tools/trace/image_file.hpp"

namespace swapgate::harness {

// One that was loaded after the start.
struct TracedImage : Mapped {
  std::set<std::string> names;  // For which dlopen returns it.
  std::uint64_t handle = 0;
  os::FileStatus status;
  int watch = -1;
  // The generations of one module are a family, which is known by the `loaded_at` of its first.
  std::uint64_t family = 0;
  std::string family_name;       // The stem of its first, since each generation may have a random name.
  std::uint64_t brought_by = 0;  // The family of the module with which it came, if nobody asked for it by name.
  int generation = 1;
  std::uint64_t loaded_at = 0;  // On the process's count of loads.
  std::uint64_t unloaded_at = 0;
  int opens = 0;
  bool was_opened = false;  // By name.
  bool was_closed = false;  // As often as it was opened.
  bool was_left = false;    // It stayed when all that needed it had gone.
  bool is_closing = false;
  std::uint64_t closing_thread = 0;  // Until that has been asked to guard it.
  int flags = 0;                     // Of all calls of dlopen.
  bool was_looked_up_globally = false;
  std::set<std::string> pinning_variables;  // Its thread-local ones whose destructors have been registered.
  bool was_searched_for = false;
  bool is_forgotten = false;  // A search since its unload has met no pointer into it at all, so none can come back.
  bool is_pointed_to = false;
  Stack unloaded_by;
  std::map<int, Stack> threads_inside;  // Just before it was unmapped.

  [[nodiscard]] bool is_own() const { return !file->is_of_the_system(); }
  // Whether both export a name of their own, as two generations do, but also two plugins of one program.
  [[nodiscard]] bool shares_an_export_with(const TracedImage& other) const;
  // Whether it seems to be another build of the same module, whatever their paths.
  [[nodiscard]] bool is_version_of(const TracedImage& other) const;
  // Its file's name without digits.
  [[nodiscard]] std::string stem() const;
};

// How an amount, such as the number of threads, has risen from reload to reload.
struct Growth {
  std::uint64_t first = 0;
  std::uint64_t last = 0;
  std::uint64_t rises = 0;  // In a row, up to now.
  bool has_begun = false;

  // A rise by less than `step` ends the row.
  void add(std::uint64_t amount, std::uint64_t step = 1);
};

// What has been measured at the reloads of one family.
struct FamilyGrowth {
  std::uint64_t loads = 0;
  std::uint64_t unloads = 0;
  bool has_named_a_site = false;
  std::map<std::string, Growth> counts;
  std::map<std::string, Growth> bytes_by_site;
};

// A thread that may be running constructors or destructors.
struct LoaderCall {
  std::chrono::steady_clock::time_point since;
  std::vector<os::AddressRange> images;
};

// What the monitor knows of one process.
struct TracedProcess {
  int id = 0;
  std::uint64_t ledger = 0;                    // Where the agent has it.
  std::vector<os::AddressRange> early_memory;  // What was mapped without a file when it started: the loader's own.
  std::vector<TracedImage> loaded;
  std::deque<TracedImage> unloaded;           // Those whose ranges are guarded.
  mutable std::vector<Mapped> untold_images;  // Above all those it started with. Empty until they are listed.
  std::map<std::uint64_t, std::pair<std::string, int>> opening;  // By thread: dlopen's path and flags.
  std::map<std::uint64_t, std::uint64_t> last_opened;            // By thread: a family.
  std::map<std::uint64_t, std::vector<std::uint64_t>> closing;   // By thread: the handles of its calls of dlclose.
  std::map<std::uint64_t, LoaderCall> loader_calls;              // By thread.
  std::set<std::uint64_t> closed_families;                       // By this process itself, not by a parent.
  std::uint64_t loads = 0;
  std::map<std::uint64_t, FamilyGrowth> growth;
  bool has_grown = false;

  [[nodiscard]] const TracedImage* unloaded_at(std::uint64_t address) const;
  // Loaded or not.
  [[nodiscard]] const TracedImage* image_at(std::uint64_t address) const;
  // The latest one for which `matches` holds, loaded or not.
  template <class Matches>
  [[nodiscard]] const TracedImage* newest(Matches matches) const {
    const TracedImage* found = nullptr;
    const auto consider = [&](const TracedImage& each) {
      if ((found == nullptr || each.loaded_at > found->loaded_at) && matches(each)) found = &each;
    };
    for (auto each = loaded.rbegin(); each != loaded.rend(); ++each) consider(*each);
    for (auto each = unloaded.rbegin(); each != unloaded.rend(); ++each) consider(*each);
    return found;
  }
  // The newest of the module that is being loaded, or null.
  [[nodiscard]] const TracedImage* generation_before(const TracedImage& image) const;
  // A loaded image that lists this one among the libraries it needs, or null.
  [[nodiscard]] const TracedImage* user_of(const TracedImage& image) const;
};

}  // namespace swapgate::harness
