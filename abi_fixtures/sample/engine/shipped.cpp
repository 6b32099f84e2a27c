// The pond as players get it.  Usage: pond_shipped PROJECT [FRAMES]; with FRAMES it prints a digest of each.
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "swapgate/live_editing.hpp"
#include "swapgate/project.hpp"
#include "swapgate/shipped_game.hpp"
#include "window.hpp"

namespace {

using namespace swapgate;

Result<> play(const Project& project, std::optional<unsigned long> frames) {
  Canvas canvas;
  LiveEditing content;
  for (const auto& [name, file] : project.images) {
    auto added =
        cook_image(file).and_then([&](std::string cooked) { return content.add_image(name, std::move(cooked)); });
    if (!added) return added;
  }
  auto tuning = read_tuning(project.tuning);
  if (!tuning) return pass_on(tuning);
  auto game = ShippedGame::start(swg_module_entry, {.extensions = content.extensions({canvas.extension()})});
  if (!game) return pass_on(game);
  for (const auto& [id, tuned] : tuning->values) {
    if (auto set = content.set(id, tuned.value); !set) return set;
  }

  const std::unique_ptr<Window> window = frames ? nullptr : Window::open();
  if (!window && !frames) return fail("there is no window to play in");
  auto due = std::chrono::steady_clock::now();
  while (window ? window->poll(canvas.input) != Window::Wish::quit : (*frames)-- > 0) {
    if (auto played = game->frame(); !played) return played;
    if (window) {
      window->show(canvas);
      std::this_thread::sleep_until(due += std::chrono::microseconds(16'667));
    } else {
      canvas.print_digest();
    }
  }
  return {};
}

}  // namespace

int main(int count, char** arguments) {
  const auto played = read_project(count > 1 ? arguments[1] : ".").and_then([&](const Project& project) {
    return play(project, count > 2 ? std::optional(std::strtoul(arguments[2], nullptr, 10)) : std::nullopt);
  });
  if (!played) std::fprintf(stderr, "%s\n", played.error().message.c_str());
  return played ? 0 : 1;
}
