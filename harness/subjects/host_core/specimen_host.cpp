// The host that the host core is judged with: headless, with one service of its own that has no staging rule.
#include <cstdio>

#include "swapgate/host.hpp"
#include "swapgate/live_editing.hpp"
#include "swapgate/module.h"

namespace {

struct Siren {
  void (*sound)(void* host);
};

constexpr Siren siren{[](void*) { std::puts("siren"); }};

}  // namespace

SWG_IDENTITY("specimen", sizeof(Siren));

int main() {
  swapgate::LiveEditing editing;
  return swapgate::run_headless_host(
      {.extensions = editing.extensions({{"specimen.siren", &siren, sizeof siren}}), .frame_seconds = 0.002});
}
