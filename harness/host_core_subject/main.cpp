// The host core as a subject: the line protocol on one side, the supervisor's public API on the other.
#include <fmt/format.h>

#include <array>
#include <cstdlib>
#include <list>
#include <map>

#include "host_core_subject/lease_holder.hpp"
#include "subject/protocol.hpp"
#include "swapgate/supervisor.hpp"
#include "system/text.hpp"
#include "system/tool_error.hpp"

namespace swapgate::harness {
namespace {

constexpr const char* store_folder = "store";

std::uint32_t setting(const char* name, std::uint32_t fallback) {
  const char* value = std::getenv(name);
  return parse_number<std::uint32_t>(value != nullptr ? value : "").value_or(fallback);
}

SupervisorOptions options_for(const char* host) {
  SupervisorOptions options{.host = host, .store = store_folder, .start_paused = true};
  const std::uint32_t deadline_ms = setting("SWAPGATE_HANG_MS", 5000);
  options.hang_deadline = std::chrono::milliseconds(deadline_ms);
  options.build = {.source = "project", .tree = "build-tree", .target = "specimen", .preset = "specimen"};
  options.build->deadline = std::chrono::milliseconds(setting("SWAPGATE_BUILD_HANG_MS", 600'000));
  PlaySettings& settings = options.settings;
  settings.drain_deadline_ms = deadline_ms / 2;
  settings.checkpoint_interval_frames =
      setting("SWAPGATE_CHECKPOINT_INTERVAL_FRAMES", settings.checkpoint_interval_frames);
  settings.resident_image_cap = setting("SWAPGATE_RESIDENT_IMAGE_CAP", settings.resident_image_cap);
  return options;
}

class Adapter {
 public:
  explicit Adapter(Supervisor supervisor) : supervisor_(std::move(supervisor)) {}

  void serve() {
    say(Noticed{"hello", "1 restart build cancel pause resume collect lease"});
    std::array<char, 4096> chunk{};
    for (LineBuffer lines;;) {
      for (const Event& event : supervisor_.wait(std::chrono::hours(1), protocol_descriptor)) {
        std::visit([this](const auto& each) { this->report(each); }, event);
      }
      const auto size = must(os::receive(protocol_descriptor, chunk, os::Blocking::no));
      if (size == 0) return;
      lines.append({chunk.data(), size.value_or(0)});
      while (const auto line = lines.take_line()) obey(*line);
    }
  }

 private:
  void obey(std::string_view line) {
    const std::uint64_t tag = parse_number<std::uint64_t>(take_word(line)).value_or(0);
    const std::string_view verb = take_word(line);
    holders_.remove_if([](LeaseHolder& holder) { return holder.process.poll().has_value(); });
    if (verb == "cancel") {
      supervisor_.cancel_build();
      say(Answered{tag, "ok"});
    } else if (verb == "lease") {
      const GenerationId generation = supervisor_.active_generation().value_or(0);
      holders_.push_back(must(start_lease_holder(store_folder, generation, line == "forking")));
      say(Answered{tag, "ok", "holder", holders_.back().ids});
    } else {
      tags_[request(verb, line)] = tag;
    }
  }

  Ticket request(std::string_view verb, std::string_view argument) {
    if (verb == "load" || verb == "reload") return supervisor_.reload(argument);
    if (verb == "restart") return supervisor_.restart(argument);
    if (verb == "build") return supervisor_.build();
    if (verb == "step") return supervisor_.step(parse_number<std::uint64_t>(argument).value_or(0));
    if (verb == "pause") return supervisor_.pause();
    if (verb == "resume") return supervisor_.resume();
    if (verb == "collect") return supervisor_.collect();
    if (verb == "stop") return supervisor_.stop();
    throw ToolError("unknown verb '{}'", verb);
  }

  void report(const Answer& answer) {
    const Outcome& outcome = answer.outcome;
    say(Answered{tags_.at(answer.ticket), std::string(name_of(outcome.verdict)),
                 std::string(outcome.step == Step::none ? "" : name_of(outcome.step)), outcome.cause});
    tags_.erase(answer.ticket);
  }

  static void report(const Notice& notice) { say(Noticed{std::string(name_of(notice.topic)), notice.text}); }

  static void report(const Recovery& recovery) {
    say(Noticed{"recovered", fmt::format("frame={} lost_frames={} lost_resources={}", recovery.frame,
                                         recovery.lost_frames, fmt::join(recovery.lost_resources, ","))});
  }

  static void say(const SubjectLine& line) { must(os::send(protocol_descriptor, to_line(line), os::Blocking::yes)); }

  Supervisor supervisor_;
  std::map<Ticket, std::uint64_t> tags_;
  std::list<LeaseHolder> holders_;
};

}  // namespace
}  // namespace swapgate::harness

int main(int count, char** arguments) try {
  using namespace swapgate::harness;
  if (count == 5 && arguments[1] == std::string_view("--hold"))
    return hold_lease(arguments[2], arguments[3], arguments[4]);
  if (count != 2) throw ToolError("usage: {} HOST", arguments[0]);
  Adapter(must(swapgate::Supervisor::create(options_for(arguments[1])))).serve();
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
