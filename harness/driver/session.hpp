#pragma once

#include <optional>

#include "driver/sampler.hpp"
#include "evidence/play.hpp"
#include "swapgate/os/process.hpp"

namespace swapgate::harness {

// One copy of the subject: its process, its side of the protocol, and its timeline.
class Session {
 public:
  Session() = default;
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  void launch(os::Command command);
  // Ends the protocol, which asks the subject to exit.
  void hang_up() { channel_ = {}; }

  // Records it, sends it unless it is unspoken, and returns its tag.
  std::uint64_t request(Requested request, std::string_view verb, const std::string& argument);
  // The subject's new lines. They are to be recorded after whatever was witnessed before them.
  std::vector<SubjectLine> receive();
  void record(Observation observation);

  [[nodiscard]] bool is_launched() const { return process_.has_value(); }
  [[nodiscard]] int process_id() const { return process_ ? process_->id() : 0; }
  std::optional<os::Exit> poll_exit() { return process_ ? process_->poll() : std::nullopt; }
  void forget_process();
  void watch_in(std::vector<int>& descriptors) const;

  // None until it has said hello.
  [[nodiscard]] const std::optional<std::set<std::string>>& verbs() const { return verbs_; }
  [[nodiscard]] bool offers(const std::string& verb) const { return verbs_ && verbs_->contains(verb); }

  [[nodiscard]] const Play& play() const { return play_; }
  [[nodiscard]] const Status& now() const { return play_.now(); }
  [[nodiscard]] bool owes_answer(std::uint64_t tag) const;
  [[nodiscard]] bool is_busy() const;
  [[nodiscard]] const Request* last_attempt() const;
  // Null after a stop.
  [[nodiscard]] const Witnessed* last_frame() const;
  ImageTracker& images() { return images_; }

 private:
  void note_hello(const Noticed& hello);

  std::optional<os::Child> process_;
  os::Descriptor channel_;
  LineBuffer lines_;
  std::optional<std::set<std::string>> verbs_;
  ImageTracker images_;
  Timeline timeline_;
  Play play_{timeline_};
};

}  // namespace swapgate::harness
