// Ordinary C++ state that only a real host can judge: freed memory, occasions, and a library of its own. The variable
// HUNTER_QUARRY says what its pointer is left pointing at, and HUNTER_DIARY names a file for its calls.
#include <malloc.h>

#include <cstdio>
#include <cstdlib>
#include <memory>
#include <string>
#include <string_view>

#include "swapgate/module.hpp"

int hunter_damage();
void* hunter_memory(std::size_t size);

namespace {

struct Prey {
  int health = 100;
  int spare[9]{};
};

void write_diary(const char* call, swapgate::Occasion occasion) {
  constexpr const char* names[] = {"", "first_start", "reload", "recovery", "rehearsal", "refusal", "stop"};
  std::FILE* diary = std::fopen(std::getenv("HUNTER_DIARY"), "a");
  std::fprintf(diary, "%s %s\n", call, names[static_cast<int>(occasion)]);
  std::fclose(diary);
}

// Notes as it ends whether the allocator still counts the hoard, which is too large for its heap.
struct HoardWitness {
  static constexpr std::size_t bytes = std::size_t{64} << 20U;
  const char* when = nullptr;

  ~HoardWitness() {
    if (when != nullptr)
      write_diary((std::string(when) + (::mallinfo2().hblkhd >= bytes ? " held" : " freed")).c_str(), {});
  }
};
HoardWitness witness_of_unload;

struct Hunter {
  swapgate::Transient<HoardWitness> witness_of_destroy;
  swapgate::Transient<std::vector<char>> hoard;
  std::unique_ptr<Prey> prey;
  Prey* quarry = nullptr;
  std::shared_ptr<int> charm;
  alignas(64) std::vector<int> tracks;
  swapgate::Transient<std::unique_ptr<Prey>> stray;
  swapgate::Transient<int> score;
  int saved_score = 0;

  swg_status start(const swg_services&, swapgate::Occasion occasion, swg_reason*) {
    write_diary("start", occasion);
    if (reinterpret_cast<std::uintptr_t>(this) % alignof(Hunter) != 0) return SWG_INVALID;
    *score = saved_score;
    return SWG_OK;
  }
  void before_save() { saved_score = *score; }
#ifdef PLAIN_FINISH
  static void finish(const swg_services&) { write_diary("finish", {}); }
#else
  static void finish(const swg_services&, swapgate::Occasion occasion) { write_diary("finish", occasion); }
#endif

  void frame(const swg_services& services, const swg_frame& frame) {
    if (frame.number == 1) lose_the_quarry(std::getenv("HUNTER_QUARRY"));
    *score += hunter_damage();
    services.log(services.host, (std::to_string(*score) + (quarry != nullptr ? " on a trail" : " idle")).c_str());
  }

  // What is allocated next mostly gets the prey's memory.
  void lose_the_quarry(std::string_view how) {
    prey = std::make_unique<Prey>();
    quarry = prey.get();
    if (how == "charmed") charm.reset(&prey->health, [](int*) {});
    if (how == "hoarded") {
      hoard->reserve(HoardWitness::bytes);
      witness_of_destroy->when = "destroy";
      witness_of_unload.when = "unload";
    }
    if (how == "kept" || how == "charmed" || how == "hoarded") return;
    prey.reset();
    if (how == "reused") tracks.resize(sizeof(Prey) / sizeof(int));
    if (how == "stray") quarry = (*stray = std::make_unique<Prey>()).get();
    if (how == "lent") stray->reset(quarry = new (hunter_memory(sizeof(Prey))) Prey);
  }
};

}  // namespace

SWG_MODULE(Hunter, "tests", 0);
