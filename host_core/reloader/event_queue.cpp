#include "reloader/event_queue.hpp"

#include <cstdio>

namespace swapgate {
namespace {

constexpr std::size_t events_kept = 4096;

// Empty for what a person need not hear of.
std::string line_for(swg_event_kind kind, const Outcome& outcome) {
  switch (kind) {
    case SWG_EVENT_BUILDING: return "building";
    case SWG_EVENT_STARTED: return "started";
    case SWG_EVENT_SWAPPED: return "swapped";
    case SWG_EVENT_STOPPED: return "stopped";
    case SWG_EVENT_HALTED: return concat("halted until the next reload: ", outcome.cause);
    default: break;
  }
  if (outcome.code == Failure::called_off && outcome.verdict == Verdict::cancelled) return "";
  return concat(name_of(outcome.verdict), " at ", name_of(outcome.step), ": ", outcome.cause);
}

}  // namespace

void EventQueue::add(swg_event_kind kind, std::uint64_t request, const Outcome& outcome) {
  push({.kind = kind,
        .request = request,
        .name = std::string(name_of(outcome.verdict)),
        .detail = std::string(outcome.step == Step::none ? "" : name_of(outcome.step)),
        .text = outcome.cause},
       line_for(kind, outcome));
}

void EventQueue::add(const Notice& notice) {
  push({.kind = SWG_EVENT_NOTICE,
        .name = std::string(name_of(notice.topic)),
        .detail = std::string(notice.reason == Reason::none ? "" : name_of(notice.reason)),
        .text = notice.text},
       notice.topic == Topic::log ? notice.text : concat(name_of(notice.topic), ": ", notice.text));
}

void EventQueue::push(Entry entry, const std::string& line) {
  if (prints_ && !line.empty()) std::fprintf(stderr, "swapgate: %s%s", line.c_str(), line.ends_with('\n') ? "" : "\n");
  const std::scoped_lock lock(mutex_);
  if (entries_.size() == events_kept) entries_.pop_front();
  entries_.push_back(std::move(entry));
  has_any_ = true;
}

bool EventQueue::take(swg_event& event) {
  if (!has_any_) return false;
  const std::scoped_lock lock(mutex_);
  taken_ = std::move(entries_.front());
  entries_.pop_front();
  has_any_ = !entries_.empty();
  event = {.kind = taken_.kind,
           .request = taken_.request,
           .name = taken_.name.c_str(),
           .detail = taken_.detail.c_str(),
           .text = taken_.text.c_str()};
  return true;
}

}  // namespace swapgate
