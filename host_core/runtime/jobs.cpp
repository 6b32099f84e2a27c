#include "jobs.hpp"

#include "module_call.hpp"

namespace swapgate {
namespace {
thread_local Lane* worker_lane = nullptr;
}

JobPool::JobPool(Blackboard::Page& page) {
  try {
    for (Lane& lane : std::span(page.lanes).subspan(Blackboard::first_job_lane)) {
      workers_.emplace_back([this, &lane] { work(lane); });
    }
  } catch (...) {
    close();
    throw;
  }
}

JobPool::~JobPool() { close(); }

void JobPool::close() {
  const std::scoped_lock lock(mutex_);
  closing_ = true;
  submitted_.notify_all();
}

void JobPool::submit(JobList& jobs) noexcept {
  if (jobs.empty()) return;
  const std::scoped_lock lock(mutex_);
  unfinished_ += jobs.size();
  queue_.splice(queue_.end(), jobs);
  submitted_.notify_all();
}

void JobPool::wait(Job& job) {
  std::unique_lock lock(mutex_);
  // A job that waits for a queued one runs it, or all workers could end up waiting.
  if (worker_lane != nullptr && !job.started) run(job, *worker_lane, lock);
  finished_.wait(lock, [&] { return job.finished; });
}

bool JobPool::drain(std::chrono::milliseconds deadline) {
  std::unique_lock lock(mutex_);
  return unfinished_ == 0 || finished_.wait_for(lock, deadline, [&] { return unfinished_ == 0; });
}

void JobPool::run(Job& job, Lane& lane, std::unique_lock<std::mutex>& lock) {
  job.started = true;
  lock.unlock();
  {
    const Activity activity(lane, Step::job, job.generation);
    call_module(job.work, job.user);
  }
  lock.lock();
  job.finished = true;
  --unfinished_;
  finished_.notify_all();
}

void JobPool::work(Lane& lane) {
  os::SignalStack signal_stack;
  worker_lane = &lane;
  std::unique_lock lock(mutex_);
  for (;;) {
    submitted_.wait(lock, [&] { return closing_ || !queue_.empty(); });
    if (queue_.empty()) return;
    const std::shared_ptr<Job> job = std::move(queue_.front());
    queue_.pop_front();
    if (!job->started) run(*job, lane, lock);
  }
}

}  // namespace swapgate
