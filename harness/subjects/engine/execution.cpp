#include "subjects/engine/execution.hpp"

#include <algorithm>

#include "targets/linux/processes.hpp"

namespace swapgate::harness {
namespace {

// A server's parent calls the module for a moment too, before it starts the process that takes over.
constexpr auto takeover_span = std::chrono::milliseconds(40);

}  // namespace

// One that was never seen to load has come with a fork.
Execution::Image& Execution::image_for(const Sighting& sighting) {
  std::vector<Image>& images = images_[sighting.process];
  const auto known = std::ranges::find(images, sighting.base, &Image::base);
  if (known != images.end()) return *known;
  return images.emplace_back(
      Image{.stamp = sighting.stamp, .base = sighting.base, .is_ready = true, .was_called = true});
}

void Execution::count_call(const Sighting& call) {
  if (std::exchange(streaks_stamp_, call.stamp) != call.stamp) streaks_.clear();
  Streak& streak = streaks_[call.process];
  if (streak.calls++ == 0) streak.first = call.time;
  streak.last = call.time;
  if (is_play(call)) last_play_ = call.time;
}

bool Execution::take(Sighting& sighting) {
  const auto is_at_its_base = [&](const Image& image) { return image.base == sighting.base; };
  if (sighting.stamp == running_) last_user_ = sighting.process;
  switch (sighting.kind) {
    case Sighting::Kind::joined: images_.erase(sighting.process); break;
    case Sighting::Kind::loaded:
      std::erase_if(images_[sighting.process], is_at_its_base);
      images_[sighting.process].push_back({.stamp = sighting.stamp, .base = sighting.base, .path = sighting.path});
      break;
    case Sighting::Kind::unloaded: std::erase_if(images_[sighting.process], is_at_its_base); break;
    case Sighting::Kind::looked_up:
      image_for(sighting) = {
          .stamp = sighting.stamp, .base = sighting.base, .path = image_for(sighting).path, .is_ready = true};
      if (!std::exchange(looks_symbols_up_, true)) streaks_.clear();
      break;
    case Sighting::Kind::executed: {
      Image& image = image_for(sighting);
      sighting.is_a_call = image.is_ready || !looks_symbols_up_;
      if (sighting.is_a_call) count_call(sighting);
      return image.is_ready && !std::exchange(image.was_called, true);
    }
    case Sighting::Kind::opening:
    case Sighting::Kind::crashed:
    case Sighting::Kind::attempted: break;
  }
  return false;
}

int Execution::process_running(GenerationStamp stamp, Clock::duration span, bool trusts_others) const {
  if (stamp != streaks_stamp_) return 0;
  for (const auto& [process, streak] : streaks_) {
    const bool takes_over = host_ != 0 && process != host_;
    const Clock::duration needed = takes_over ? std::max<Clock::duration>(span, takeover_span) : span;
    if (streak.calls < 2 || streak.last - streak.first < needed || !is_alive(process)) continue;
    if (stamp == running_ || trusts_others || !may_be_a_trial(process)) return process;
  }
  return 0;
}

// A long first trial is taken for the host. Once it has ended, the real one shows itself by using the same generation.
bool Execution::is_host(int process) const { return process == host_ || (process == last_user_ && !has_live_host()); }

bool Execution::may_be_a_trial(int process) const {
  if (is_host(process)) return false;
  if (has_live_host()) return !images_of(host_).empty();
  return is_alive(last_user_) && std::ranges::count(images_of(last_user_), running_, &Image::stamp) > 0;
}

void Execution::commit(GenerationStamp stamp, int process) {
  running_ = stamp;
  host_ = last_user_ = process;
  last_play_ = streaks_.at(process).last;
}

std::vector<Execution::Image> Execution::images_of(int process) const {
  return images_.contains(process) ? images_.at(process) : std::vector<Image>();
}

bool Execution::has_live_host() const { return is_alive(host_); }

bool Execution::has_live_loader() {
  std::erase_if(images_, [](const auto& entry) { return !is_alive(entry.first); });
  return !images_.empty();
}

}  // namespace swapgate::harness
