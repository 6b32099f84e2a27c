#include "reloader/session.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "swapgate/runtime.hpp"

namespace swapgate {
namespace {

std::atomic<Session*> open_session;  // Null unless it records or replays.

}  // namespace

Session::Session(Blackboard::Page& page) : page_(page) {
  if (const char* replayed = std::getenv(replay_variable)) {
    replayed_ = read_recording(os::path_of(replayed)).value_or(Recording());
  } else if (const char* recorded = std::getenv(record_variable)) {
    file_.reset(std::fopen(recorded, "abe"));
    if (!file_) std::perror("the session cannot be recorded");
  }
  if (replayed_ || file_) open_session = this;
}

Session::~Session() { open_session = nullptr; }

void Session::begin_frame() {
  if (open_session == nullptr) return;
  const std::scoped_lock lock(mutex_);
  frame_ = page_.frame + 1;
  turns_.clear();
  if (frame_ == 1) write(frame_line(0) + start_lines_);
  write(frame_line(frame_));
}

// At once, so that a crash loses nothing.
void Session::write(const std::string& lines) {
  if (!file_ || (std::fputs(lines.c_str(), file_.get()) >= 0 && std::fflush(file_.get()) == 0)) return;
  std::perror("the recording of the session ends here");
  file_.reset();
}

// What an instance asks while it takes over or leaves is no part of the play, since reloads come at other times in a
// check.
void Session::pass(const Caller& caller, std::string_view name, std::string& reply, bool keeps_size) {
  const bool is_play =
      caller.phase == Phase::active || (caller.phase == Phase::staging && caller.origin == Origin::fresh);
  const std::scoped_lock lock(mutex_);
  if (replayed_) {
    const auto [found, is_exact] = find(recorded_name(name), is_play);
    const bool fits = found != nullptr && (!keeps_size || found->bytes.size() == reply.size());
    if (fits) reply = found->bytes;
    if (is_play) ++(fits && is_exact ? page_.replies_replayed : page_.replies_lacking);
  } else if (is_play && frame_ == 0) {
    start_lines_ += reply_line(name, reply);
  } else if (is_play) {
    write(reply_line(name, reply));
  }
}

// The reply whose turn it is and true, or else the latest so far, which may be null.
std::pair<const Recording::Reply*, bool> Session::find(const std::string& name, bool takes_a_turn) {
  const auto& replies = replayed_->replies[name];
  const auto now = std::ranges::equal_range(replies, frame_, {}, &Recording::Reply::frame);
  if (const std::size_t turn = takes_a_turn ? turns_[name]++ : now.size(); turn < now.size())
    return {&*now.begin() + turn, true};
  return {now.end() != replies.begin() ? &*std::prev(now.end()) : nullptr, false};
}

std::string recorded_bytes(void* host, std::string_view name, std::string reply) {
  if (Session* session = open_session) session->pass(caller_of(host), name, reply, false);
  return reply;
}

void detail::record_in_place(void* host, std::string_view name, void* reply, std::size_t size) {
  Session* session = open_session;
  if (session == nullptr) return;
  std::string bytes(static_cast<const char*>(reply), size);
  session->pass(caller_of(host), name, bytes, true);
  std::memcpy(reply, bytes.data(), size);
}

}  // namespace swapgate
