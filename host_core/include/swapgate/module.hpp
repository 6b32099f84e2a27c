// A header-only C++ layer over module.h. A game's state is ordinary C++, which it describes to the host.
// docs/state.md has the rules.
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

// Why start or finish runs. services.h says what each means.
enum class Occasion : std::uint8_t {
  first_start = SWG_FIRST_START,
  reload = SWG_RELOAD,
  recovery = SWG_RECOVERY,
  rehearsal = SWG_REHEARSAL,
  refusal = SWG_REFUSAL,
  stop = SWG_STOP,
};

namespace detail {

// A race may have data that is called start or finish.
template <class Pointer>
inline constexpr bool is_function =
    std::is_member_function_pointer_v<Pointer> || std::is_function_v<std::remove_pointer_t<Pointer>>;

}  // namespace detail

// A game is a default-constructible class, whose members are its state. It has
//   void frame(const swg_services&, const swg_frame&);
// and, if it likes,
//   swg_status start(const swg_services&, Occasion, swg_reason*);   after create and restore: take handles here
//   void before_save();                                             before each checkpoint
//   void finish(const swg_services&, Occasion);                     before destroy
// Both may leave the occasion out. A game whose finish does is not told of a rehearsal, so there it is neither
// finished nor destroyed.
//
// A game with numbered fields also has
//   static constexpr auto schema() { return swapgate::type(id, name, fields...); }
// and, if it likes,
//   static constexpr std::uint32_t version;               1 if absent
//   static constexpr std::array<swg_dropped, N> dropped;
//   static constexpr std::array<swg_migration, N> migrations;
template <class Game>
class ModuleOf {
 public:
  static swg_status enter(swg_module* table) {
    static const Description description;
    const swg_module own{.size = sizeof(swg_module),
                         .schema = &description.schema,
                         .create = create,
                         .restore = restore,
                         .frame = frame,
                         .save = save,
                         .destroy = destroy,
                         .validate = nullptr,
                         .quiesce = nullptr,
                         .resume = nullptr,
                         .shape = description.shape};
    return swg_fill(table, &own);
  }

 private:
  static constexpr bool is_numbered = requires { Game::schema().parts; };

  struct Instance {
    const swg_services* services;
    void* block;  // That it lies in.
    Game game;
  };
  static constexpr std::size_t alignment_slack = alignof(Instance) > 16 ? alignof(Instance) : 0;  // The host's is 16.

  struct PlainDescription {
    detail::Catalogue catalogue;
    const swg_shape* shape = nullptr;
    swg_schema schema{1, 0, nullptr, 0, nullptr, 0, nullptr};
  };

  struct ValueDescription : PlainDescription {
    ValueDescription() { this->shape = detail::describe<Game>(this->catalogue); }
  };

  struct NumberedDescription : PlainDescription {
    NumberedDescription() {
      this->shape = fields::describe_the_rest<Game, false>(this->catalogue);
      fields::describe<Game>(this->catalogue, types);
      for (const fields::DescribedType& type : types) table.push_back(type.table());
      swg_schema& own = this->schema;
      own.type_count = static_cast<std::uint32_t>(table.size());
      own.types = table.data();
      if constexpr (requires { Game::version; }) own.version = Game::version;
      if constexpr (requires { Game::dropped; }) {
        own.dropped_count = Game::dropped.size();
        own.dropped = Game::dropped.data();
      }
      if constexpr (requires { Game::migrations; }) {
        own.migration_count = Game::migrations.size();
        own.migrations = Game::migrations.data();
      }
    }

    std::deque<fields::DescribedType> types;
    std::vector<swg_type> table;
  };

  using Description = std::conditional_t<is_numbered, NumberedDescription, ValueDescription>;

  static Occasion occasion_of(const swg_services& services) {
    return static_cast<Occasion>(services.occasion(services.host));
  }

  static swg_status create(const swg_services* services, void** made, swg_reason* reason) noexcept {
    return restore(services, nullptr, made, reason);
  }

  // NOLINTNEXTLINE(bugprone-exception-escape): a game's exception ends its process, and must not cross the C ABI.
  static swg_status restore(const swg_services* services, const swg_reader* reader, void** made,
                            swg_reason* reason) noexcept {
    void* block = services->allocate(services->host, sizeof(Instance) + alignment_slack);
    if (block == nullptr) return swg_fail(reason, "out of memory");
    void* memory = static_cast<char*>(block) + (-reinterpret_cast<std::uintptr_t>(block) % alignof(Instance));
    auto* instance = new (memory) Instance{services, block, {}};
    swg_status status = reader != nullptr ? load(*reader, instance->game) : SWG_OK;
    if (status == SWG_OK) status = start(instance->game, *services, reason);
    if (status != SWG_OK) end(*instance);
    *made = instance;
    return status;
  }

  static swg_status load(const swg_reader& reader, Game& game) {
    if constexpr (is_numbered) {
      return fields::load_root(reader, game);
    } else {
      return reader.read_value(reader.self, &game);
    }
  }

  static swg_status start(Game& game, const swg_services& services, [[maybe_unused]] swg_reason* reason) {
    if constexpr (requires { game.start(services, Occasion{}, reason); }) {
      return game.start(services, occasion_of(services), reason);
    } else if constexpr (requires { requires detail::is_function<decltype(&Game::start)>; }) {
      return game.start(services, reason);
    } else {
      return SWG_OK;
    }
  }

  // NOLINTNEXTLINE(bugprone-exception-escape): as in restore.
  static swg_status frame(void* state, const swg_frame* time, swg_reason*) noexcept {
    auto* instance = static_cast<Instance*>(state);
    instance->game.frame(*instance->services, *time);
    return SWG_OK;
  }

  static swg_status save(void* state, const swg_writer* writer, swg_reason*) noexcept {
    Game& game = static_cast<Instance*>(state)->game;
    if constexpr (requires { &Game::before_save; }) game.before_save();
    if constexpr (is_numbered) fields::save(*writer, 1, game);
    return writer->write_value(writer->self, &game);
  }

  static swg_status destroy(void* state, swg_reason*) noexcept {
    auto* instance = static_cast<Instance*>(state);
    const swg_services& services = *instance->services;
    if constexpr (requires { instance->game.finish(services, Occasion{}); }) {
      instance->game.finish(services, occasion_of(services));
    } else if constexpr (requires { requires detail::is_function<decltype(&Game::finish)>; }) {
      // Its destructor may count on finish, as for a thread. The rehearsal's process is thrown away.
      if (occasion_of(services) == Occasion::rehearsal) return SWG_OK;
      instance->game.finish(services);
    }
    void* block = instance->block;
    end(*instance);
    services.release(services.host, block);
    return SWG_OK;
  }

  static void end(Instance& instance) {
    instance.services->dismantle(instance.services->host, &instance.game);
    instance.~Instance();
  }
};

}  // namespace swapgate

// Once at file scope: the module's identity and its entry.
#define SWG_MODULE(Game, sdk_id, sdk_layout)                                          \
  SWG_IDENTITY(sdk_id, sdk_layout);                                                   \
  extern "C" SWG_EXPORT swg_status swg_module_entry(swg_module* table, swg_reason*) { \
    return swapgate::ModuleOf<Game>::enter(table);                                    \
  }                                                                                   \
  static_assert(true)
