#include "one_process/helper.hpp"

#include "one_process/rehearsal.hpp"
#include "one_process/saved_play.hpp"
#include "reloader/requests.hpp"
#include "supervisor/dispatcher.hpp"
#include "supervisor/watcher.hpp"
#include "support/os/copies.hpp"
#include "support/packing.hpp"
#include "support/text.hpp"
#include "swapgate/reloader.h"

namespace swapgate::one_process {
namespace {

// An engine that is gone shows at the next receive.
void tell_engine(os::Handle channel, const control::Message& message) {
  [[maybe_unused]] const auto sent = os::send(channel, control::encode(message), os::Blocking::yes);
}

void tell_engine(os::Handle channel, swg_event_kind kind, std::uint64_t request, Outcome outcome) {
  for (std::string& text = outcome.cause; text.size() > control::text_limit_bytes;) {
    tell_engine(channel, {.count = piece_of_text, .text = text.substr(0, control::text_limit_bytes)});
    text.erase(0, control::text_limit_bytes);
  }
  control::Message message = control::answer_to(request, outcome);
  message.count = kind;
  tell_engine(channel, message);
}

Result<HostBinary> binary_of_this_process(const HelperOptions& options) {
  auto image = os::read_file(os::own_program(), Store::file_limit_bytes).and_then(read_image);
  if (!image) return pass_on(image);
  image->identity = options.identity;
  return HostBinary(std::move(*image), [&options](const os::Command& command) {
    return start_rehearsal(options.rehearsal_brief, command.passed);
  });
}

// Turns the engine's orders and the saving of files into requests, and their answers into the engine's events.
class Helper {
 public:
  Helper(const HelperOptions& options, os::Handle orders, RequestDispatcher& supervisor)
      : options_(options), build_(options.build()), orders_(orders), supervisor_(supervisor) {}

  Result<> watch() {
    return Watcher::start(build_, {{"library", build_.artifact}}).map([&](Watcher made) {
      watcher_.emplace(std::move(made));
    });
  }

  // False if the engine has ended without a word.
  bool serve() {
    constexpr std::chrono::milliseconds long_time = std::chrono::hours(1);
    constexpr std::chrono::milliseconds look_again(100);  // Windows does not tell when a writer closes the library.
    std::array<char, control::packet_limit_bytes + 1> packet;
    for (;;) {
      std::vector<Waitable> also{static_cast<Waitable>(orders_)};
      std::chrono::milliseconds patience = long_time;
      if (watcher_ && has_begun_) {
        follow_saves(*watcher_);
        also.push_back(static_cast<Waitable>(watcher_->handle()));
        patience = watcher_->patience().value_or(was_library_touched_ ? look_again : long_time);
      }
      for (const Event& event : supervisor_.wait(patience, also)) report(event);
      const auto size = os::receive(orders_, packet, os::Blocking::no);
      if (size && !*size) continue;
      const auto order = size.and_then([&](auto count) { return control::decode({packet.data(), count.value_or(0)}); });
      if (!order || order->text == verbs::quit) return order.has_value();
      obey(order->ticket, order->text);
    }
  }

 private:
  struct Request {
    std::uint64_t number;  // The engine's.
    swg_event_kind success;
  };

  void obey(std::uint64_t number, std::string_view text) {
    const std::string_view verb = take_word(text);
    if (verb == verbs::begin) {
      has_begun_ = true;
      if (!options_.only_on_request && open_.empty()) activate(0, {}, false);
    } else if (verb == verbs::cancel) {
      supervisor_.drop_builds(cancellation(Step::build, "the build was cancelled"));
    } else if (verb == verbs::stop) {
      open_[supervisor_.stop()] = {number, SWG_EVENT_STOPPED};
    } else if (verb == verbs::restart && text.empty() && supervisor_.live().has_host() && !is_restart_owed_) {
      activate(number, supervisor_.active_module(), true);
    } else {
      activate(number, os::path_of(text), verb == verbs::restart);
    }
  }

  // With no library it builds one.
  void activate(std::uint64_t number, const os::Path& library, bool restarts) {
    if (library.empty() && watcher_) watcher_->note_build();
    if (library.empty() && !build_.command.empty()) tell_engine(orders_, SWG_EVENT_BUILDING, number, {});
    const Ticket ticket = library.empty() ? supervisor_.build(restarts) : supervisor_.reload(library, restarts);
    open_[ticket] = {number, restarts ? SWG_EVENT_STARTED : SWG_EVENT_SWAPPED};
  }

  void follow_saves(Watcher& watcher) {
    const Watcher::Saves saves = watcher.poll();
    if (!saves.problem.empty()) report(Notice{.text = saves.problem});
    if (saves.has_sources) activate(0, {}, false);
    was_library_touched_ |= !saves.names.empty();
    // While a request is open, the library may be the work of its own build.
    if (!was_library_touched_ || !open_.empty() || watcher.patience() || os::is_being_written(build_.artifact)) return;
    was_library_touched_ = false;
    const auto status = os::status_of(build_.artifact);
    if (status && *status != supervisor_.last_artifact_status()) activate(0, build_.artifact, false);
  }

  void report(const Event& event) {
    if (const auto* answer = std::get_if<Answer>(&event)) return report_answer(*answer);
    // The engine has heard the notices of its own process already.
    const auto* notice = std::get_if<Notice>(&event);
    if (notice == nullptr || notice->topic == Topic::resident) return;
    if (notice->topic == Topic::halted) {
      is_running_ = false;
      tell_engine(orders_, SWG_EVENT_HALTED, 0,
                  {Verdict::host_failed, Step::frame, notice->text, Failure::module_failed});
    } else {
      tell_engine(orders_, control::message_of(*notice));
    }
  }

  void report_answer(const Answer& answer) {
    const Request request = open_.extract(answer.ticket).mapped();
    is_restart_owed_ = answer.outcome.verdict == Verdict::restart_required;
    swg_event_kind kind = SWG_EVENT_FAILED;
    if (answer.outcome.ok()) {
      kind = request.success == SWG_EVENT_SWAPPED && !is_running_ ? swg_event_kind{SWG_EVENT_STARTED} : request.success;
      is_running_ = kind != SWG_EVENT_STOPPED;
    }
    if (answer.outcome.verdict != Verdict::superseded || request.number != 0)
      tell_engine(orders_, kind, request.number, answer.outcome);
  }

  const HelperOptions& options_;
  BuildOptions build_;
  os::Handle orders_;
  RequestDispatcher& supervisor_;
  std::optional<Watcher> watcher_;
  std::map<Ticket, Request> open_;
  bool has_begun_ = false;
  bool is_running_ = false;  // As far as the engine has been told.
  bool is_restart_owed_ = false;
  bool was_library_touched_ = false;
};

// Fails only before it has told the engine that it is ready.
Result<> supervise_engine(const HelperOptions& options, os::Handle orders, const Store& store) {
  os::OwnedHandle channel = os::take_passed_handle(1);
  Blackboard::Memory memory;
  for (std::size_t position = 2; os::OwnedHandle & part : memory) part = os::take_passed_handle(position++);
  auto blackboard = Blackboard::attach(memory);
  if (!blackboard) return pass_on(blackboard);
  auto binary = binary_of_this_process(options);
  if (!binary) return pass_on(binary);
  std::optional<SavedPlay> saved;
  if (options.resumes) {
    auto claimed = SavedPlay::claim(options.supervisor().store);
    if (!claimed) return pass_on(claimed);
    saved.emplace(std::move(*claimed)).restore_to(*blackboard);
  }

  RequestDispatcher supervisor(options.supervisor(), store, std::move(*binary));
  const Blackboard& shared = supervisor.live().serve_lasting_host(std::move(*blackboard), std::move(channel));
  Helper helper(options, orders, supervisor);
  if (auto watched = options.only_on_request ? Result<>() : helper.watch(); !watched) return watched;
  tell_engine(orders, SWG_EVENT_STARTED, 0, {});
  if (helper.serve()) {
    if (saved) saved->discard();
    return {};
  }
  if (saved) saved->save_from(shared);
  // The copies stay until the next start, for a debugger that opens the core file.
  supervisor.drop_builds({});
  os::exit_now(0);
}

}  // namespace

BuildOptions HelperOptions::build() const {
  return {.tree = work_folder,
          .deadline = build_deadline,
          .artifact = library,
          .command = build_command,
          .other_sources = sources};
}

SupervisorOptions HelperOptions::supervisor() const {
  return {.store = work_folder / "store",
          .build = build(),
          .settings = settings,
          .hang_deadline = hang_deadline,
          .start_paused = true,
          .keeps_spare_host = os::copies_are_forks()};
}

int run_helper(std::string_view brief) {
  const os::OwnedHandle orders = os::take_passed_handle(0);
  const auto served = unpack<HelperOptions>(brief).and_then([&](const HelperOptions& options) {
    return Store::open(options.supervisor().store).and_then([&](const Store& store) {
      return supervise_engine(options, orders.get(), store).and_then([&] { return store.collect(); });
    });
  });
  if (!served) tell_engine(orders.get(), SWG_EVENT_FAILED, 0, refusal(Step::load, served.error()));
  return served ? 0 : 1;
}

}  // namespace swapgate::one_process
