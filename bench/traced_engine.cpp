// Usage: traced_engine MODULE frames|allocations|MEGABYTES.  Prints microseconds: of a frame between reloads, of a
// frame that only allocates, or of a reload beside a heap of that size.
#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <list>
#include <map>
#include <memory>
#include <string>
#include <vector>

namespace {

template <class Work>
double median_time(int count, Work work) {
  std::vector<double> times;
  for (; count > 0; --count) {
    const auto begin = std::chrono::steady_clock::now();
    work();
    times.push_back(std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - begin).count());
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

struct Entity {
  float x = 0, y = 0, heading = 0;
  std::string name;
};

// It steers 20,000 entities, sorts them by depth, and makes about 1,000 allocations: 60,000 a second at 60 Hz.
void frame(std::vector<std::unique_ptr<Entity>>& entities, std::size_t number) {
  std::map<std::string, float> events;
  for (std::size_t index = 0; index < entities.size(); ++index) {
    std::unique_ptr<Entity>& entity = entities[index];
    if (!entity || (index + number) % 80 == 0) {
      entity = std::make_unique<Entity>(
          Entity{0, 0, static_cast<float>(index), "a spawned entity " + std::to_string(index)});
      events[entity->name] = entity->heading;
    }
    entity->heading += 0.01F;
    entity->x += std::cos(entity->heading);
    entity->y += std::sin(entity->heading);
  }
  std::vector<float> depths;
  depths.reserve(entities.size());
  for (const auto& entity : entities) depths.push_back(entity->y);
  std::ranges::sort(depths);
  entities.front()->x = depths.front();
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 3) return 2;
  const std::string mode = arguments[2];
  void* module = ::dlopen(arguments[1], RTLD_NOW);
  const auto reload = [&] {
    module = module != nullptr && ::dlclose(module) == 0 ? ::dlopen(arguments[1], RTLD_NOW) : nullptr;
  };
  reload();
  double time = 0;
  if (mode == "frames") {
    std::vector<std::unique_ptr<Entity>> entities(20'000);
    time = median_time(500, [&, number = std::size_t{0}]() mutable { frame(entities, ++number); });
  } else if (mode == "allocations") {
    time = median_time(500, [] { [[maybe_unused]] const std::list<long> blocks(20'000); });
  } else {
    static std::list<std::array<long, 29>> heap(std::stoul(mode) * 1'000'000 / 256);
    time = median_time(5, reload);
  }
  std::printf("%.1f\n", time);
  return module != nullptr ? 0 : 1;
}
