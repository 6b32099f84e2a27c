#include "leftover_watch.hpp"

#include <algorithm>
#include <new>

#include "support/os/census.hpp"

namespace swapgate {
namespace {

void remove(std::set<int>& numbers, const std::set<int>& others) {
  std::erase_if(numbers, [&](int number) { return others.contains(number); });
}

void keep_only(std::set<int>& numbers, const std::set<int>& others) {
  std::erase_if(numbers, [&](int number) { return !others.contains(number); });
}

}  // namespace

LeftoverWatch::LeftoverWatch(const ModuleFile& file)
    : watches_threads_(file.may_start_threads), watches_keys_(file.may_create_thread_keys) {
  foreign_ = take_census();
}

LeftoverWatch::Census LeftoverWatch::take_census() noexcept {
  Census census;
  try {
    if (watches_keys_) census.keys = os::live_thread_keys();
    if (!watches_threads_) return census;
    if (auto threads = os::live_threads()) {
      census.threads = std::move(*threads);
    } else {
      uncertain_ = true;
    }
  } catch (const std::bad_alloc&) {
    uncertain_ = true;
  }
  return census;
}

void LeftoverWatch::excuse_since(const Census& before) noexcept {
  Census born = take_census();
  remove(born.threads, before.threads);
  remove(born.keys, before.keys);
  foreign_.threads.merge(born.threads);
  foreign_.keys.merge(born.keys);
}

// Without the memory for it, the module answers for too much, which is safe.
void LeftoverWatch::begin_excusing() noexcept try {
  if (auto open = os::open_descriptors()) before_excusing_.emplace(take_census(), std::move(*open));
} catch (const std::bad_alloc&) {
  before_excusing_.reset();
}

void LeftoverWatch::end_excusing() noexcept try {
  if (!before_excusing_ || !descriptors_before) return;
  excuse_since(before_excusing_->first);
  std::set<int> opened = os::open_descriptors().value_or(std::set<int>());
  remove(opened, before_excusing_->second);
  descriptors_before->merge(opened);
} catch (const std::bad_alloc&) {
  before_excusing_.reset();
}

void LeftoverWatch::forget_ended() noexcept {
  const Census now = take_census();
  keep_only(foreign_.threads, now.threads);
  keep_only(foreign_.keys, now.keys);
}

void LeftoverWatch::close() noexcept {
  if (suspects_) return;
  suspects_ = take_census();
  remove(suspects_->threads, foreign_.threads);
  remove(suspects_->keys, foreign_.keys);
}

Reason LeftoverWatch::remaining() noexcept {
  close();
  const Census now = take_census();
  if (uncertain_ || !suspects_) return Reason::threads_uncounted;
  keep_only(suspects_->threads, now.threads);
  keep_only(suspects_->keys, now.keys);
  if (!suspects_->threads.empty()) return Reason::thread_running;
  if (!suspects_->keys.empty()) return Reason::key_in_use;
  return Reason::none;
}

}  // namespace swapgate
