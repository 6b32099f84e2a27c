#include "jobs.hpp"

#include "support/module_call.hpp"

namespace swapgate {
namespace {
thread_local Heartbeat* worker_heartbeat = nullptr;
}

JobPool::JobPool(Blackboard::Page& page) {
  try {
    for (Heartbeat& heartbeat : std::span(page.heartbeats).subspan(Blackboard::first_job_heartbeat)) {
      workers_.emplace_back([this, &heartbeat] { work(heartbeat); });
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
  if (worker_heartbeat != nullptr && !job.started) run(job, *worker_heartbeat, lock);
  finished_.wait(lock, [&] { return job.finished; });
}

bool JobPool::drain(std::chrono::milliseconds deadline) {
  std::unique_lock lock(mutex_);
  return unfinished_ == 0 || finished_.wait_for(lock, deadline, [&] { return unfinished_ == 0; });
}

void JobPool::run(Job& job, Heartbeat& heartbeat, std::unique_lock<os::Mutex>& lock) {
  job.started = true;
  lock.unlock();
  {
    const Activity activity(heartbeat, Step::job, job.generation);
    call_module(job.work, job.user);
  }
  lock.lock();
  job.finished = true;
  --unfinished_;
  finished_.notify_all();
}

void JobPool::work(Heartbeat& heartbeat) {
  os::SignalStack signal_stack;
  worker_heartbeat = &heartbeat;
  std::unique_lock lock(mutex_);
  for (;;) {
    submitted_.wait(lock, [&] { return closing_ || !queue_.empty(); });
    if (queue_.empty()) return;
    const std::shared_ptr<Job> job = std::move(queue_.front());
    queue_.pop_front();
    if (!job->started) run(*job, heartbeat, lock);
  }
}

}  // namespace swapgate
