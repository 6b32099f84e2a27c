// What stands between a module and the allocator, on any system. Each system finds the imports, and keeps the marks.
#pragma once

#include <atomic>
#include <string_view>

#include "support/os/freed_memory.hpp"

namespace swapgate::os {

// One byte of marks stands for 16 of memory, which no two blocks share.
inline constexpr unsigned granule_bits = 4;
inline constexpr unsigned address_bits = 47;

// A null block is left out.
void mark_block(const void* block, std::size_t size, bool is_freed);

// What an IgnoredFrees has asked of this thread.
inline thread_local bool ignores_frees = false;
inline thread_local PostponedFrees* postponed_frees = nullptr;

// `Number` gives each import a variable and a function of its own.
template <int Number>
std::atomic<void*> original_import;

template <int Number, class Answer, class... Arguments>
Answer call_original(Arguments... arguments) {
  return reinterpret_cast<Answer (*)(Arguments...)>(original_import<Number>.load())(arguments...);
}

inline void* mark_as_live(void* block, std::size_t size) {
  mark_block(block, size, false);
  return block;
}

// An alignment and a reference to std::nothrow are each passed as a word.
template <int Number, class... More>
void* watched_new(std::size_t size, More... more) {
  return mark_as_live(call_original<Number, void*>(size, more...), size);
}

template <int Number>
void* watched_calloc(std::size_t count, std::size_t size) {
  return mark_as_live(call_original<Number, void*>(count, size), count * size);
}

template <int Number, class... More>
void watched_sized_delete(void* block, std::size_t size, More... more) {
  const auto original = reinterpret_cast<void (*)(void*, std::size_t, More...)>(original_import<Number>.load());
  if constexpr (sizeof...(More) == 0) {
    if (postponed_frees != nullptr) return postponed_frees->add(original, block, size);
  }
  if (!ignores_frees) mark_block(block, size, true);
  original(block, size, more...);
}

// With no size, only a pointer to the start of the block is known to be stale.
template <int Number, class... More>
void watched_delete(void* block, More... more) {
  constexpr auto original = [](void* address, std::size_t, More... rest) {
    call_original<Number, void>(address, rest...);
  };
  if constexpr (sizeof...(More) == 0) {
    if (postponed_frees != nullptr) return postponed_frees->add(original, block, 0);
  }
  if (!ignores_frees) mark_block(block, 1, true);
  original(block, 0, more...);
}

// A row of a system's table of the functions that it watches.
struct WatchedImport {
  std::string_view name;
  void* wrapper;
  std::atomic<void*>* original;

  // False if the wrapper serves another allocator's function already.
  [[nodiscard]] bool wrap(void* function) const {
    void* known = nullptr;
    return original->compare_exchange_strong(known, function) || known == function;
  }
};

template <int Number>
WatchedImport import_row(std::string_view name, auto* wrapper) {
  return {name, reinterpret_cast<void*>(wrapper), &original_import<Number>};
}

}  // namespace swapgate::os
