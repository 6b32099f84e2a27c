#pragma once

#include <optional>

#include "driver/sampler.hpp"
#include "swapgate/os/process.hpp"

namespace swapgate::harness {

// One copy of the subject: its process, its side of the protocol, and its timeline.
class Session {
 public:
  void launch(os::Command command);
  // Ends the protocol, which asks the subject to exit.
  void hang_up() { channel_ = {}; }

  std::uint64_t request(Requested request, std::string_view verb, const std::string& argument);
  // For a subject that watches its file.
  std::uint64_t request_without_telling(Requested request);
  // Attempts whose outcome the subject will not tell. Each is to be recorded as answered once frames have shown it.
  [[nodiscard]] std::vector<Requested> untold() const;
  // A switch of projects that has succeeded has ended play.
  void count_as_stop(std::uint64_t tag);
  // The subject's new lines. They are to be recorded after whatever was witnessed before them.
  std::vector<SubjectLine> receive();
  void record(Observation observation);

  [[nodiscard]] bool is_launched() const { return process_.has_value(); }
  [[nodiscard]] int process_id() const { return process_ ? process_->id() : 0; }
  std::optional<os::Exit> poll_exit() { return process_ ? process_->poll() : std::nullopt; }
  void forget_process();
  void watch_in(std::vector<int>& descriptors) const;

  [[nodiscard]] const std::optional<std::set<std::string>>& verbs() const { return verbs_; }
  [[nodiscard]] bool offers(const std::string& verb) const { return verbs_ && verbs_->contains(verb); }
  [[nodiscard]] bool is_open(std::uint64_t tag) const { return open_.contains(tag) && !untold_.contains(tag); }
  [[nodiscard]] bool is_busy() const { return open_.size() > untold_.size(); }
  [[nodiscard]] const Answered& answer_to(std::uint64_t tag) const;
  [[nodiscard]] bool has_game() const { return has_game_; }
  [[nodiscard]] bool is_playing() const { return playing_; }
  [[nodiscard]] bool is_halted() const { return halted_; }
  [[nodiscard]] const Requested& last_attempt() const { return last_attempt_; }
  [[nodiscard]] std::uint64_t frames_seen() const { return frames_seen_; }
  [[nodiscard]] const Witnessed& last_frame() const { return last_frame_; }
  [[nodiscard]] const Timeline& timeline() const { return timeline_; }
  Timeline take_timeline() { return std::move(timeline_); }
  ImageTracker& images() { return images_; }

 private:
  std::uint64_t open(Requested request);
  void note(const Witnessed& seen);
  void note(const Answered& answer);
  void note(const Noticed& notice);

  std::optional<os::Child> process_;
  os::Descriptor channel_;
  LineBuffer lines_;
  std::optional<std::set<std::string>> verbs_;  // Once it has said hello.
  std::uint64_t last_tag_ = 0;
  Requested last_attempt_;
  std::map<std::uint64_t, Requested> open_;
  std::set<std::uint64_t> untold_;
  bool has_game_ = false;
  bool playing_ = false;
  bool halted_ = false;
  std::uint64_t frames_seen_ = 0;
  Witnessed last_frame_;
  ImageTracker images_;
  Timeline timeline_;
};

}  // namespace swapgate::harness
