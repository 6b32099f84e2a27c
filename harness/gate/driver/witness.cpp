#include "gate/driver/witness.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>

#include "support/os/interception.hpp"
#include "system/text.hpp"

namespace swapgate::harness {

Witness::Witness(Path folder, const Scenario& scenario) : folder_(std::move(folder)) {
  must(os::make_folders(folder_));
  events_ = os::own(::open(events_file().c_str(), O_RDONLY | O_CREAT | O_CLOEXEC, 0666));
  if (!events_) must<void>(os::failure("create", events_file().native()));
  for (const GenerationPlan& generation : scenario.generations) {
    if (!generation.hold_point || hold_points_.contains(generation.hold_point->name)) continue;
    hold_points_[generation.hold_point->name] =
        must(os::try_inheritable_lock(folder_ / ("gate." + generation.hold_point->name)));
  }
}

// The specimen knows its image only by an address, which a later one may have too.
void Witness::number_image(Witnessed& seen) {
  if (seen.image == 0) return;
  std::uint64_t& number = images_[{seen.process, seen.image}];
  if (number == 0 || seen.is<event::Loaded>()) number = ++images_seen_;
  seen.image = number;
}

std::vector<WitnessLine> Witness::read_new() {
  std::vector<WitnessLine> events;
  std::array<char, 16384> chunk;
  for (ssize_t size = 0; (size = ::read(os::descriptor_of(events_), chunk.data(), chunk.size())) > 0;) {
    lines_.append({chunk.data(), static_cast<std::size_t>(size)});
    while (const auto line = lines_.take_line())
      number_image(events.emplace_back(must(parse_witness_line(*line))).seen);
  }
  return events;
}

}  // namespace swapgate::harness
