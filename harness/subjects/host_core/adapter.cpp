// The host core as a subject: the line protocol on one side, the editor's public API on the other.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <cstdlib>
#include <list>
#include <map>

#include "subjects/host_core/authoring_verbs.hpp"
#include "subjects/host_core/lease_holder.hpp"
#include "subjects/protocol.hpp"
#include "system/line_buffer.hpp"
#include "system/text.hpp"
#include "system/tool_error.hpp"

namespace swapgate::harness {
namespace {

std::uint32_t setting(const char* name, std::uint32_t fallback) {
  const char* value = std::getenv(name);
  return parse_number<std::uint32_t>(value != nullptr ? value : "").value_or(fallback);
}

SupervisorOptions options_for(const char* host) {
  SupervisorOptions options{.host = host, .start_paused = true};
  const std::uint32_t deadline_ms = setting("SWAPGATE_HANG_MS", 5000);
  options.hang_deadline = std::chrono::milliseconds(deadline_ms);
  options.build.emplace().deadline = std::chrono::milliseconds(setting("SWAPGATE_BUILD_HANG_MS", 600'000));
  options.keeps_spare_host = setting("SWAPGATE_SPARE_HOST", 1) != 0;
  PlaySettings& settings = options.settings;
  settings.drain_deadline_ms = deadline_ms / 2;
  settings.checkpoint_interval_frames =
      setting("SWAPGATE_CHECKPOINT_INTERVAL_FRAMES", settings.checkpoint_interval_frames);
  settings.resident_image_cap = setting("SWAPGATE_RESIDENT_IMAGE_CAP", settings.resident_image_cap);
  return options;
}

class HostCoreAdapter {
 public:
  explicit HostCoreAdapter(SupervisorOptions options) : editor_({std::move(options)}) {
    must(editor_.open(specimen_project()));
    editor_.collect();  // That makes the store, which the harness watches from the hello on.
    editor_.wait({});
  }

  void serve() {
    say(Noticed{.topic = NoticeTopic::hello,
                .text = concat("1 restart build cancel pause resume collect lease ", authoring_verbs)});
    std::array<char, 4096> chunk{};
    for (LineBuffer lines;;) {
      pass_on_events(std::chrono::hours(1), {static_cast<Waitable>(channel_.get())});
      const auto size = must(os::receive(channel_.get(), chunk, os::Blocking::no));
      if (size == 0) return;
      lines.append({chunk.data(), size.value_or(0)});
      while (const auto line = lines.take_line()) obey(*line);
    }
  }

 private:
  void pass_on_events(std::chrono::milliseconds timeout, std::vector<Waitable> also) {
    for (const Event& event : editor_.wait(timeout, std::move(also)))
      std::visit([this](const auto& each) { this->report(each); }, event);
  }

  void obey(std::string_view line) {
    const std::uint64_t tag = parse_number<std::uint64_t>(take_word(line)).value_or(0);
    const std::string_view verb = take_word(line);
    holders_.remove_if([](LeaseHolder& holder) { return holder.process.poll().has_value(); });
    if (verb == "cancel") {
      editor_.cancel_build();
      say(Answered{tag, Reply::ok});
    } else if (verb == "lease") {
      const GenerationId generation = editor_.supervisor()->active_generation().value_or(0);
      holders_.push_back(must(start_lease_holder(editor_.project().store, generation, line == "forking")));
      say(Answered{tag, Reply::ok, "holder", holders_.back().ids});
    } else if (auto done = obey_authoring(editor_, verb, line); done && std::holds_alternative<Result<>>(*done)) {
      const auto& result = std::get<Result<>>(*done);
      pass_on_events({}, {});  // A switch has answered the last project's requests.
      say(result ? Answered{tag, Reply::ok} : Answered{tag, Reply::refused, "edit", result.error().message});
    } else {
      open_[done ? std::get<Ticket>(*done) : request(verb, line)] = {tag, std::string(verb)};
    }
  }

  Ticket request(std::string_view verb, std::string_view argument) {
    if (verb == "load" || verb == "reload") return editor_.reload(argument);
    if (verb == "restart") return editor_.restart(argument);
    if (verb == "build") return editor_.reload();
    if (verb == "step") return editor_.step(parse_number<std::uint64_t>(argument).value_or(0));
    if (verb == "pause") return editor_.pause();
    if (verb == "resume") return editor_.resume();
    if (verb == "collect") return editor_.collect();
    if (verb == "stop") return editor_.stop();
    throw ToolError("unknown verb '{}'", verb);
  }

  void report(const Answer& answer) {
    const auto [tag, verb] = open_.extract(answer.ticket).mapped();
    const Outcome outcome = complete_answer(editor_, verb, answer.outcome);
    if (verb == "settle" && outcome.cause == Editor::nothing_built)
      return say(Answered{tag, Reply::refused, std::string(nothing_built_step), outcome.cause});
    say(Answered{tag, reply_named(name_of(outcome.verdict)).value(),
                 std::string(outcome.step == Step::none ? "" : name_of(outcome.step)), outcome.cause});
  }

  // What only an editor cares for goes to the log.
  void report(const Notice& notice) {
    say(Noticed{.topic = topic_named(name_of(notice.topic)).value_or(NoticeTopic::log),
                .reason = std::string(notice.reason == Reason::none ? "" : name_of(notice.reason)),
                .text = notice.text});
  }

  void report(const Recovery& recovery) {
    say(Noticed{.topic = NoticeTopic::recovered,
                .text = fmt::format("frame={} lost_frames={} lost_resources={}", recovery.frame, recovery.lost_frames,
                                    fmt::join(recovery.lost_resources, ","))});
  }

  void say(const SubjectLine& line) { must(os::send(channel_.get(), to_line(line), os::Blocking::yes)); }

  os::OwnedHandle channel_ = os::take_passed_handle(0);
  Editor editor_;
  std::map<Ticket, std::pair<std::uint64_t, std::string>> open_;  // Tag and verb.
  std::list<LeaseHolder> holders_;
};

}  // namespace
}  // namespace swapgate::harness

int main(int count, char** arguments) try {
  using namespace swapgate::harness;
  if (count == 5 && arguments[1] == std::string_view("--hold"))
    return hold_lease(arguments[2], arguments[3], arguments[4]);
  if (count != 2) throw ToolError("usage: {} HOST", arguments[0]);
  HostCoreAdapter(options_for(arguments[1])).serve();
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
