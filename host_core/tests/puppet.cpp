// The game allocates only through its services, so that a test can fail every other allocation.
#include "puppet.hpp"

#include <array>

namespace swapgate::testing {
namespace {

PuppetRuntime* puppet = nullptr;

swg_status keep_count(const swg_record* old, swg_value* result, swg_reason*) {
  *result = *swg_record_field(old, 1);
  return SWG_OK;
}

constexpr std::array<swg_field, 2> fields{{{1, SWG_I64, "count"}, {2, SWG_RESOURCE, "resource"}}};
constexpr swg_type type{1, fields.size(), "game", fields.data()};
constexpr swg_migration migration{1, 1, 1, SWG_I64, keep_count};
constexpr std::array<swg_schema, 2> schemas{{{1, 1, &type}, {2, 1, &type, 0, nullptr, 1, &migration}}};

swg_status act(Call call, void* game, swg_reason* reason) {
  const swg_status status = puppet->script ? puppet->script(call, static_cast<PuppetGame*>(game)) : SWG_OK;
  return status == SWG_FAILED ? swg_fail(reason, "scripted") : status;
}

swg_status restore(const swg_services* services, const swg_reader* reader, void** made, swg_reason* reason) {
  auto* game = static_cast<PuppetGame*>(services->allocate(services->host, sizeof(PuppetGame)));
  if (game == nullptr) return SWG_NO_MEMORY;
  *game = {services, caller_of(services->host).generation};
  std::uint64_t id = 0;
  std::array<swg_value, 2> values{};
  swg_status status = SWG_OK;
  if (reader == nullptr) {
    status = services->resource_create(services->host, PuppetRuntime::resource_id, sizeof game->count, nullptr, 0,
                                       &game->resource);
  } else if (status = reader->read(reader->self, 1, 0, &id, values.data()); status == SWG_OK) {
    game->count = values[0].integer;
    status = services->resource_acquire(services->host, values[1].natural, &game->resource);
  }
  puppet->reader = reader;
  if (status == SWG_OK) status = act(Call::stage, game, reason);
  if (status == SWG_OK) ++puppet->instances_alive;
  *made = game;
  return status;
}

swg_status frame(void* state, const swg_frame*, swg_reason* reason) {
  PuppetGame& game = *(puppet->running = static_cast<PuppetGame*>(state));
  const swg_services& services = *game.services;
  std::int64_t written = -1;
  services.resource_read(services.host, game.resource, 0, &written, sizeof written);
  const bool was_remade = written == 0 && caller_of(services.host).origin == Origin::recovery;
  if (game.quiesced || (written != game.count && !was_remade)) puppet->resource_went_wrong = true;
  ++game.count;
  services.resource_write(services.host, game.resource, 0, &game.count, sizeof game.count);
  return act(Call::frame, state, reason);
}

swg_status save(void* state, const swg_writer* writer, swg_reason* reason) {
  const std::array<swg_value, 2> values{
      {{{.integer = static_cast<PuppetGame*>(state)->count}}, {{.natural = PuppetRuntime::resource_id}}}};
  writer->write(writer->self, 1, 1, values.data());
  puppet->writer = writer;
  return act(Call::save, state, reason);
}

swg_status destroy(void* state, swg_reason* reason) {
  const swg_status status = act(Call::destroy, state, reason);
  const PuppetGame game = *static_cast<PuppetGame*>(state);
  if (puppet->running == state) puppet->running = nullptr;
  --puppet->instances_alive;
  game.services->resource_release(game.services->host, game.resource);
  game.services->release(game.services->host, state);
  return status;
}

swg_status quiesce(void* state, swg_reason* reason) {
  const swg_status status = act(Call::quiesce, state, reason);
  static_cast<PuppetGame*>(state)->quiesced = status == SWG_OK;
  return status;
}

}  // namespace

extern "C" SWG_EXPORT swg_status puppet_entry(swg_module* table, swg_reason* reason, void (*inside)(int)) {
  puppet->function_inside = inside;
  *table = {
      sizeof *table,
      &schemas.at(puppet->version - 1),
      [](const swg_services* services, void** made, swg_reason* why) { return restore(services, nullptr, made, why); },
      restore,
      frame,
      save,
      destroy,
      [](void* state, swg_reason* why) { return act(Call::validate, state, why); },
      quiesce,
      [](void* state) { static_cast<PuppetGame*>(state)->quiesced = false; }};
  if (puppet->edit_table) puppet->edit_table(*table);
  return act(Call::entry, nullptr, reason);
}

Loader linked_puppet() {
  return linked_loader([](swg_module* table, swg_reason* reason) { return puppet_entry(table, reason, nullptr); });
}

PuppetRuntime::PuppetRuntime(PlaySettings settings, std::vector<Extension> extensions, Loader loader)
    : blackboard(Blackboard::create(settings, 1U << 20U).value()),
      runtime({.extensions = std::move(extensions),
               .on_notice =
                   [this](const Notice& notice) {
                     const std::scoped_lock lock(mutex_);
                     notices_ += concat(name_of(notice.topic), ": ", notice.text, "\n");
                   }},
              blackboard, std::move(loader)) {
  puppet = this;
}

PuppetRuntime::~PuppetRuntime() {
  script = {};
  stop();
}

ModuleFile PuppetRuntime::next_file() {
  const os::Path path = scratch_ / concat(++last_generation_, ".so");
  std::filesystem::copy_file(PUPPET_MODULE, path);
  return {path, last_generation_, false, false};
}

Outcome PuppetRuntime::start(Origin origin, std::span<const std::byte> checkpoint) {
  return start(next_file(), origin, checkpoint);
}

Outcome PuppetRuntime::start(const ModuleFile& file, Origin origin, std::span<const std::byte> checkpoint) {
  puppet = this;  // Several may exist, of which one plays.
  auto module = runtime.load(file);
  return module ? finish(runtime.start(std::move(*module), origin, checkpoint)) : std::move(module.error());
}

Outcome PuppetRuntime::swap(const ModuleFile& file) {
  auto module = runtime.load(file);
  return module ? finish(runtime.swap(std::move(*module))) : std::move(module.error());
}

Outcome PuppetRuntime::stop() { return finish(runtime.stop()); }

Outcome PuppetRuntime::finish(Handover handover) {
  runtime.unload(std::move(handover.leftover));
  return std::move(handover.outcome);
}

std::string PuppetRuntime::notices() const {
  const std::scoped_lock lock(mutex_);
  return notices_;
}

}  // namespace swapgate::testing
