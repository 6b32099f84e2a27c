#include "driver/witness.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <array>

#include "swapgate/os/seam.hpp"
#include "system/text.hpp"

namespace swapgate::harness {

Result<WitnessLine> parse_witness_line(std::string_view line) {
  std::string_view rest = line;
  bool is_whole = true;
  const auto read = [&]<class Number>(Number& into) {
    const auto number = parse_number<Number>(take_word(rest));
    is_whole = is_whole && number;
    into = number.value_or(0);
  };
  WitnessLine parsed;
  read(parsed.play);
  read(parsed.seen.process);
  read(parsed.seen.thread);
  read(parsed.seen.generation);
  read(parsed.seen.image);
  read(parsed.seen.instance);
  parsed.seen.event = take_word(rest);
  parsed.seen.details = rest;
  if (!is_whole || parsed.seen.event.empty())
    return fail("the specimen witnessed a malformed line: ", line.substr(0, 200));
  return parsed;
}

Witness::Witness(Path folder, const Scenario& scenario) : folder_(std::move(folder)) {
  must(os::make_folders(folder_));
  events_ = os::Descriptor(::open(events_file().c_str(), O_RDONLY | O_CREAT | O_CLOEXEC, 0666));
  if (!events_) must<void>(os::failure("create", events_file().native()));
  for (const GenerationPlan& generation : scenario.generations) {
    if (!generation.gate || gates_.contains(generation.gate->name)) continue;
    gates_[generation.gate->name] = must(os::try_inheritable_lock(folder_ / ("gate." + generation.gate->name)));
  }
}

std::vector<WitnessLine> Witness::read_new() {
  std::vector<WitnessLine> events;
  std::array<char, 16384> chunk;
  for (ssize_t size = 0; (size = ::read(events_.get(), chunk.data(), chunk.size())) > 0;) {
    lines_.append({chunk.data(), static_cast<std::size_t>(size)});
    while (const auto line = lines_.take_line()) events.push_back(must(parse_witness_line(*line)));
  }
  return events;
}

}  // namespace swapgate::harness
