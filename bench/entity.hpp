// The entity of the benchmark with ordinary C++ state.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

struct Entity {
  std::string name;
  std::vector<std::int32_t> items;
  Entity* target = nullptr;
  float x = 0;
  float y = 0;

  static std::size_t target_of(std::size_t index, std::size_t count) { return ((index * 7919) + 1) % count; }

  // Half of the names are too long to lie in their string.
  static std::vector<Entity> crowd(std::size_t count) {
    std::vector<Entity> entities(count);
    for (std::size_t index = 0; index < count; ++index) {
      const std::string name = (index % 2 == 0 ? "orc " : "goblin of the northern hills ") + std::to_string(index);
      entities[index] = {name, {1, 2, static_cast<std::int32_t>(index)}, &entities[target_of(index, count)], 1, 2};
    }
    return entities;
  }

  static bool is_whole(const std::vector<Entity>& entities) {
    const std::size_t last = entities.size() - 1;
    const Entity& entity = entities[last];
    return entity.name.ends_with(std::to_string(last)) && entity.items.back() == static_cast<std::int32_t>(last) &&
           entity.target == &entities[target_of(last, entities.size())];
  }
};
