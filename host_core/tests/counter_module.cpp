#include "swapgate/module.hpp"

struct Ship {
  std::uint64_t id = 0;
  float x = 0;
  swapgate::Ref<Ship> follows;

  static constexpr auto schema() {
    using namespace swapgate;
    return type(2, "ship", field(1, "x", &Ship::x), field(2, "follows", &Ship::follows));
  }
};

struct Game {
  int score = 0;
  std::string title = "score";
  std::vector<Ship> ships{{1, 0, {2}}, {2, 5, {1}}};

  static constexpr auto schema() {
    using namespace swapgate;
    return type(1, "game", field(1, "score", &Game::score), field(2, "title", &Game::title).or_default(),
                objects(&Game::ships));
  }

  void frame(const swg_services& services, const swg_frame&) {
    score += POINTS_PER_FRAME;
    for (Ship& ship : ships) ship.x += 1;
    services.log(services.host, (title + " " + std::to_string(score)).c_str());
  }
};

SWG_MODULE(Game, "tests", 0);
