#pragma once

#include <functional>
#include <memory>

#include "support/os/handle.hpp"
#include "swapgate/reports/results.hpp"

namespace swapgate::harness {

// Something that watches a subject's processes from inside them, as the monitor of `trace` does.
class Observer {
 public:
  Observer() = default;
  Observer(const Observer&) = delete;
  Observer& operator=(const Observer&) = delete;
  virtual ~Observer() = default;

  // What a command needs on top of this process's environment, to be watched with all its children.
  [[nodiscard]] virtual std::vector<std::string> environment() const = 0;
  // The processes wait until they are served.
  virtual void watch_in(os::WaitSet& waits) const = 0;
  virtual void serve() = 0;
  // Removes its files. A forked copy of this process calls it once the original has been killed.
  virtual void tidy_up() = 0;
  // Throws if it could not watch.
  [[nodiscard]] virtual std::vector<reports::Finding> findings() const = 0;
};

using MakeObserver = std::function<std::unique_ptr<Observer>()>;

}  // namespace swapgate::harness
