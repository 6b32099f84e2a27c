// A module with BENCH_OBJECTS entities, each with a string, a vector and a pointer. It ends if one comes back wrong.
#include <cstdlib>

#include "entity.hpp"
#include "swapgate/module.hpp"

struct Crowd {
  std::vector<Entity> entities;

  void frame(const swg_services&, const swg_frame& frame) {
    const char* count = frame.number == 1 ? std::getenv("BENCH_OBJECTS") : nullptr;
    if (count != nullptr) entities = Entity::crowd(std::strtoull(count, nullptr, 10));
    if (entities.empty() || !Entity::is_whole(entities)) std::abort();
  }
};

SWG_MODULE(Crowd, "bench", 0);
