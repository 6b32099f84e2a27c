// The seed of the inspect fuzzer: small, with each kind of type, and with a few things to warn of.
#include <csignal>

struct Actor {
  virtual int think() { return 0; }
};

template <class Item>
struct Slots {
  Item items[2][3];
};

namespace game {

enum class Mode { idle, dead };

struct World : Actor {
  Slots<Mode> modes;
  World* next;
  unsigned flags : 3;
  union {
    float speed;
    int (World::*action)(long);
  };
};

}  // namespace game

thread_local int frames;
game::World world;

extern "C" int tick(game::World* state) {
  std::signal(SIGINT, SIG_IGN);
  return state->think() + ++frames;
}
