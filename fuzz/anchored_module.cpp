// What make_seeds compiles for Windows and WebAssembly. It needs no header and no library.
enum class Mood : short { calm = -1, angry = 300 };

struct Body {
  float position[2][3];
};

using Score = long long;

struct World : Body {
  Mood mood;
  const Score score;
  unsigned lives : 3;
  bool is_paused : 1;
  World* next;
  union {
    double speed;
    char name[8];
  };
};

namespace swapgate::detail {

struct Anchor {
  const World* object;
  const void* self;
};
extern const Anchor swg_debug_anchor;
const Anchor swg_debug_anchor{nullptr, &swg_debug_anchor};

}  // namespace swapgate::detail

int frames = 1;
int history[64];
int (*step)(int) = [](int number) { return number + 1; };

extern "C" const void* tick() {
  history[frames % 64] = frames;
  frames = step(frames);
  return &swapgate::detail::swg_debug_anchor;
}
