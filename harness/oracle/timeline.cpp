#include "oracle/timeline.hpp"

#include <array>

namespace swapgate::harness {
namespace {

std::string line_for(const Witnessed& seen) {
  return fmt::format("witness  process {} thread {} generation {} instance {}: {} {}", seen.process, seen.thread,
                     seen.generation, seen.instance, seen.event, seen.details);
}

std::string line_for(const Requested& request) {
  return fmt::format("request  {} {}{}{}{}", request.tag, form_of(request.verb).name,
                     request.argument.empty() ? "" : " " + request.argument,
                     request.generation != 0 ? fmt::format(" generation {}", request.generation) : "",
                     request.frames != 0 ? fmt::format(" {}", request.frames) : "");
}

std::string line_for(const Answered& answer) {
  return fmt::format("{} {} {} {} {}", answer.inferred ? "inferred" : "answer  ", answer.tag, answer.verdict,
                     answer.step, answer.cause);
}

std::string line_for(const Noticed& notice) { return fmt::format("notice   {} {}", notice.topic, notice.text); }

std::string line_for(const Acted& act) {
  constexpr std::array deeds{"killed the host",
                             "killed the subject",
                             "edited the source",
                             "damaged a published file",
                             "found nothing for an expectation to apply to",
                             "changed the tuning document"};
  return fmt::format("harness  {}", deeds.at(static_cast<std::size_t>(act.deed)));
}

std::string line_for(const Expected& expected) {
  return fmt::format("expect   {}",
                     expected.topic.empty() ? "a frame by " + expected.expect.runs : "notice " + expected.topic);
}

std::string line_for(const Surveyed& survey) {
  std::string line = "survey  ";
  for (const auto& [file, values] : survey.documents) line += fmt::format(" {}: [{}]", file, values);
  return line;
}

std::string line_for(const Lost& lost) { return "lost     " + lost.what; }

std::string line_for(const Sampled& sample) {
  return fmt::format(
      "sample   {} processes, {} images, {} published; host: {} threads, {} descriptors, {} mappings, {} KiB; subject: "
      "{} KiB",
      sample.processes, sample.images.size(), sample.published.size(), sample.host_usage.threads,
      sample.host_usage.descriptors, sample.host_usage.mappings, sample.host_usage.resident_kib,
      sample.subject_usage.resident_kib);
}

}  // namespace

std::string describe(const Observation& observation) {
  return std::visit([](const auto& each) { return line_for(each); }, observation);
}

}  // namespace swapgate::harness
