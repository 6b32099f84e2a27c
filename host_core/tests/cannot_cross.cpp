// With UNMENDED it must not compile, and the one error must name the member and the ways out.
#include <functional>

#include "swapgate/module.hpp"

struct Trap {
  int damage = 0;
#ifdef UNMENDED
  std::vector<std::function<void()>> on_trigger;
#else
  swapgate::Transient<std::vector<std::function<void()>>> on_trigger;
#endif
};

struct Game {
  std::vector<Trap> traps;

  void frame(const swg_services&, const swg_frame&) {}
};

SWG_MODULE(Game, "tests", 0);
