#pragma once

#include <atomic>
#include <deque>

#include "support/os/mutex.hpp"
#include "swapgate/outcome.hpp"
#include "swapgate/reloader.h"

namespace swapgate {

// What has happened, until the engine reads it. Any thread may add to it.
class EventQueue {
 public:
  explicit EventQueue(bool prints) : prints_(prints) {}

  void add(swg_event_kind kind, std::uint64_t request, const Outcome& outcome);
  void add(const Notice& notice);
  // For one thread. It costs one load if there is none.
  bool take(swg_event& event);

 private:
  struct Entry {
    swg_event_kind kind = 0;
    std::uint64_t request = 0;
    std::string name;
    std::string detail;
    std::string text;
  };

  void push(Entry entry, const std::string& line);

  bool prints_;
  os::Mutex mutex_;
  std::deque<Entry> entries_;
  std::atomic<bool> has_any_ = false;
  Entry taken_;  // Holds the texts that the engine is looking at.
};

}  // namespace swapgate
