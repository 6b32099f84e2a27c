// A host with its own frame loop. Its arguments:
//   --load-on-frame-thread
//   --orders FOLDER    A file "at-start" or "after-frame" there holds "FAILURE N", and arms the injector until the next
//                      frame. The host deletes the file, and creates "struck" when the failure strikes.
//                      A file "quit" makes it leave its loop after a frame; a file "tick" gets a byte per frame.
//                      With a pipe "linger" it closes its channel at the end, and exits once that pipe is closed.
//                      At its start it loads a file "engine.so", and exits with 3 if there is a file "broken".
#include <dlfcn.h>

#include <cstdio>
#include <filesystem>
#include <fstream>

#include "injector.hpp"
#include "swapgate/host.hpp"
#include "swapgate/module.h"

SWG_IDENTITY("tests", 0);

namespace {

using namespace swapgate;

void obey(const std::string& order, const std::string& marker) {
  int failure = 0;
  int nth = 0;
  if (!(std::ifstream(order) >> failure >> nth)) return;
  std::filesystem::remove(order);
  testing::arm(static_cast<testing::Manner>(failure), nth, marker.c_str());
}

}  // namespace

int main(int count, char** arguments) {  // NOLINT(bugprone-exception-escape): the tests want it to die of one.
  const std::string folder = count == 3 ? arguments[2] : "/nonexistent";
  const std::string after_frame = folder + "/after-frame";
  const std::string quit = folder + "/quit";
  const std::string linger = folder + "/linger";
  const std::string tick = folder + "/tick";
  std::ofstream ticks;
  const std::string struck = folder + "/struck";
  if (std::filesystem::exists(folder + "/broken")) return 3;
  ::dlopen((folder + "/engine.so").c_str(), RTLD_NOW);
  obey(folder + "/at-start", struck);
  auto host = Host::connect({.load_on_frame_thread = count == 2});
  if (!host) return 2;
  for (Turn turn = Turn::idle; turn != Turn::stop; turn = host->boundary(std::chrono::hours(1))) {
    if (turn != Turn::run) continue;
    testing::disarm();
    host->frame();
    if (!ticks.is_open() && std::filesystem::exists(tick)) ticks.open(tick);
    ticks.put('.').flush();
    if (std::remove(quit.c_str()) == 0) break;
    obey(after_frame, struck);
  }
  testing::disarm();
  if (std::filesystem::is_fifo(linger)) {
    {
      const Host closed = std::move(*host);
    }
    std::ifstream(linger).get();
  }
}
