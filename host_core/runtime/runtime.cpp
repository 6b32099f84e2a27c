#include "runtime/runtime.hpp"

#include "instance.hpp"
#include "runtime/live_editing/messages.hpp"
#include "support/invariant.hpp"
#include "unloader.hpp"

namespace swapgate {
namespace {

// An instance with no job running. It resumes on scope exit, unless it is retired first.
class Quiesced {
 public:
  static Attempt<Quiesced> enter(RuntimeContext& context, Instance& instance) {
    if (auto asked = instance.quiesce(); !asked) return pass_on(asked);
    Quiesced quiesced(instance);
    const std::chrono::milliseconds deadline(context.settings.drain_deadline_ms);
    if (context.jobs.drain(deadline)) return quiesced;
    return require_restart(Step::quiesce, Failure::job_runs_on, "a job of the running generation did not end within ",
                           deadline.count(), " ms");
  }

  void retire() noexcept { instance_.release()->end(true); }

 private:
  struct Resume {
    void operator()(Instance* instance) const { instance->resume(); }
  };

  explicit Quiesced(Instance& instance) : instance_(&instance) {}

  std::unique_ptr<Instance, Resume> instance_;
};

// Holds the resources that a checkpoint describes, until the restored instance holds them itself.
class RemadeResources {
 public:
  explicit RemadeResources(RuntimeContext& context) : context_(context) {}
  RemadeResources(const RemadeResources&) = delete;
  RemadeResources& operator=(const RemadeResources&) = delete;
  ~RemadeResources() {
    const std::scoped_lock lock(context_.mutex);
    for (const ResourceRecipe& recipe : recipes_) context_.resources.release(recipe.id);
  }

  void make(std::span<const ResourceRecipe> recipes) {
    const std::scoped_lock lock(context_.mutex);
    for (const ResourceRecipe& recipe : recipes) {
      context_.resources.create(recipe);
      recipes_ = recipes.first(recipes_.size() + 1);
    }
  }

 private:
  RuntimeContext& context_;
  std::span<const ResourceRecipe> recipes_;
};

// Running out of memory is one more refusal. The text is short enough to need no allocation.
template <class Action>
Outcome outcome_of(Step step, Action action) {
  try {
    auto attempt = action();
    return attempt ? Outcome{} : std::move(attempt.error());
  } catch (const std::bad_alloc&) {
    return refusal(step, Failure::out_of_memory, "out of memory");
  }
}

void note_migrations(Instance& candidate, std::uint32_t old_version) {
  const swg_schema& schema = *candidate.declaration().source;
  for (const swg_migration& each : std::span(schema.migrations, schema.migration_count)) {
    if (each.convert == nullptr || each.from_version < old_version || each.from_version >= schema.version) continue;
    candidate.services().journal().note(Reason::migration, each.type, " ", each.field);
  }
}

Attempt<> rehearse_checkpoint(RuntimeContext& context, Instance& candidate) {
  auto quiesced = Quiesced::enter(context, candidate);
  if (!quiesced) return pass_on(quiesced);
  // A flawed type is a matter for the first swap: until then there is no state to lose, and the game may play.
  const auto& value = candidate.declaration().value;
  if (!value || !value->flaw) {
    if (auto saved = candidate.save(context.blackboard.spare_slot(), 0); !saved) return pass_on(saved);
  }
  quiesced->retire();
  if (!candidate.destroyed())
    return refuse(Step::retire, Failure::module_failed, candidate.destroyed().explain("destroy"));
  return {};
}

}  // namespace

Runtime::Runtime(RuntimeOptions options, Blackboard& blackboard, Loader loader)
    : context_(std::make_unique<RuntimeContext>(std::move(options), blackboard)),
      loader_(std::move(loader)),
      unloader_(std::make_unique<Unloader>(*context_)) {}

Runtime::~Runtime() = default;

Attempt<Module> Runtime::load(const ModuleFile& file) {
  Module module;
  Outcome outcome = outcome_of(Step::load, [&]() -> Attempt<> {
    if (const char* cause = context_->restart_cause; cause != nullptr && !file.is_restart)
      return require_restart(Step::load, Failure::host_spoilt, cause);
    if (file.is_restart && unloader_->is_at_resident_cap()) {
      return require_restart(Step::load, Failure::host_spoilt,
                             "too many retired images are still mapped, and only a new process frees them");
    }
    module.reset(new Instance(*context_, file));
    unloader_->note_load(*module);
    return module->open(loader_);
  });
  if (outcome.ok()) return module;
  unload(std::move(module));
  return tl::unexpected(std::move(outcome));
}

void Runtime::unload(Module module) { unloader_->unload(std::move(module)); }

Handover Runtime::start(Module candidate, Origin origin, std::span<const std::byte> checkpoint) {
  Outcome outcome = outcome_of(Step::stage, [&] { return try_start(*candidate, origin, checkpoint); });
  if (!outcome.ok()) {
    candidate->end();
  } else if (origin != Origin::rehearsal) {
    commit(candidate);
    active_->services().share_arena_size();
    active_->report_state();
  }
  return {std::move(outcome), std::move(candidate)};
}

Attempt<> Runtime::try_start(Instance& candidate, Origin origin, std::span<const std::byte> checkpoint) {
  if (active_) return refuse(Step::stage, Failure::invalid_request, "an instance is running already");
  std::optional<Checkpoint> state;
  std::optional<RemadeResources> resources(*context_);
  if (!checkpoint.empty()) {
    auto parsed = Checkpoint::parse(checkpoint);
    if (!parsed) return refuse(Step::stage, parsed.error());
    resources->make(state.emplace(std::move(*parsed)).resources());
  }
  if (auto staged = stage(candidate, origin, state ? &*state : nullptr); !staged) return staged;
  resources.reset();  // One that the candidate did not acquire goes now, as it would with the old instance.
  if (origin == Origin::rehearsal) return rehearse_checkpoint(*context_, candidate);
  frame_ = state ? state->frame() : 0;
  checkpoint_frame_ = frame_;
  context_->blackboard.page().frame = frame_;
  return {};
}

Handover Runtime::swap(Module candidate) {
  Outcome outcome = outcome_of(Step::stage, [&] { return try_swap(candidate); });
  if (!outcome.ok()) candidate->end();
  if (outcome.ok()) active_->report_state();
  if (active_) active_->leftovers().forget_ended();
  return {std::move(outcome), std::move(candidate)};
}

Attempt<> Runtime::try_swap(Module& candidate) {
  if (!active_) return refuse(Step::quiesce, Failure::nothing_running, "no instance is running");
  if (const char* cause = context_->restart_cause) return require_restart(Step::quiesce, Failure::host_spoilt, cause);
  auto old = Quiesced::enter(*context_, *active_);
  if (!old) return pass_on(old);
  auto state = candidate->go_past(Step::quiesce).and_then([&] { return publish_checkpoint(); });
  if (!state) return pass_on(state);
  if (auto staged = stage(*candidate, Origin::swap, &*state); !staged) return staged;
  commit(candidate);
  old->retire();
  if (!candidate->destroyed()) context_->restart_cause = "an earlier generation's destroy failed";
  return {};
}

Handover Runtime::restart(Module candidate) {
  Handover handover;
  if (active_) {
    handover.outcome = outcome_of(Step::stage, [&] { return try_restart(candidate); });
    if (!handover.outcome.ok()) candidate->end();
    handover.leftover = std::move(candidate);
  } else {
    handover = start(std::move(candidate), Origin::fresh, {});
  }
  if (!handover.outcome.ok()) return handover;
  context_->blackboard.publish(0, 0, 0);  // The newest checkpoint was of another play.
  context_->restart_cause = nullptr;
  return handover;
}

// Both plays may use the same ids for their resources, so those of the one are set aside while the other runs.
Attempt<> Runtime::try_restart(Module& candidate) {
  const bool is_quiesced = active_->quiesce().has_value();  // As for a stop, only a running job stands in the way.
  Resources::ById aside;
  const auto exchange_resources = [&] {
    const std::scoped_lock lock(context_->mutex);
    context_->resources.exchange(aside);
  };
  Outcome staged{Verdict::restart_required, Step::quiesce, "a job runs on, so only a new process can restart",
                 Failure::job_runs_on};
  if (context_->jobs.drain(std::chrono::milliseconds(context_->settings.drain_deadline_ms))) {
    exchange_resources();
    staged = outcome_of(Step::stage, [&] { return stage(*candidate, Origin::fresh, nullptr); });
    if (!staged.ok()) candidate->end();
    exchange_resources();
  }
  if (!staged.ok()) {
    if (is_quiesced) active_->resume();
    return tl::unexpected(std::move(staged));
  }
  active_->end();
  exchange_resources();
  context_->blackboard.page().frame = checkpoint_frame_ = frame_ = 0;
  commit(candidate);
  active_->services().share_arena_size();
  active_->report_state();
  return {};
}

Attempt<Checkpoint> Runtime::publish_checkpoint() {
  auto state = active_->save(context_->blackboard.spare_slot(), frame_);
  if (!state) return state;
  context_->blackboard.publish(state->bytes().size(), frame_, active_->generation());
  checkpoint_frame_ = frame_;
  active_->services().share_arena_size();
  const std::scoped_lock lock(context_->mutex);
  context_->resources.note_checkpoint();
  return state;
}

Attempt<> Runtime::stage(Instance& candidate, Origin origin, const Checkpoint* state) {
  if (auto next = candidate.go_past(Step::checkpoint); !next) return next;
  os::Mapping buffer;
  std::optional<Checkpoint> migrated;
  if (state != nullptr && state->schema() != candidate.declaration().schema) {
    const Activity activity(context_->frame_heartbeat(), Step::migrate, candidate.generation());
    auto mapping = os::Mapping::anonymous(context_->blackboard.spare_slot().size());
    if (!mapping) return refuse(Step::migrate, mapping.error());
    buffer = std::move(*mapping);
    auto carried = migrate(*state, candidate.declaration(), buffer.bytes());
    if (!carried) return pass_on(carried);
    note_migrations(candidate, state->schema().version);
    state = &migrated.emplace(std::move(*carried));
  }
  const LeftoverWatch::Census before = active_ ? active_->leftovers().take_census() : LeftoverWatch::Census{};
  auto staged = candidate.stage(origin, state).and_then([&] { return candidate.validate(); });
  if (active_) active_->leftovers().excuse_since(before);
  if (staged && cancelled_) return tl::unexpected(cancellation(Step::commit, "play was stopped"));
  return staged;
}

// Allocates nothing and calls no module code.
void Runtime::commit(Module& candidate) noexcept {
  invariant(candidate->services().caller().phase == Phase::staging, "only a staged instance is committed");
  std::swap(active_, candidate);
  context_->blackboard.page().active_generation = active_->generation();
  active_->services().commit();
}

void Runtime::begin_engine_setup() {
  if (active_) active_->leftovers().begin_excusing();
}

void Runtime::end_engine_setup() {
  if (active_) active_->leftovers().end_excusing();
}

Outcome Runtime::frame() {
  if (!active_) return refusal(Step::frame, Failure::nothing_running, "no instance");
  Outcome outcome = outcome_of(Step::frame, [&] { return active_->frame(frame_ + 1); });
  if (!outcome.ok()) return outcome;
  context_->blackboard.page().frame.store(++frame_, std::memory_order_relaxed);
  checkpoint_if_due();
  return outcome;
}

void Runtime::checkpoint_if_due() {
  const std::uint64_t interval = context_->settings.checkpoint_interval_frames;
  const std::uint64_t age = frame_ - checkpoint_frame_;
  if (interval == 0 || age < interval || context_->blackboard.page().checkpoint_wanted != 0) return;
  // For one more interval it waits for a frame with no job running, so as not to stall.
  if (age < 2 * interval && !context_->jobs.drain({})) return;
  const Stopwatch held(context_->frame_heartbeat(), Step::commit);
  const Outcome outcome = checkpoint();
  checkpoint_frame_ = frame_;
  if (!outcome.ok())
    context_->notify(Topic::misuse, Reason::bad_checkpoint, active_->generation(),
                     "no periodic checkpoint: ", outcome.cause);
}

Outcome Runtime::checkpoint() {
  if (!active_) return refusal(Step::checkpoint, Failure::nothing_running, "no instance");
  return outcome_of(Step::checkpoint, [&] {
    return Quiesced::enter(*context_, *active_).and_then([&](Quiesced&&) { return publish_checkpoint(); });
  });
}

void Runtime::prepare_to_checkpoint() const {
  const std::size_t expected = context_->active_arena_bytes + (std::size_t{16} << 10U);
  if (context_->warm_checkpoint_bytes.exchange(expected) < expected) context_->blackboard.warm(expected);
}

void Runtime::prepare_to_ask(std::string_view id, std::string_view request) const {
  const Extension* extension = context_->extension(id);
  if (extension != nullptr && extension->prepare_reply) extension->prepare_reply(request);
}

Outcome Runtime::ask(std::string_view id, std::string_view request) {
  const Extension* extension = context_->extension(id);
  if (extension == nullptr || !extension->reply) return refusal(Step::edit, Failure::not_found, "the host has no ", id);
  std::optional<Quiesced> quiet;
  if (active_ && extension->replies_without_jobs && !context_->jobs.drain({})) {
    auto quiesced = Quiesced::enter(*context_, *active_);
    if (!quiesced) return refusal(Step::quiesce, quiesced.error().code, quiesced.error().cause);
    quiet.emplace(std::move(*quiesced));
  }
  auto reply = extension->reply(request);
  if (reply && reply->size() > message_limit_bytes) {
    return refusal(Step::edit, Failure::over_limit, "the reply of ", id, " has ", reply->size(),
                   " bytes; the limit is ", message_limit_bytes);
  }
  return reply ? Outcome{.cause = std::move(*reply)} : refusal(Step::edit, reply.error());
}

Handover Runtime::stop() {
  if (!active_) return {};
  // A failed quiesce does not stand in the way of stopping; a running job does.
  outcome_of(Step::quiesce, [&] { return active_->quiesce(); });
  if (!context_->jobs.drain(std::chrono::milliseconds(context_->settings.drain_deadline_ms))) {
    return {{Verdict::host_failed, Step::quiesce, "a job runs on", Failure::job_runs_on}, nullptr};
  }
  active_->end();
  return {{}, std::move(active_)};
}

void Runtime::cancel_swaps() { cancelled_ = true; }

}  // namespace swapgate
