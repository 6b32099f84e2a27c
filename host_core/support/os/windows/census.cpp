#include "support/os/census.hpp"

#include <algorithm>
#include <optional>

#include "win32.hpp"

namespace swapgate::os {
namespace {

// Windows lists neither keys nor handles, but gives out the lowest that is free. So after this many free ones in a row,
// no more are in use.
constexpr int free_run = 128;

// Those that are in use are the ones that it does not get.
template <class Take, class GiveBack>
void add_keys_in_use(std::set<int>& keys, int first_number, Take take, GiveBack give_back) {
  std::vector<unsigned> taken;
  unsigned next = 0;
  for (int run = 0; run < free_run; ++run) {
    const std::optional<unsigned> key = take();
    if (!key) break;
    taken.push_back(*key);
    if (*key > next) run = 0;
    for (; next < *key; ++next) keys.insert(first_number + static_cast<int>(next));
    next = std::max(next, *key + 1);
  }
  for (const unsigned key : taken) give_back(key);
}

// The system's pool starts and ends threads as it likes, also to load a library.
bool is_of_the_pool(HANDLE thread, HMODULE system) {
  constexpr int start_address = 9;  // ThreadQuerySetWin32StartAddress
  static auto* const query = find_function<LONG(HANDLE, int, void*, ULONG, ULONG*)>(system, "NtQueryInformationThread");
  void* start = nullptr;
  MEMORY_BASIC_INFORMATION region{};
  return query != nullptr && query(thread, start_address, static_cast<void*>(&start), sizeof start, nullptr) == 0 &&
         ::VirtualQuery(start, &region, sizeof region) != 0 && region.AllocationBase == system;
}

HANDLE handle_numbered(int number) { return reinterpret_cast<HANDLE>(static_cast<std::intptr_t>(number)); }

}  // namespace

// The frame thread asks this, and the documented way would list every thread of the machine.
Result<std::set<int>> live_threads() {
  constexpr auto no_more_entries = static_cast<LONG>(0x8000'001A);
  static const HMODULE system = ::GetModuleHandleW(L"ntdll.dll");
  static auto* const next_thread =
      find_function<LONG(HANDLE, HANDLE, ACCESS_MASK, ULONG, ULONG, HANDLE*)>(system, "NtGetNextThread");
  std::set<int> threads;
  for (NativeHandle thread; next_thread != nullptr;) {
    HANDLE next = nullptr;
    const LONG status =
        next_thread(::GetCurrentProcess(), thread.get(), THREAD_QUERY_INFORMATION | SYNCHRONIZE, 0, 0, &next);
    if (status == no_more_entries) return threads;
    if (status != 0) break;
    thread = own_native(next);
    if (::WaitForSingleObject(next, 0) == WAIT_TIMEOUT && !is_of_the_pool(next, system))
      threads.insert(static_cast<int>(::GetThreadId(next)));
  }
  return fail(Failure::system, "cannot list this process's threads");
}

// TlsAlloc has no callback. A module that has pthreads linked in has keys of its own, which go with it.
std::set<int> live_thread_keys() {
  std::set<int> keys;
  const auto take_slot = [] {
    const DWORD slot = ::FlsAlloc(nullptr);
    return slot != FLS_OUT_OF_INDEXES ? std::optional<unsigned>(slot) : std::nullopt;
  };
  add_keys_in_use(keys, 0, take_slot, [](unsigned slot) { ::FlsFree(slot); });

  constexpr int first_pthread_key = 1 << 20;
  const HMODULE pthreads = ::GetModuleHandleW(L"libwinpthread-1.dll");
  auto* const create = find_function<int(unsigned*, void (*)(void*))>(pthreads, "pthread_key_create");
  auto* const destroy = find_function<int(unsigned)>(pthreads, "pthread_key_delete");
  if (create == nullptr || destroy == nullptr) return keys;
  const auto take_key = [&] {
    unsigned key = 0;
    return create(&key, nullptr) == 0 ? std::optional(key) : std::nullopt;
  };
  add_keys_in_use(keys, first_pthread_key, take_key, destroy);
  return keys;
}

// Only files, since the system's own libraries make events and the like at any time.
Result<std::set<int>> open_descriptors() {
  constexpr int step = 4;
  std::set<int> files;
  for (int number = step, run = 0; run < free_run; number += step, ++run) {
    DWORD flags = 0;
    if (!::GetHandleInformation(handle_numbered(number), &flags)) continue;
    run = 0;
    if (::GetFileType(handle_numbered(number)) == FILE_TYPE_DISK) files.insert(number);
  }
  return files;
}

Result<std::string> describe_descriptor(int number) { return path_of_file(handle_numbered(number)); }

}  // namespace swapgate::os
