#include "references.hpp"

#include <dlfcn.h>

#include <numeric>
#include <thread>

#include "system/clock.hpp"
#include "system/tool_error.hpp"

namespace swapgate::bench {
namespace {

using harness::ToolError;

template <class Work>
double time_after_a_frame(Work work) {
  std::this_thread::sleep_for(std::chrono::milliseconds(4));
  return harness::time_of(work);
}

}  // namespace

void verify_words(std::span<const std::uint64_t> words, std::uint64_t frames) {
  for (std::size_t index = 0; index < words.size(); ++index) {
    if (words[index] != (index == 0 ? frames : index)) throw ToolError("word {} of the state is wrong", index);
  }
}

StopTheWorld::StopTheWorld(os::Path module, std::size_t state_bytes)
    : module_(std::move(module)), state_(state_bytes / 8), buffer_(state_) {
  std::iota(state_.begin(), state_.end(), 0);
  open();
}

StopTheWorld::~StopTheWorld() { ::dlclose(library_); }

void StopTheWorld::open() {
  const os::Path copy = folder_.path() / concat(swaps_, ".so");
  std::filesystem::copy_file(module_, copy);
  library_ = ::dlopen(copy.c_str(), RTLD_NOW);
  if (library_ == nullptr) throw ToolError("{}", ::dlerror());
  api_ = static_cast<const ::plain_api*>(::dlsym(library_, "bench_plain_api"));
}

double StopTheWorld::swap() {
  const double time = time_after_a_frame([&] {
    api_->save(buffer_.data(), state_.data(), state_.size() * 8);
    ::dlclose(library_);
    ++swaps_;
    open();
    api_->restore(state_.data(), buffer_.data(), state_.size() * 8);
    api_->frame(state_.data());
  });
  std::filesystem::remove(folder_.path() / concat(swaps_ - 1, ".so"));
  verify_words(state_, swaps_);
  return time;
}

double TwoCopies::copy() {
  ++from_.back();
  const double time = time_after_a_frame([&] {
    std::memcpy(buffer_.data(), from_.data(), from_.size());
    std::memcpy(to_.data(), buffer_.data(), from_.size());
  });
  if (to_.back() != from_.back()) throw ToolError("a copy is wrong");
  return time;
}

double ByHand::save_and_load() {
  const auto each_field = [](Unit& unit, const auto& visit) {
    visit(unit.id), visit(unit.x), visit(unit.y), visit(unit.health), visit(unit.target.id);
  };
  const double time = time_after_a_frame([&] {
    char* next = buffer_.data();
    for (Unit& unit : units_)
      each_field(unit, [&](const auto& field) {
        std::memcpy(std::exchange(next, next + sizeof field), &field, sizeof field);
      });
    std::vector<Unit> loaded(units_.size());
    next = buffer_.data();
    for (Unit& unit : loaded)
      each_field(unit,
                 [&](auto& field) { std::memcpy(&field, std::exchange(next, next + sizeof field), sizeof field); });
    units_ = std::move(loaded);
  });
  if (std::cmp_not_equal(units_.back().health, units_.size())) throw ToolError("a unit is wrong");
  return time;
}

void EntitiesByHand::save() {
  char* next = buffer_.data();
  const auto put_bytes = [&](const void* bytes, std::size_t size) {
    std::memcpy(std::exchange(next, next + size), bytes, size);
  };
  const auto put = [&](auto number) { put_bytes(&number, sizeof number); };
  for (const Entity& entity : entities_) {
    put(static_cast<std::uint32_t>(entity.name.size()));
    put_bytes(entity.name.data(), entity.name.size());
    put(static_cast<std::uint32_t>(entity.items.size()));
    put_bytes(entity.items.data(), entity.items.size() * sizeof(std::int32_t));
    put(static_cast<std::uint32_t>(entity.target != nullptr ? entity.target - entities_.data() + 1 : 0));
    put(entity.x);
    put(entity.y);
  }
}

std::vector<Entity> EntitiesByHand::load() const {
  const char* next = buffer_.data();
  const auto get_bytes = [&](void* bytes, std::size_t size) {
    std::memcpy(bytes, std::exchange(next, next + size), size);
  };
  const auto get_word = [&] {
    std::uint32_t word = 0;
    get_bytes(&word, sizeof word);
    return word;
  };
  std::vector<Entity> loaded(entities_.size());
  for (Entity& entity : loaded) {
    const std::uint32_t length = get_word();
    entity.name.assign(std::exchange(next, next + length), length);
    entity.items.resize(get_word());
    get_bytes(entity.items.data(), entity.items.size() * sizeof(std::int32_t));
    const std::uint32_t target = get_word();
    entity.target = target != 0 ? &loaded[target - 1] : nullptr;
    get_bytes(&entity.x, sizeof entity.x);
    get_bytes(&entity.y, sizeof entity.y);
  }
  return loaded;
}

double EntitiesByHand::save_and_load() {
  const double time = time_after_a_frame([&] {
    save();
    entities_ = load();
  });
  if (!Entity::is_whole(entities_)) throw ToolError("an entity is wrong");
  return time;
}

}  // namespace swapgate::bench
