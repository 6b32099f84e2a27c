// The one state of play. The driver reads it as a timeline grows, and every checker reads it afterwards.
#pragma once

#include <algorithm>
#include <limits>
#include <ranges>

#include "gate/evidence/timeline.hpp"

namespace swapgate::harness {

// A place in a timeline.
using Position = std::size_t;
inline constexpr Position never = std::numeric_limits<Position>::max();

// The positions from `begin` up to, but without, `end`.
struct Period {
  Position begin = 0;
  Position end = never;
};

// How the game stands at one position.
struct Status {
  int host = 0;                        // The process that ran the last frame.
  std::optional<Position> last_frame;  // None after a stop.
  bool has_game = false;
  bool is_playing = false;  // Frames run freely.
  bool is_halted = false;
  bool is_state_shown = false;  // No swap and no crash has come since the last frame.
  // The host has crashed, hung or been killed there, and no frame has yet shown what became of it.
  std::optional<Position> disrupted_at;

  [[nodiscard]] bool can_run_frames() const { return has_game && !is_halted; }
};

// A request, and how it ended.
struct Request : Requested {
  enum class Ending : std::uint8_t { open, succeeded, failed, abandoned };

  Position opened = 0;
  Position closed = never;
  Ending ending = Ending::open;
  std::optional<Answered> answer;  // None if only frames showed the outcome.
  bool awaits_frames = false;      // The subject will not tell the outcome.

  [[nodiscard]] Period period() const { return {.begin = opened, .end = closed}; }
  [[nodiscard]] bool is_attempt() const { return generation != 0; }
  [[nodiscard]] bool succeeded() const { return ending == Ending::succeeded; }
  [[nodiscard]] bool failed() const { return ending == Ending::failed; }
  [[nodiscard]] bool was_answered(Reply reply) const { return answer && answer->reply == reply; }
  [[nodiscard]] bool is_stop() const { return verb == Verb::stop || (ends_play && succeeded()); }
  // "refused at load: ..."
  [[nodiscard]] std::string outcome() const;
};

// An observation, with its position.
template <class Kind>
struct Recorded {
  Position position;
  const Kind& what;
};

// An event of one kind, with its position and its witness.
template <class Kind>
struct Seen {
  Position position;
  const Witnessed& by;
  const Kind& event;
};

// Whether a fault that fired during an attempt can keep it from succeeding. One that an earlier candidate commits,
// because it is tried again, cannot.
inline bool bears_on(const Request& attempt, const Seen<event::Fault>& fault) {
  return fault.event.has_effect() && (fault.by.generation == attempt.generation || !fault.event.is_before_commit());
}

// A timeline, folded into requests with their outcomes and the game's status at each position.
class Play {
 public:
  // The timeline must outlive this. It may grow.
  explicit Play(const Timeline& timeline) : timeline_(timeline) { catch_up(); }

  // Takes in what has been added to the timeline. Throws if that answers a request which is not open.
  void catch_up();

  [[nodiscard]] const Timeline& timeline() const { return timeline_; }
  [[nodiscard]] Position end() const { return timeline_.size(); }
  [[nodiscard]] const Status& now() const { return statuses_.back(); }
  [[nodiscard]] const Status& before(Position position) const { return statuses_.at(std::min(position, end())); }

  [[nodiscard]] const std::vector<Request>& requests() const { return requests_; }
  [[nodiscard]] const Request& request(std::uint64_t tag) const { return requests_.at(tag - 1); }
  [[nodiscard]] auto attempts() const { return std::views::filter(requests_, &Request::is_attempt); }
  // Those that had been made and had not ended, just before this position.
  [[nodiscard]] std::vector<const Request*> open_at(Position position) const;
  // The request that ends at this position, if any.
  [[nodiscard]] const Request* closed_at(Position position) const;

  template <class Kind>
  [[nodiscard]] std::vector<Recorded<Kind>> all(Period period = {}) const {
    std::vector<Recorded<Kind>> found;
    for (Position position = period.begin; position < std::min(period.end, end()); ++position) {
      if (const auto* each = std::get_if<Kind>(&timeline_[position])) found.push_back({position, *each});
    }
    return found;
  }

  template <class Kind>
  [[nodiscard]] std::vector<Seen<Kind>> events(Period period = {}) const {
    std::vector<Seen<Kind>> found;
    for (const auto& [position, seen] : all<Witnessed>(period)) {
      if (const Kind* event = seen.template as<Kind>()) found.push_back({position, seen, *event});
    }
    return found;
  }

  [[nodiscard]] Seen<event::Frame> frame_at(Position position) const;
  [[nodiscard]] bool has_deed(Acted::Deed deed, Period period) const;
  [[nodiscard]] bool has_notice(NoticeTopic topic, Period period) const;
  // Whether the fault fired in the process that runs the frames.
  [[nodiscard]] bool is_live(const Seen<event::Fault>& fault) const;
  // Whether its process went on, as when a loader jumps out of a signal handler.
  [[nodiscard]] bool was_survived(const Seen<event::Fault>& fault) const;

 private:
  void take(const Requested& request, Position position, Status& status);
  void take(const Answered& answer, Position position, Status& status);
  void take(const Watched& watched, Position position, Status& status);
  void take(const Witnessed& seen, Position position, Status& status) const;
  void take(const Acted& act, Position position, Status& status);
  static void take(const Noticed& notice, Position position, Status& status);
  Request& open_request(std::uint64_t tag);
  void close(Request& request, Request::Ending ending, Position position, Status& status);

  const Timeline& timeline_;
  std::vector<Status> statuses_{1};                   // Before each position, and after the last.
  std::vector<std::vector<std::uint64_t>> open_{{}};  // Likewise, the tags of the open requests.
  std::vector<Request> requests_;                     // By tag, from 1.
};

}  // namespace swapgate::harness
