#pragma once

#include <chrono>
#include <list>
#include <memory>
#include <thread>
#include <vector>

#include "runtime/blackboard.hpp"
#include "support/os/mutex.hpp"
#include "swapgate/services.h"

namespace swapgate {

struct Job {
  swg_task work = nullptr;
  void* user = nullptr;
  GenerationId generation = 0;
  bool started = false;
  bool finished = false;
};

// A list, so that a commit can hand over held jobs without allocating.
using JobList = std::list<std::shared_ptr<Job>>;

class JobPool {
 public:
  explicit JobPool(Blackboard::Page& page);
  JobPool(const JobPool&) = delete;
  JobPool& operator=(const JobPool&) = delete;
  ~JobPool();

  // Empties `jobs`.
  void submit(JobList& jobs) noexcept;
  void wait(Job& job);
  // False if jobs still run at the deadline.
  bool drain(std::chrono::milliseconds deadline);

 private:
  void work(Heartbeat& heartbeat);
  void run(Job& job, Heartbeat& heartbeat, std::unique_lock<os::Mutex>& lock);
  void close();

  os::Mutex mutex_;
  os::Condition submitted_;
  os::Condition finished_;
  JobList queue_;
  std::size_t unfinished_ = 0;
  bool closing_ = false;
  std::vector<std::jthread> workers_;
};

}  // namespace swapgate
