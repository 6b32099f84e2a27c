#include "swapgate/supervisor.hpp"

#include "dispatcher.hpp"

namespace swapgate {

using control::Kind;

class Supervisor::Dispatcher : public RequestDispatcher {
 public:
  using RequestDispatcher::RequestDispatcher;
};

Result<Supervisor> Supervisor::create(SupervisorOptions options) {
  const bool builds_host = may_build_host(options);
  if (!options.host.empty()) options.host = std::filesystem::absolute(options.host);
  if (options.build) options.build->tree = std::filesystem::absolute(options.build->tree);
  HostBinary host(options.host);
  if (auto facts = host.facts(); !facts && !builds_host) return pass_on(facts);
  auto store = Store::open(options.store);
  if (!store) return pass_on(store);
  return Supervisor(std::make_unique<Dispatcher>(std::move(options), std::move(*store), std::move(host)));
}

Supervisor::Supervisor(std::unique_ptr<Dispatcher> dispatcher) : dispatcher_(std::move(dispatcher)) {}
Supervisor::Supervisor(Supervisor&&) noexcept = default;
Supervisor::~Supervisor() = default;

Ticket Supervisor::reload(const os::Path& artifact) { return dispatcher_->reload(artifact, false); }
Ticket Supervisor::restart(const os::Path& artifact) { return dispatcher_->reload(artifact, true); }
Ticket Supervisor::dry_run(const os::Path& artifact, Step last_step) {
  return dispatcher_->reload(artifact, false, last_step);
}
Ticket Supervisor::checkpoint() { return dispatcher_->request(Kind::checkpoint); }
Ticket Supervisor::ask(std::string_view extension, std::string_view request) {
  return dispatcher_->ask(concat(extension, " ", request));
}
Ticket Supervisor::build() { return dispatcher_->build(false); }
Ticket Supervisor::build_and_restart() { return dispatcher_->build(true); }
void Supervisor::cancel_build() { dispatcher_->drop_builds(cancellation(Step::build, "the build was cancelled")); }
Ticket Supervisor::pause() { return dispatcher_->request(Kind::pause); }
Ticket Supervisor::resume() { return dispatcher_->request(Kind::resume); }
Ticket Supervisor::step(std::uint64_t frames) { return dispatcher_->request(Kind::step, frames); }
Ticket Supervisor::stop() { return dispatcher_->stop(); }
Ticket Supervisor::collect() { return dispatcher_->collect(); }

std::vector<Event> Supervisor::wait(std::chrono::milliseconds timeout, const std::vector<Waitable>& also) {
  return dispatcher_->wait(timeout, also);
}

std::optional<int> Supervisor::host_process() const { return dispatcher_->live().host_process(); }

std::shared_ptr<const Snapshot> Supervisor::last_checkpoint() const {
  return dispatcher_->live().recovery_points().last_state();
}

Timings Supervisor::take_timings() { return dispatcher_->live().take_timings(); }

bool Supervisor::is_debugged() const { return dispatcher_->live().is_debugged(); }

os::Path Supervisor::active_module() const { return dispatcher_->active_module(); }

std::optional<GenerationId> Supervisor::active_generation() const {
  const RecoveryPoints::Point* point = dispatcher_->live().recovery_points().newest();
  return point != nullptr ? std::optional(point->generation->id) : std::nullopt;
}

}  // namespace swapgate
