// The files that are mapped: they keep their content, and they go when their generation has retired.
#include "gate/oracle/blame.hpp"
#include "gate/oracle/checkers.hpp"
#include "gate/oracle/inventory.hpp"

namespace swapgate::harness {
namespace {

void check_files(const Evidence& evidence, const Play& play, Findings& findings) {
  std::map<int, Position> damaged;
  for (const auto& [position, act] : play.all<Acted>()) {
    if (act.deed == Acted::Deed::damaged) damaged.emplace(act.generation, position);
  }
  std::map<std::uint64_t, std::string> digests;
  for (const auto& [position, sample] : play.all<Sampled>()) {
    for (const MappedImage& image : sample.images) {
      if (damaged.contains(image.generation) && damaged.at(image.generation) < position) continue;
      const std::string name = evidence.label(image.generation);
      if (!evidence.subject.store.empty()) {
        findings.require(!image.digest.empty(), {Rule::lease_kept, Cause::store_unsafe, position},
                         "{} was collected while process {} had it loaded", name, image.process);
      }
      if (image.digest.empty()) continue;
      const auto [first, is_new] = digests.emplace(image.image, image.digest);
      if (is_new) continue;
      findings.require(first->second == image.digest,
                       {Rule::generation_immutable, Cause::mapped_file_changed, position},
                       "{} changed while it was loaded as {}", image.path, name);
    }
  }
}

bool is_reported(const MappedImage& image, const Play& play, Position position) {
  return std::ranges::any_of(play.all<Noticed>({.end = position}), [&](const auto& notice) {
    const std::string& text = notice.what.text;
    return notice.what.topic == NoticeTopic::resident &&
           (contains(text, image.path) || contains(replace_all(text, "\\", "/"), image.path));
  });
}

void check_released(const Evidence& evidence, const Play& play, Findings& findings) {
  const auto setting = evidence.scenario.settings.find("resident_image_cap");
  const std::size_t cap =
      setting != evidence.scenario.settings.end() ? static_cast<std::size_t>(setting->second) : usual_resident_cap;
  std::map<int, Position> second_loads;  // By process.
  std::set<int> loaders;
  for (const auto& load : play.events<event::Loaded>()) {
    if (!loaders.insert(load.by.process).second) second_loads.emplace(load.by.process, load.position);
  }
  std::set<std::uint64_t> judged;
  for (const auto& [position, sample] : play.all<Sampled>()) {
    const auto last_frame = play.before(position).last_frame;
    const bool has_retired_one = second_loads.contains(sample.host) && second_loads.at(sample.host) < position;
    if (sample.moment != Sampled::Moment::settled || !last_frame || !has_retired_one) continue;
    const std::uint64_t running = play.frame_at(*last_frame).by.image;
    if (std::ranges::count(sample.images, running, &MappedImage::image) == 0) continue;  // The game has stopped.
    std::size_t resident = 0;
    for (const MappedImage& image : sample.images) {
      if (image.process != sample.host || image.image == running) continue;
      ++resident;
      if (!judged.insert(image.image).second || is_reported(image, play, position)) continue;
      const Cause cause = unless_loader_was_left(play, position, Cause::image_stays);
      findings.add({Rule::image_released, cause, position, {.harm = reports::Harm::leak}},
                   "{} has retired but is still mapped, with no `resident` notice", evidence.label(image.generation));
    }
    findings.require(resident <= cap, {Rule::image_released, Cause::image_stays, position},
                     "{} retired images are mapped; the cap is {}", resident, cap);
  }
}

}  // namespace

void check_images(const Evidence& evidence, const Play& play, Findings& findings) {
  if (evidence.has_specimen()) check_files(evidence, play, findings);
  if (evidence.subject.design != Design::patcher && evidence.has_specimen()) check_released(evidence, play, findings);
}

}  // namespace swapgate::harness
