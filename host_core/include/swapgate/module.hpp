// A header-only C++ layer over module.h. A module declares each field once; saving and restoring follow from that.
// docs/module-abi.md has a whole example.
#pragma once

#include <new>

#include "swapgate/detail/fields.hpp"
#include "swapgate/module.h"

namespace swapgate {

// An engine's own table, or null.
template <class Table>
const Table* extension(const swg_services& services, const char* id) {
  const void* table = nullptr;
  services.extension(services.host, id, sizeof(Table), &table);
  return static_cast<const Table*>(table);
}

// A game is a default-constructible class with
//   static constexpr auto schema() { return swapgate::type(id, name, fields...); }
//   void frame(const swg_services&, const swg_frame&);
// and, if it likes,
//   swg_status start(const swg_services&, swg_reason*);   after create and restore: take handles here
//   void finish(const swg_services&);                     before destroy
//   static constexpr std::uint32_t version;               1 if absent
//   static constexpr std::array<swg_dropped, N> dropped;
//   static constexpr std::array<swg_migration, N> migrations;
template <class Game>
class ModuleOf {
 public:
  static swg_status enter(swg_module* table) {
    static const Description description;
    const swg_module own{
        sizeof(swg_module), &description.schema, create, restore, frame, save, destroy, nullptr, nullptr, nullptr};
    return swg_fill(table, &own);
  }

 private:
  struct Instance {
    const swg_services* services;
    Game game;
  };
  static_assert(alignof(Instance) <= 16, "the host aligns blocks to 16 bytes");

  struct Description {
    Description() {
      fields::describe<Game>(types);
      for (const fields::DescribedType& type : types) table.push_back(type.table());
      schema = {1, static_cast<std::uint32_t>(table.size()), table.data(), 0, nullptr, 0, nullptr};
      if constexpr (requires { Game::version; }) schema.version = Game::version;
      if constexpr (requires { Game::dropped; }) {
        schema.dropped_count = Game::dropped.size();
        schema.dropped = Game::dropped.data();
      }
      if constexpr (requires { Game::migrations; }) {
        schema.migration_count = Game::migrations.size();
        schema.migrations = Game::migrations.data();
      }
    }

    std::deque<fields::DescribedType> types;
    std::vector<swg_type> table;
    swg_schema schema{};
  };

  static swg_status create(const swg_services* services, void** made, swg_reason* reason) noexcept {
    return restore(services, nullptr, made, reason);
  }

  static swg_status restore(const swg_services* services, const swg_reader* reader, void** made,
                            swg_reason* reason) noexcept {
    void* memory = services->allocate(services->host, sizeof(Instance));
    if (memory == nullptr) return swg_fail(reason, "out of memory");
    auto* instance = new (memory) Instance{services, {}};
    swg_status status = reader != nullptr ? fields::load_root(*reader, instance->game) : SWG_OK;
    if constexpr (requires { &Game::start; }) {
      if (status == SWG_OK) status = instance->game.start(*services, reason);
    }
    if (status != SWG_OK) instance->~Instance();
    *made = instance;
    return status;
  }

  static swg_status frame(void* state, const swg_frame* time, swg_reason*) noexcept {
    auto* instance = static_cast<Instance*>(state);
    instance->game.frame(*instance->services, *time);
    return SWG_OK;
  }

  static swg_status save(void* state, const swg_writer* writer, swg_reason*) noexcept {
    return fields::save(*writer, 1, static_cast<Instance*>(state)->game);
  }

  static swg_status destroy(void* state, swg_reason*) noexcept {
    auto* instance = static_cast<Instance*>(state);
    const swg_services& services = *instance->services;
    if constexpr (requires { &Game::finish; }) instance->game.finish(services);
    instance->~Instance();
    services.release(services.host, instance);
    return SWG_OK;
  }
};

}  // namespace swapgate

// Once at file scope: the module's identity and its entry.
#define SWG_MODULE(Game, sdk_id, sdk_layout)                               \
  SWG_IDENTITY(sdk_id, sdk_layout);                                        \
  extern "C" swg_status swg_module_entry(swg_module* table, swg_reason*) { \
    return swapgate::ModuleOf<Game>::enter(table);                         \
  }                                                                        \
  static_assert(true)
