#pragma once

#include <optional>

#include "gate/driver/sampler.hpp"
#include "gate/evidence/play.hpp"
#include "subjects/adapter.hpp"

namespace swapgate::harness {

// One copy of the subject: its adapter and its timeline.
class Session {
 public:
  Session() = default;
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  void launch(os::Command command) { adapter_.emplace(std::move(command)); }
  [[nodiscard]] bool is_launched() const { return adapter_.has_value(); }
  // Only while it is launched.
  Adapter& adapter() { return *adapter_; }
  // Ends its process, if that still runs.
  void forget_process() { adapter_.reset(); }
  [[nodiscard]] int process_id() const { return adapter_ ? adapter_->process_id() : 0; }
  [[nodiscard]] bool offers(const std::string& verb) const { return adapter_ && adapter_->offers(verb); }

  // Records it, sends it unless it is unspoken, and returns its tag.
  std::uint64_t request(Requested request, std::string_view verb, const std::string& argument);
  void record(Observation observation);

  [[nodiscard]] const Play& play() const { return play_; }
  [[nodiscard]] const Status& now() const { return play_.now(); }
  [[nodiscard]] bool owes_answer(std::uint64_t tag) const;
  [[nodiscard]] bool is_busy() const;
  [[nodiscard]] const Request* last_attempt() const;
  // Null after a stop.
  [[nodiscard]] const Witnessed* last_frame() const;
  // That of the last frame, if it is still mapped.
  std::optional<MappedImage> running_image();
  ImageTracker& images() { return images_; }

 private:
  std::optional<Adapter> adapter_;
  ImageTracker images_;
  Timeline timeline_;
  Play play_{timeline_};
};

}  // namespace swapgate::harness
