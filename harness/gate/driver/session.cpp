#include "gate/driver/session.hpp"

#include <array>

namespace swapgate::harness {

std::uint64_t Session::request(Requested request, std::string_view verb, const std::string& argument) {
  const std::uint64_t tag = play_.requests().size() + 1;
  request.tag = tag;
  if (adapter_ && !request.is_unspoken) adapter_->send(tag, verb, argument);
  record(std::move(request));
  return tag;
}

void Session::record(Observation observation) {
  const auto* seen = std::get_if<Witnessed>(&observation);
  if (const auto* load = seen != nullptr ? seen->as<event::Loaded>() : nullptr) images_.note_load(*seen, *load);
  timeline_.push_back(std::move(observation));
  play_.catch_up();
}

bool Session::owes_answer(std::uint64_t tag) const {
  const Request& request = play_.request(tag);
  return request.ending == Request::Ending::open && !request.awaits_frames;
}

bool Session::is_busy() const {
  return std::ranges::any_of(play_.open_at(never), [&](const Request* request) { return owes_answer(request->tag); });
}

const Request* Session::last_attempt() const {
  const auto last = std::ranges::find_if(play_.requests().rbegin(), play_.requests().rend(), &Request::is_attempt);
  return last != play_.requests().rend() ? &*last : nullptr;
}

const Witnessed* Session::last_frame() const {
  return now().last_frame ? &play_.frame_at(*now().last_frame).by : nullptr;
}

std::optional<MappedImage> Session::running_image() {
  MemoryMaps maps;
  const std::vector<MappedImage> images = images_.sample(maps);
  const auto running =
      std::ranges::find(images, last_frame() != nullptr ? last_frame()->image : 0, &MappedImage::image);
  return running != images.end() ? std::optional(*running) : std::nullopt;
}

}  // namespace swapgate::harness
