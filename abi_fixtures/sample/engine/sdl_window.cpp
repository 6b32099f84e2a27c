#include <SDL.h>

#include <cstdio>
#include <cstdlib>

#include "window.hpp"

namespace {

class SdlWindow : public Window {
 public:
  explicit SdlWindow(SDL_Window* window) : window_(window) {}
  SdlWindow(const SdlWindow&) = delete;
  SdlWindow& operator=(const SdlWindow&) = delete;
  ~SdlWindow() override { SDL_Quit(); }

  void show(const Canvas& canvas) override {
    SDL_Surface* surface = SDL_GetWindowSurface(window_);
    if (surface == nullptr) return;
    SDL_ConvertPixels(SDL_min(surface->w, POND_WIDTH), SDL_min(surface->h, POND_HEIGHT), SDL_PIXELFORMAT_ARGB8888,
                      canvas.pixels.data(), POND_WIDTH * 4, surface->format->format, surface->pixels, surface->pitch);
    SDL_UpdateWindowSurface(window_);
  }

  Wish poll(pond_input& input) override {
    for (SDL_Event event; SDL_PollEvent(&event) != 0;) {
      if (event.type == SDL_QUIT) return Wish::quit;
      if (event.type != SDL_KEYDOWN || event.key.repeat != 0) continue;
      if (event.key.keysym.sym == SDLK_F5) return Wish::reload;
      if (event.key.keysym.sym == SDLK_F6) return Wish::restart;
    }
    int x = 0;
    int y = 0;
    const bool is_down = SDL_GetMouseState(&x, &y) != 0;
    input = {static_cast<float>(x), static_cast<float>(y), is_down ? 1 : 0};
    return Wish::none;
  }

 private:
  SDL_Window* window_;
};

}  // namespace

std::unique_ptr<Window> Window::open() {
  if (std::getenv("SWAPGATE_HEADLESS") != nullptr) return nullptr;
  SDL_SetHint(SDL_HINT_NO_SIGNAL_HANDLERS, "1");
  SDL_SetHint(SDL_HINT_FRAMEBUFFER_ACCELERATION, "0");
  SDL_Window* window =
      SDL_Init(SDL_INIT_VIDEO) == 0
          ? SDL_CreateWindow("Koi pond", SDL_WINDOWPOS_CENTERED, SDL_WINDOWPOS_CENTERED, POND_WIDTH, POND_HEIGHT, 0)
          : nullptr;
  if (window != nullptr) return std::make_unique<SdlWindow>(window);
  std::fprintf(stderr, "no window: %s\n", SDL_GetError());
  return nullptr;
}
