// State that crosses only with the help of debug info, and a pointer to a deleted object. The first frame fills it
// in, and each one reports a bit for every part that is as it should be.
#include <cstdio>
#include <memory>

#include "swapgate/module.hpp"

namespace {

struct Scoreboard {
  void (*post)(void* host, int score, int health);
};

enum class Far : short {
#ifdef EDITED
  inserted = -20000,
  west,
#else
  west = -20000,
#endif
  east = 20000,
};

struct Ground {
  double height = 0;
};

// It lists nothing, so all of it comes from the debug info.
class Opaque : public Ground {
 public:
  void fill() {
    height = 2.5;
    grid_[1][2] = 7;
    flag_ = 5;
    wide_ = 300;
    real_ = 1.5F;
    side_ = Far::west;
  }

  [[nodiscard]] int intact() const {
    return (height == 2.5 ? 1 : 0) | (grid_[1][2] == 7 ? 2 : 0) | (flag_ == 5 && wide_ == 300 ? 4 : 0) |
           (real_ == 1.5F ? 8 : 0) | (side_ == Far::west ? 16 : 0);
  }

 private:
#ifdef EDITED
  [[maybe_unused]] char added_[5]{};
  unsigned wide_ : 9 = 0;
  unsigned flag_ : 3 = 0;
#else
  unsigned flag_ : 3 = 0;
  unsigned wide_ : 9 = 0;
#endif
  short grid_[2][3]{};
  union {
    float real_ = 0;
    unsigned char bytes_[8];
  };
  Far side_ = Far::east;
};

class Forgetful {
 public:
  void fill() { listed_ = forgotten_ = 9; }
  [[nodiscard]] bool is_intact() const { return listed_ == 9 && forgotten_ == 9; }

 private:
  long long listed_ = 0;
  int forgotten_ = 0;
  SWG_FIELDS(listed_);
};

// The rehearsal sees each throw inside the loader, and must let those pass that are caught.
struct CaughtThrows {
  static void throw_and_catch() {
    try {
      throw 1;
    } catch (int) {
      return;
    }
  }
  CaughtThrows() { throw_and_catch(); }
  ~CaughtThrows() { throw_and_catch(); }
} caught_throws;  // NOLINT(bugprone-throwing-static-initialization): it catches what it throws.

void planted_throw() { throw 2; }

struct Prey {
  int health[8]{};
};

struct Layouts {
  Opaque opaque;
  Forgetful forgetful;
  std::unique_ptr<Prey> prey;
  Prey* quarry = nullptr;

  static swg_status start(const swg_services&, swg_reason*) {
    if (std::fopen("throws", "r") != nullptr) planted_throw();
    return SWG_OK;
  }

  void frame(const swg_services& services, const swg_frame& time) {
    if (time.number == 1) {
      opaque.fill();
      forgetful.fill();
      prey = std::make_unique<Prey>();
      quarry = prey.get();
      prey.reset();
    }
    const int intact = opaque.intact() | (forgetful.is_intact() ? 32 : 0);
    swapgate::extension<Scoreboard>(services, "scoreboard")->post(services.host, intact, quarry != nullptr ? 1 : 0);
  }
};

}  // namespace

SWG_MODULE(Layouts, "tests", 0);
