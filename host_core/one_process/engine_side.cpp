#include "one_process/engine_side.hpp"

#include "reloader/requests.hpp"
#include "support/os/copies.hpp"
#include "support/packing.hpp"

namespace swapgate::one_process {
namespace {

constexpr std::string_view helper_gone = "the reloader's helper has ended, so the game cannot be reloaded any more";

Outcome refusal_without_helper() { return refusal(Step::build, Failure::host_died, helper_gone); }

Result<control::Message> receive_from(os::Handle channel) {
  std::array<char, control::packet_limit_bytes + 1> packet;
  const auto size = os::receive(channel, packet, os::Blocking::yes);
  if (!size || size->value_or(0) == 0) return fail(Failure::host_died, helper_gone);
  return control::decode({packet.data(), size->value_or(0)});
}

}  // namespace

Result<EngineSide::Link> EngineSide::start_helper(const HelperOptions& options) {
  auto memory = Blackboard::allocate(options.supervisor().checkpoint_limit_bytes);
  if (!memory) return pass_on(memory);
  auto orders = os::packet_channel();
  if (!orders) return pass_on(orders);
  auto control = os::packet_channel();
  if (!control) return pass_on(control);
  std::vector<os::Handle> passed{orders->theirs.get(), control->theirs.get()};
  for (const os::OwnedHandle& part : *memory) passed.push_back(part.get());
  auto helper = os::start_copy({.body = run_helper, .brief = pack(options), .passed = passed, .may_outlive = true});
  if (!helper) return pass_on(helper);
  orders->theirs = {};
  const auto greeting = receive_from(orders->ours.get());
  if (!greeting) return tl::unexpected(greeting.error());
  if (greeting->verdict != Verdict::ok) return fail(greeting->code, greeting->text);
  auto blackboard = Blackboard::attach(*memory);
  if (!blackboard) return pass_on(blackboard);
  blackboard->page().settings = options.settings;
  return Link{std::move(*helper), std::move(orders->ours), std::move(control->ours), std::move(*blackboard)};
}

EngineSide::EngineSide(Link link, RuntimeOptions options, bool prints)
    : link_(std::move(link)),
      events_(prints),
      reloader_({.extensions = std::move(options.extensions),
                 .frame_seconds = options.frame_seconds,
                 .on_notice = [this](const Notice& notice) { tell(notice); }},
                link_.blackboard, native_loader(), Reloader::Threads::load_in_background) {
  reloader_.set_playing(true, [](const Outcome&) {});  // The engine pauses by running no frame.
  listener_ = std::jthread([this] { listen(); });
}

bool EngineSide::end() {
  reloader_.cancel_swaps();
  closing_ = true;
  os::stop_receiving(link_.orders.get());
  os::stop_receiving(link_.control.get());
  listener_.join();
  const bool has_ended = reloader_.end();
  if (order(0, verbs::quit)) link_.helper.wait();
  return has_ended;
}

// Nothing is loaded before the engine's loop begins, so that its window's threads and descriptors are not taken for
// the module's.
void EngineSide::poll() {
  if (!std::exchange(has_begun_, true)) order(0, verbs::begin);
  reloader_.run_frame_tasks();
}

swg_status EngineSide::frame() {
  poll();
  if (reloader_.turn() != Turn::run) return SWG_NOT_FOUND;
  const Outcome outcome = reloader_.frame();
  if (outcome.ok()) return SWG_OK;
  // The event comes by way of the helper, so that it follows that of the swap which brought the code.
  reloader_.abandon_play(
      [this, cause = outcome.cause](const Outcome&) { send({.kind = control::Kind::failing, .text = cause}); });
  return SWG_FAILED;
}

std::uint64_t EngineSide::request(std::string_view verb, const char* library) {
  std::error_code ignored;  // The helper has kept the folder of the open.
  const os::Path path = std::filesystem::absolute(os::path_of(library != nullptr ? library : ""), ignored);
  const std::scoped_lock lock(mutex_);
  ++requests_;
  if (!is_helper_lost_ && order(requests_, concat(verb, " ", os::text_of(path)))) {
    unanswered_.insert(requests_);
  } else if (is_helper_lost_ || link_.helper.poll().has_value()) {
    events_.add(SWG_EVENT_FAILED, requests_, refusal_without_helper());
  } else {
    events_.add(SWG_EVENT_FAILED, requests_,
                {Verdict::busy, Step::build, "too many requests are waiting", Failure::busy});
  }
  return requests_;
}

bool EngineSide::order(std::uint64_t number, std::string_view text) {
  const control::Message message{.kind = control::Kind::ask, .ticket = number, .text = std::string(text)};
  const auto blocking = closing_ ? os::Blocking::yes : os::Blocking::no;
  return os::send(link_.orders.get(), control::encode(message), blocking).has_value();
}

void EngineSide::listen() {
  const std::array channels{link_.orders.get(), link_.control.get()};
  for (const os::WaitSet waits{channels[0], channels[1]};;) {
    const auto ready = waits.wait(std::chrono::hours(1));
    if (!ready) continue;
    const auto message = receive_from(channels.at(*ready));
    if (closing_) return;
    if (!message) return lose_helper(message.error());
    if (*ready == 0) {
      hear(*message);
    } else {
      obey(*message);
    }
  }
}

// Each request that is under way fails, so no swap that the helper has asked for may follow.
void EngineSide::lose_helper(const Error& error) {
  reloader_.cancel_swaps();
  const std::scoped_lock lock(mutex_);
  is_helper_lost_ = true;
  events_.add({.topic = Topic::crash, .text = error.message});
  for (const std::uint64_t number : std::exchange(unanswered_, {}))
    events_.add(SWG_EVENT_FAILED, number, refusal_without_helper());
}

void EngineSide::obey(const control::Message& request) {
  Reloader::Done done = [this, ticket = request.ticket](const Outcome& outcome) {
    send(control::answer_to(ticket, outcome));
  };
  if (request.kind == control::Kind::start) return reloader_.restart(control::file_in(request), std::move(done));
  if (request.kind == control::Kind::stop) return reloader_.end_play(std::move(done));
  control::obey(reloader_, request, std::move(done));
}

void EngineSide::hear(const control::Message& report) {
  if (report.kind == control::Kind::notice)
    return events_.add({report.topic, report.generation, report.text, report.reason});
  long_text_ += report.text;
  if (report.count == piece_of_text) return;
  const std::scoped_lock lock(mutex_);
  if (report.count != SWG_EVENT_BUILDING) unanswered_.erase(report.ticket);
  events_.add(static_cast<swg_event_kind>(report.count), report.ticket,
              {report.verdict, report.step, std::exchange(long_text_, {}), report.code});
}

// The helper keeps the file of an image that stays mapped.
void EngineSide::tell(const Notice& notice) {
  events_.add(notice);
  if (notice.topic == Topic::resident) send(control::message_of(notice));
}

// The listener tells of a helper that is gone.
void EngineSide::send(const control::Message& message) {
  [[maybe_unused]] const auto sent = os::send(link_.control.get(), control::encode(message), os::Blocking::yes);
}

}  // namespace swapgate::one_process
