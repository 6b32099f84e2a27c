// Takes the counter's state, and then fails wherever another generation is loaded: never in a rehearsal.
#include <link.h>

#include "swapgate/module.hpp"

struct Game {
  int score = 0;

  static constexpr auto schema() { return swapgate::type(1, "game", swapgate::field(1, "score", &Game::score)); }
  static constexpr std::array<swg_dropped, 2> dropped{{{1, 2}, {2, 0}}};

  static swg_status start(const swg_services&, swg_reason* reason) {
    const auto is_counter = [](dl_phdr_info* image, std::size_t, void*) {
      return std::strstr(image->dlpi_name, "counter_by") != nullptr ? 1 : 0;
    };
    return ::dl_iterate_phdr(is_counter, nullptr) != 0 ? swg_fail(reason, "only live") : SWG_OK;
  }

  void frame(const swg_services&, const swg_frame&) { ++score; }
};

SWG_MODULE(Game, "tests", 0);
