// The pond under an editor. With POND_DIGESTS set, it prints a digest of each frame.
#include "swapgate/host.hpp"

#include <cstdio>
#include <cstdlib>
#include <optional>

#include "swapgate/live_editing.hpp"
#include "swapgate/module.h"
#include "window.hpp"

SWG_IDENTITY(POND_SDK, POND_LAYOUT);

namespace {

// On a copy, since a paused game does not draw again.
void show(Window& window, const Canvas& canvas, const std::string& status) {
  static Canvas shown;
  shown.pixels = canvas.pixels;
  shown.text(16, POND_HEIGHT - 31, status,
             status == "failed"     ? 0xffff5050
             : status == "building" ? 0xffffe066
                                    : 0xffb8f5c8);
  shown.text(POND_WIDTH - 268, POND_HEIGHT - 31, "F5 reload  F6 restart", 0x90ffffff);
  window.show(shown);
}

// False if the player has closed it.
bool serve(Window& window, swapgate::Host& host, Canvas& canvas) {
  const Window::Wish wish = window.poll(canvas.input);
  if (wish == Window::Wish::reload) host.tell_editor("reload");
  if (wish == Window::Wish::restart) host.tell_editor("restart");
  return wish != Window::Wish::quit;
}

}  // namespace

int main() {
  using swapgate::Turn;
  Canvas canvas;
  swapgate::LiveEditing editing;
  std::optional<std::unique_ptr<Window>> window;  // A rehearsal runs no frame, and so opens none.
  auto host = swapgate::Host::connect({.extensions = editing.extensions({canvas.extension()})});
  if (!host) return std::fprintf(stderr, "%s; use swapgate play\n", host.error().message.c_str()), 2;

  const bool prints_digests = std::getenv("POND_DIGESTS") != nullptr;
  for (Turn turn = Turn::idle; turn != Turn::stop; turn = host->boundary(std::chrono::milliseconds(30))) {
    if (turn == Turn::run && !window) window = Window::open();
    if (window && *window && !serve(**window, *host, canvas)) break;
    if (turn == Turn::run) host->frame();
    if (turn == Turn::run && prints_digests) canvas.print_digest();
    if (window && *window) show(**window, canvas, editing.status());
    if (turn == Turn::run) host->pace();
  }
}
