#pragma once

#include <atomic>
#include <chrono>
#include <deque>
#include <memory>

#include "support/os/mutex.hpp"

namespace swapgate {

// Work for one thread, posted by others. Tasks may own move-only things.
class TaskQueue {
 public:
  template <class Task>
  void post(Task task) {
    const std::scoped_lock lock(mutex_);
    tasks_.push_back(std::make_unique<Holder<Task>>(std::move(task)));
    pending_ = true;
    posted_.notify_one();
  }

  // Ends a wait, with nothing to do.
  void wake() {
    post([] {});
  }

  // Waking a thread takes a system call, and the woken one may take the waker's core. So the frame thread leaves its
  // task for a thread that has been told to expect one, and that looks from time to time.
  void expect() {
    post([this] { ++expected_; });
  }
  template <class Task>
  void leave(Task task) {
    auto counted = [this, task = std::move(task)]() mutable {
      --expected_;
      task();
    };
    const std::scoped_lock lock(mutex_);
    tasks_.push_back(std::make_unique<Holder<decltype(counted)>>(std::move(counted)));
    pending_ = true;
  }
  // For the queue's own thread.
  [[nodiscard]] bool expects_a_task() const { return expected_ > 0; }
  [[nodiscard]] bool has_pending() const { return pending_.load(std::memory_order_acquire); }

  // Costs one load if there is nothing to do.
  void run_pending() {
    while (pending_.load(std::memory_order_acquire)) take()->run();
  }

  // True if there is something to do.
  bool wait_until(std::chrono::steady_clock::time_point deadline) {
    std::unique_lock lock(mutex_);
    return posted_.wait_until(lock, deadline, [&] { return !tasks_.empty(); });
  }

 private:
  struct Runnable {
    virtual ~Runnable() = default;
    virtual void run() = 0;
  };
  template <class Task>
  struct Holder final : Runnable {
    explicit Holder(Task held) : task(std::move(held)) {}
    void run() override { task(); }
    Task task;
  };

  std::unique_ptr<Runnable> take() {
    const std::scoped_lock lock(mutex_);
    auto task = std::move(tasks_.front());
    tasks_.pop_front();
    pending_ = !tasks_.empty();
    return task;
  }

  os::Mutex mutex_;
  os::Condition posted_;
  std::deque<std::unique_ptr<Runnable>> tasks_;
  std::atomic<bool> pending_ = false;
  int expected_ = 0;
};

}  // namespace swapgate
