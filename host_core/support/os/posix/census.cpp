#include "support/os/census.hpp"

#include <fcntl.h>
#include <pthread.h>

#include <climits>
#include <csignal>

namespace swapgate::os {
namespace {

Result<std::set<int>> numbers_in(const Path& folder) {
  return list_folder(folder).map([](const std::vector<std::string>& names) {
    std::set<int> numbers;
    for (const std::string& name : names) numbers.insert(std::stoi(name));
    return numbers;
  });
}

}  // namespace

Result<std::set<int>> live_threads() { return numbers_in("/proc/self/task"); }

// glibc has no list of keys, but refuses to set one that is not in use.
std::set<int> live_thread_keys() {
  std::set<int> keys;
  for (pthread_key_t key = 0; key < PTHREAD_KEYS_MAX; ++key) {
    if (::pthread_setspecific(key, ::pthread_getspecific(key)) == 0) keys.insert(static_cast<int>(key));
  }
  return keys;
}

Result<std::set<int>> open_descriptors() {
  auto numbers = numbers_in("/proc/self/fd");
  // The listing includes the descriptor through which it was read.
  if (numbers) std::erase_if(*numbers, [](int number) { return ::fcntl(number, F_GETFD) < 0; });
  return numbers;
}

Result<std::string> describe_descriptor(int number) { return read_link(concat("/proc/self/fd/", number)); }

bool has_handler_in(AddressRange range) {
  for (int signal = 1; signal < NSIG; ++signal) {
    struct sigaction action{};
    if (::sigaction(signal, nullptr, &action) != 0) continue;
    if (range.contains(reinterpret_cast<std::uintptr_t>(action.sa_handler))) return true;
  }
  return false;
}

}  // namespace swapgate::os
