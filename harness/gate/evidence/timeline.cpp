#include "gate/evidence/timeline.hpp"

namespace swapgate::harness {
namespace {

std::string line_for(const Witnessed& seen) {
  return fmt::format("witness  process {} thread {} generation {} instance {}: {} {}", seen.process, seen.thread,
                     seen.generation, seen.instance, name_of(seen.event), details_of(seen.event));
}

std::string line_for(const Requested& request) {
  return fmt::format("request  {} {}{}{}{}", request.tag, request.name(),
                     request.argument.empty() ? "" : " " + request.argument,
                     request.generation != 0 ? fmt::format(" generation {}", request.generation) : "",
                     request.frames != 0 ? fmt::format(" {}", request.frames) : "");
}

std::string line_for(const Answered& answer) {
  return fmt::format("answer   {} {} {} {}", answer.tag, name_of(answer.reply), answer.step, answer.cause);
}

std::string line_for(const Noticed& notice) {
  return fmt::format("notice   {} {} {}", name_of(notice.topic), notice.reason, notice.text);
}

std::string line_for(const Watched& watched) { return fmt::format("harness  stopped watching for {}", watched.tag); }

std::string line_for(const Acted& act) { return concat("harness  ", describe(act.deed)); }

std::string line_for(const Expected& expected) {
  if (expected.topic) return concat("expect   notice ", name_of(*expected.topic));
  return "expect   a frame by " + expected.expect.runs;
}

std::string line_for(const PluginRecord& record) { return "plug-in  " + record.summary; }
std::string line_for(const Lost& lost) { return "lost     " + lost.what; }

std::string line_for(const Unseen& unseen) { return "unseen   " + unseen.what; }

std::string line_for(const Sampled& sample) {
  const Usage& host = sample.host_usage;
  return fmt::format(
      "sample   {} processes, {} images, {} published; host: {} threads, {} descriptors, {} mappings, {} KiB; subject: "
      "{} KiB",
      total_of(sample.processes), sample.images.size(), sample.published.size(), host.threads,
      total_of(host.descriptors), total_of(host.mappings), host.resident_kib, sample.subject_usage.resident_kib);
}

}  // namespace

std::size_t total_of(const Inventory& inventory) {
  std::size_t total = 0;
  for (const auto& [name, count] : inventory) total += count;
  return total;
}

std::string Evidence::label(int generation) const {
  return fmt::format("generation {} ({})", generation, scenario.generation(generation).name);
}

std::string_view describe(Acted::Deed deed) {
  switch (deed) {
    case Acted::Deed::killed_host: return "killed the host";
    case Acted::Deed::killed_subject: return "killed the subject";
    case Acted::Deed::edited: return "edited the source";
    case Acted::Deed::overwrote_loaded_file: return "wrote the new build over a file that the subject has loaded";
    case Acted::Deed::damaged: return "damaged a published file";
    case Acted::Deed::dropped_expectation: return "found nothing for an expectation to apply to";
    case Acted::Deed::tampered: return "changed a document of the project";
    case Acted::Deed::found_output_locked: return "could not write the new build, since its file is locked";
    case Acted::Deed::found_symbols_locked: return "could not write the new build, since its PDB is locked";
    case Acted::Deed::opened_symbols: return "opened the running module's PDB, as a debugger does";
    case Acted::Deed::found_no_symbols: return "found no PDB for the running module";
  }
  return "";
}

std::string describe(const Observation& observation) {
  return std::visit([](const auto& each) { return line_for(each); }, observation);
}

}  // namespace swapgate::harness
