// A mutex and a condition variable, with the standard ones' calls. On Windows they are the system's own: MinGW's make a
// handle whenever one is first waited for, which looks like a leak.
#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>

namespace swapgate::os {

#ifndef _WIN32

using Mutex = std::mutex;
using Condition = std::condition_variable;

#else

class Mutex {
 public:
  Mutex() = default;
  Mutex(const Mutex&) = delete;
  Mutex& operator=(const Mutex&) = delete;

  void lock() noexcept;
  void unlock() noexcept;

 private:
  friend class Condition;
  void* state_ = nullptr;
};

class Condition {
 public:
  using Clock = std::chrono::steady_clock;

  Condition() = default;
  Condition(const Condition&) = delete;
  Condition& operator=(const Condition&) = delete;

  void notify_one() noexcept;
  void notify_all() noexcept;

  bool wait_until(std::unique_lock<Mutex>& lock, Clock::time_point deadline, const auto& is_done) {
    while (!is_done()) {
      const Clock::time_point now = Clock::now();
      if (now >= deadline) return false;
      sleep(*lock.mutex(), deadline - now);
    }
    return true;
  }
  bool wait_for(std::unique_lock<Mutex>& lock, Clock::duration patience, const auto& is_done) {
    return wait_until(lock, Clock::now() + patience, is_done);
  }
  void wait(std::unique_lock<Mutex>& lock, const auto& is_done) { wait_until(lock, Clock::time_point::max(), is_done); }

 private:
  void sleep(Mutex& mutex, Clock::duration longest) noexcept;

  void* state_ = nullptr;
};

#endif

}  // namespace swapgate::os
