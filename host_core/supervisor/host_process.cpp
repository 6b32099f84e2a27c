#include "host_process.hpp"

#include <algorithm>

#include "image/symbolizer.hpp"

namespace swapgate {

using control::Kind;
using control::Message;

namespace {

std::string describe_stack(const os::CrashRecord& crash) {
  if (crash.depth == 0) return {};
  const auto symbolizer =
      Symbolizer::from_maps({crash.maps.data(), std::min<std::size_t>(crash.maps_size, crash.maps.size())});
  constexpr std::size_t frames_shown = 16;
  std::string stack;
  for (std::size_t depth = 0; depth < std::min<std::size_t>(crash.depth, frames_shown); ++depth) {
    stack += concat("\n  #", depth, " ", symbolizer.describe(crash.stack[depth]));
  }
  return stack;
}

}  // namespace

Result<std::unique_ptr<HostProcess>> HostProcess::start(const SupervisorOptions& options, const HostBinary& binary,
                                                        ImageRef image, Kind kind, const GenerationRef& generation,
                                                        const Snapshot* state) {
  auto memory = Blackboard::allocate(options.checkpoint_limit_bytes);
  if (!memory) return pass_on(memory);
  auto host = Blackboard::attach(*memory).and_then(
      [&](Blackboard blackboard) { return spawn(options, binary, std::move(image), *memory, std::move(blackboard)); });
  if (host) (*host)->begin(kind, generation, state);
  return host;
}

Result<std::unique_ptr<HostProcess>> HostProcess::spawn(const SupervisorOptions& options, const HostBinary& binary,
                                                        ImageRef image, const Blackboard::Memory& memory,
                                                        Blackboard blackboard) {
  blackboard.page().settings = options.settings;
  for (Heartbeat& heartbeat : blackboard.page().heartbeats) heartbeat.is_timed = options.keeps_timeline;
  auto channel = os::packet_channel();
  if (!channel) return pass_on(channel);
  auto log = options.host_log.empty() ? os::OwnedHandle() : os::open_for_append(options.host_log);
  if (!log) return pass_on(log);
  auto output = options.host_stdout.empty() ? os::OwnedHandle() : os::open_for_append(options.host_stdout);
  if (!output) return pass_on(output);
  os::Command command{.arguments = options.host_arguments,
                      .environment = options.host_environment,
                      .output = *output ? output->get() : log->get(),
                      .passed = {channel->theirs.get()},
                      .errors = log->get()};
  command.arguments.insert(command.arguments.begin(), os::text_of(options.host));
  for (const os::OwnedHandle& part : memory) command.passed.push_back(part.get());
  auto child = binary.launch(command);
  if (!child) return pass_on(child);
  return std::make_unique<HostProcess>(options, std::move(image), std::move(blackboard), std::move(channel->ours),
                                       std::move(*child));
}

HostProcess::HostProcess(const SupervisorOptions& options, ImageRef image, Blackboard blackboard,
                         os::OwnedHandle channel, std::optional<os::Child> child)
    : deadline_(options.hang_deadline),
      image_(std::move(image)),
      blackboard_(std::move(blackboard)),
      channel_(std::move(channel)),
      child_(std::move(child)),
      watchdog_(options.hang_deadline),
      was_on_standby_(blackboard_.page().standby.is_ordered) {}

void HostProcess::begin(Kind kind, const GenerationRef& generation, const Snapshot* state) {
  if (state != nullptr) {
    os::touch(blackboard_.spare_slot().first(state->bytes.size()), os::Access::read);
    // Not std::ranges::copy, which libstdc++ 12 does byte by byte here.
    std::copy_n(state->bytes.data(), state->bytes.size(), blackboard_.spare_slot().data());
    blackboard_.publish(state->bytes.size(), state->frame, 0);
  }
  send(kind, generation);
}

bool HostProcess::never_left_standby() const {
  return was_on_standby_ && blackboard_.page().heartbeats[Blackboard::loader_heartbeat].beats == 0;
}

void HostProcess::send(Kind kind, const GenerationRef& generation, Step last_step) {
  arriving_ = generation;
  libraries_.insert(generation->libraries.begin(), generation->libraries.end());
  send({.kind = kind,
        .generation = generation->id,
        .step = last_step,
        .may_start_threads = generation->image.may_start_threads(),
        .may_create_thread_keys = generation->image.may_create_thread_keys(),
        .text = os::text_of(generation->path)});
}

std::optional<std::string> HostProcess::other_build_of_library(const Generation& generation) const {
  for (const auto& [name, digest] : generation.libraries) {
    if (const auto loaded = libraries_.find(name); loaded != libraries_.end() && loaded->second != digest) return name;
  }
  return std::nullopt;
}

void HostProcess::send(const Message& request) {
  ++unanswered_;
  if (request.kind == Kind::pause || request.kind == Kind::resume) playing_ = request.kind == Kind::resume;
  if (request.kind == Kind::stop && !std::exchange(stopping_, true)) kill_time_ = Watchdog::Clock::now() + deadline_;
  if (auto sent = os::send(channel_.get(), control::encode(request), os::Blocking::no); !sent) {
    note_broken_channel(sent.error().message);
  }
}

std::optional<Message> HostProcess::receive() {
  if (!channel_open_) return std::nullopt;
  std::array<char, control::packet_limit_bytes + 1> packet;
  const auto size = os::receive(channel_.get(), packet, os::Blocking::no);
  if (size && !*size) return std::nullopt;
  if (size && size->value_or(0) == 0) {
    channel_open_ = false;  // Mostly it is exiting. If not, the watchdog finds it silent.
    return std::nullopt;
  }
  auto message = size.and_then([&](auto count) { return control::decode({packet.data(), count.value_or(0)}); });
  if (!message) {
    channel_open_ = false;
    note_broken_channel(message.error().message);
    return std::nullopt;
  }
  note(*message);
  return std::move(*message);
}

void HostProcess::note(const Message& message) {
  if (message.kind == Kind::failing) failure_ = message;
  if (message.kind == Kind::notice && message.topic == Topic::resident) {
    for (const GenerationRef& mapped : {active_, arriving_}) {
      if (mapped && mapped->id == message.generation) residents_.push_back(mapped);
    }
  }
  if (message.kind != Kind::done) return;
  unanswered_ -= std::min<std::size_t>(unanswered_, 1);
  if (message.ticket != 0 || !arriving_) return;
  if (message.verdict == Verdict::ok) active_ = arriving_;
  arriving_.reset();
}

void HostProcess::note_end_of_play() {
  active_.reset();
  if (residents_.empty() && !arriving_) libraries_.clear();
}

// A host whose player has quit closes the channel before it exits. Killing it would turn the quit into a crash.
void HostProcess::note_broken_channel(std::string cause) {
  if (blackboard_.page().leaving == 0) give_up(std::move(cause));
}

void HostProcess::give_up(std::string cause) {
  if (given_up_for_.empty()) given_up_for_ = std::move(cause);
  if (child_) child_->kill();
}

void HostProcess::run_watchdog(os::Child& child) {
  const auto now = Watchdog::Clock::now();
  const auto stuck = watchdog_.look(blackboard_.page(), playing_ || unanswered_ > 0, now);
  const bool overdue = kill_time_ && now >= *kill_time_;
  if (!overdue && (!stuck || hung_heartbeat_)) return;
  if (child.is_debugged() && !stopping_) {
    watchdog_.forgive();
  } else if (overdue) {
    give_up("it did not stop in time");
  } else {
    // The signal makes the stuck thread record its stack, and ends the process.
    hung_heartbeat_ = stuck;
    const int thread = blackboard_.page().heartbeats[stuck.value_or(0)].thread;
    child.abort_thread(thread != 0 ? thread : child.id());
    kill_time_ = now + std::chrono::seconds(2);
  }
}

std::optional<HostDeath> HostProcess::check() {
  if (!child_) return std::nullopt;
  const auto exit = child_->poll();
  if (!exit) {
    run_watchdog(*child_);
    return std::nullopt;
  }
  // A child of the host may hold the channel open. This makes it end once the last messages are received.
  os::stop_receiving(channel_.get());
  if (channel_open_) return std::nullopt;
  return examine(*exit);
}

HostDeath HostProcess::examine(const os::Exit& exit) const {
  const Blackboard::Page& page = blackboard_.page();
  const std::int32_t thread = page.crash.thread;
  if (page.leaving != 0 && exit.succeeded() && thread == 0) return {.orderly = true};

  const bool was_killed = exit.cause == os::Exit::Cause::killed;
  HostDeath death{.external = was_killed && !hung_heartbeat_ && !failure_, .blamed = page.active_generation};
  const auto heartbeat = hung_heartbeat_ ? page.heartbeats.begin() + static_cast<std::ptrdiff_t>(*hung_heartbeat_)
                                         : std::ranges::find_if(page.heartbeats, [&](const Heartbeat& each) {
                                             return each.step != Step::none && (thread == 0 || each.thread == thread);
                                           });
  if (heartbeat != page.heartbeats.end() && heartbeat->step != Step::none && !failure_) {
    const Step step = heartbeat->step;
    death.step = name_of(step).empty() ? Step::job : step;  // A crash may have scribbled on it.
    death.blamed = heartbeat->generation;
  }
  std::string how = exit.describe();
  if (was_killed && !given_up_for_.empty()) how = given_up_for_;
  if (hung_heartbeat_) how = concat("a hang of ", deadline_.count(), " ms");
  if (failure_) {
    how = failure_->text;
    death.step = failure_->step;
  }
  death.report = concat("the host ended with ", how);
  if (death.blamed != 0 && !death.external) death.report += concat(" in generation ", death.blamed);
  if (death.step != Step::none) death.report += concat(" during ", name_of(death.step));
  death.report += describe_stack(page.crash);
  return death;
}

std::vector<Span> HostProcess::take_spans(std::size_t heartbeat) {
  Heartbeat& ring = blackboard_.page().heartbeats.at(heartbeat);
  const std::uint64_t made = ring.spans_made;
  const std::uint64_t taken = ring.spans_taken;
  std::vector<Span> spans;
  for (std::uint64_t next = made - std::min(made - taken, ring.spans.size()); next != made; ++next)
    spans.push_back(ring.spans[next % ring.spans.size()]);
  ring.spans_taken = made;
  return spans;
}

void HostProcess::watch_in(os::WaitSet& waits) const {
  if (child_) waits.add(child_->handle());
  if (channel_open_) waits.add(channel_.get());
}

}  // namespace swapgate
