#include "gate/driver/engine_recorder.hpp"

#include <ranges>

#include "gate/driver/sampler.hpp"
#include "image/symbolizer.hpp"
#include "targets/linux/processes.hpp"

namespace swapgate::harness {

EngineRecorder::EngineRecorder(const Scenario& scenario, const EngineSetup& setup, Engine& engine)
    : scenario_(scenario), setup_(setup), engine_(engine) {
  engine_.listen([this](const Sighting& sighting) { take(sighting); });
}

GenerationStamp EngineRecorder::stamp_of(int generation) {
  for (const auto& [stamp, number] : numbers_) {
    if (number == generation) return stamp;
  }
  return numbers_.emplace(engine_.new_stamp(), generation).first->first;
}

std::uint64_t EngineRecorder::request(Requested request) {
  request.tag = ++requests_;
  request.is_unspoken = true;
  record(std::move(request));
  return requests_;
}

void EngineRecorder::witness(const Sighting& sighting, WitnessEvent event) {
  record(Witnessed{.process = sighting.process,
                   .thread = sighting.thread,
                   .generation = numbers_.at(sighting.stamp),
                   .image = sighting.base,
                   .event = std::move(event)});
}

// A generation of an earlier scenario is left out. While it runs, none of this scenario's comes to run alone.
void EngineRecorder::take(const Sighting& sighting) {
  if (sighting.kind == Sighting::Kind::crashed) take_crash(sighting);
  if (!numbers_.contains(sighting.stamp)) return;
  switch (sighting.kind) {
    case Sighting::Kind::attempted: witness(sighting, event::Attempted{}); break;
    case Sighting::Kind::loaded:
      faulted_.erase({sighting.process, sighting.base});
      witness(sighting, event::Loaded{.base = sighting.base, .path = sighting.path});
      break;
    case Sighting::Kind::unloaded:
      if (engine_.execution().is_host(sighting.process)) unloads_.push_back(sighting);
      witness(sighting, event::Unloaded{});
      break;
    case Sighting::Kind::executed: take_execution(sighting); break;
    case Sighting::Kind::opening: witness(sighting, event::Opened{}); break;
    case Sighting::Kind::joined:
    case Sighting::Kind::looked_up:
    case Sighting::Kind::crashed: break;
  }
}

// A fault is planted where execution first comes, so to get there is to commit it.
void EngineRecorder::take_execution(const Sighting& sighting) {
  const GenerationPlan& plan = scenario_.generation(numbers_.at(sighting.stamp));
  if (plan.fault) {
    const bool has_fired = plan.fault->place == "constructor" || sighting.is_a_call;
    if (!has_fired || !faulted_.emplace(sighting.process, sighting.base).second) return;
    witness(sighting, event::Fault{.kind = &row_named(fault_kinds(), plan.fault->kind),
                                   .place = &row_named(places(), plan.fault->place)});
    return;
  }
  if (!sighting.is_a_call || !engine_.execution().is_play(sighting)) return;

  // One frame stands for all that follow it by the same generation.
  const auto* last = timeline_.empty() ? nullptr : std::get_if<Witnessed>(&timeline_.back());
  if (last == nullptr || !last->is<event::Frame>() || last->generation != plan.number)
    witness(sighting, event::Frame{});
}

void EngineRecorder::take_crash(const Sighting& crash) {
  if (!engine_.execution().is_host(crash.process)) return;
  const std::uint64_t address = crash.base + crash.offset;
  const auto covers = [&](std::uint64_t base) {
    return Symbolizer::from_image(setup_.original(), base).covers(address);
  };
  if (std::ranges::any_of(engine_.execution().images_of(crash.process), covers, &Execution::Image::base)) return;

  constexpr std::size_t recent = 4;
  for (Sighting unload : unloads_ | std::views::reverse | std::views::take(recent)) {
    if (!covers(unload.base)) continue;
    const std::string place = Symbolizer::from_image(setup_.original(), unload.base).describe(address);
    const bool is_named = setup_.options().next.empty() && contains(place, " (");
    unload.thread = crash.thread;
    witness(unload, event::ReachedUnloaded{is_named ? place.substr(0, place.rfind(" (")) : "an address"});
    return;
  }
}

void EngineRecorder::sample(Sampled::Moment moment, bool with_files) {
  const int host = engine_.execution().host();
  const int engine = engine_.processes().engine_above(host);
  MemoryMaps maps;
  Sampled sample{.moment = moment, .host = host, .host_usage = usage_of(host, maps)};
  sample.subject_usage = engine == host ? sample.host_usage : usage_of(engine, maps);
  for (const int process : engine_.processes().all())
    ++sample.processes[replace_all(read_proc(process, "comm"), "\n", "")];
  sample.processes["zombie"] = descendants_of(engine, Life::ended).size();
  for (const Execution::Image& image : engine_.execution().images_of(host))
    sample.images.push_back({.process = host, .image = image.base, .path = image.path});
  if (with_files) {
    sample.files.emplace();
    for (const Path& copy : engine_.copies().find()) (*sample.files)[copy] = 1;
  }
  record(std::move(sample));
}

bool EngineRecorder::has_anything_grown() const {
  std::vector<std::vector<std::size_t>> amounts;
  for (const Observation& observation : timeline_) {
    const auto* sample = std::get_if<Sampled>(&observation);
    if (sample == nullptr) continue;
    std::vector<std::size_t>& each = amounts.emplace_back(1, total_of(sample->processes));
    for (const Usage* usage : {&sample->host_usage, &sample->subject_usage}) {
      // Memory that has grown by less than a leak would have is no reason to wait.
      constexpr unsigned kib_shift = 9;
      each.insert(each.end(), {usage->threads, total_of(usage->descriptors), total_of(usage->mappings),
                               usage->resident_kib >> kib_shift, usage->mapped_kib >> kib_shift});
    }
  }
  return !std::ranges::equal(amounts.back(), amounts[amounts.size() / 2], std::less_equal());
}

}  // namespace swapgate::harness
