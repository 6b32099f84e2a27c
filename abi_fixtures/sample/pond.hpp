// The game's state. All of it crosses a reload, but for the two pointers to the engine, which start() sets again.
#pragma once

#include <deque>
#include <memory>
#include <string>

#include "sdk.h"
#include "swapgate/module.hpp"

enum class Light : std::int32_t { day, dusk };

struct Point {
  float x = 0;
  float y = 0;
};

// Decides where a koi swims.
struct Script {
  virtual ~Script() = default;
  virtual Point goal(const pond_input& input, float seconds) = 0;
};

struct Koi {
  Point at;
  float heading = 0;
  std::unique_ptr<Script> script;

  void swim_towards(Point goal, float speed);
};

// Goes round the pond, or comes to the pointer.
struct Circle : Script {
  Point goal(const pond_input& input, float seconds) override;

  float angle = 0;
  SWG_FIELDS(angle);
};

// Swims after another koi.
struct Follow : Script {
  explicit Follow(const Koi* koi = nullptr) : leader(koi) {}
  Point goal(const pond_input& input, float seconds) override;

  const Koi* leader;
  SWG_FIELDS(leader);
};

SWG_SUBTYPES(Script, Circle, Follow);

struct Pond {
  std::deque<Koi> school;
  float time = 0;
  bool shadows = true;
  float speed = 1;
  std::int32_t size = 11;
  Light light = Light::day;
  std::string title = "Koi pond";

  const pond_canvas* canvas = nullptr;
  const swg_images* images = nullptr;

  swg_status start(const swg_services& services, swg_reason* reason);
  void frame(const swg_services& services, const swg_frame& frame);

  void add_koi(Point at, float heading);
  void stock();
  void swim(const pond_input& input, float seconds);
  void draw(void* host) const;
  void draw_koi(void* host, std::size_t number, float drop, std::uint32_t body, std::uint32_t patch) const;
};
