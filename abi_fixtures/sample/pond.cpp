// Koi that follow each other round a pond. Change a colour here, and press F5.
#include <algorithm>
#include <cmath>

#include "sdk.h"
#include "swapgate/module.hpp"

namespace {

constexpr std::uint32_t koi_colour = 0xffff7a2f;
constexpr std::uint32_t patch_colour = 0xfffff4e6;
constexpr std::size_t title_bytes = 24;

enum class Light : std::int32_t { day, dusk };
constexpr std::array<swg_enumerator, 2> lights{{{"day", 0}, {"dusk", 1}}};

struct Koi {
  std::uint64_t id = 0;
  float x = 0;
  float y = 0;
  float heading = 0;
  swapgate::Ref<Koi> follows;

  static constexpr auto schema() {
    using namespace swapgate;
    return type(2, "koi", field(1, "x", &Koi::x), field(2, "y", &Koi::y), field(3, "heading", &Koi::heading),
                field(4, "follows", &Koi::follows));
  }

  void swim_towards(float goal_x, float goal_y, float speed) {
    const float turn = std::remainder(std::atan2(goal_y - y, goal_x - x) - heading, 6.2831853F);
    const float pace = speed * std::clamp(std::hypot(goal_x - x, goal_y - y) / 75, 0.2F, 1.4F);
    heading += std::clamp(turn, -0.03F * speed, 0.03F * speed);
    x += pace * std::cos(heading);
    y += pace * std::sin(heading);
  }
};

struct Pond {
  std::vector<Koi> school{{1, 420, 120, 0.4F, {0}},  {2, 350, 100, 0.2F, {1}}, {3, 280, 130, 0, {2}},
                          {4, 220, 180, -0.5F, {3}}, {5, 190, 250, -1, {4}},   {6, 220, 320, -2, {5}}};
  float time = 0;
  bool shadows = true;
  float speed = 1;
  std::int32_t size = 11;
  Light light = Light::day;
  std::string title = "Koi pond";

  const pond_canvas* canvas = nullptr;
  const swg_images* images = nullptr;

  static constexpr auto schema() {
    using namespace swapgate;
    return type(1, "pond", objects(&Pond::school), field(1, "time", &Pond::time), field(2, "shadows", &Pond::shadows),
                field(3, "speed", &Pond::speed), field(4, "size", &Pond::size), field(5, "light", &Pond::light, lights),
                field(6, "title", &Pond::title));
  }

  swg_status start(const swg_services& services, swg_reason* reason) {
    const auto* properties = swapgate::extension<swg_properties>(services, SWG_PROPERTIES_ID);
    canvas = swapgate::extension<pond_canvas>(services, POND_CANVAS_ID);
    images = swapgate::extension<swg_images>(services, SWG_IMAGES_ID);
    if (properties == nullptr || canvas == nullptr || images == nullptr)
      return swg_fail(reason, "this is not the pond's host");
    title.resize(title_bytes + 1);
    for (const swg_property& each : {swg_property{1, SWG_BOOL, "shadows", &shadows},
                                     {2, SWG_F32, "speed", &speed, 0, 6},
                                     {3, SWG_I32, "size", &size, 4, 30},
                                     {4, SWG_ENUM, "light", &light, 0, 0, lights.size(), lights.data()},
                                     {5, SWG_BYTES, "title", title.data(), 0, title_bytes}}) {
      if (properties->declare(services.host, &each) != SWG_OK) return swg_fail(reason, each.name);
    }
    return SWG_OK;
  }

  void frame(const swg_services& services, const swg_frame& frame) {
    swim(canvas->input(services.host), static_cast<float>(frame.seconds));
    draw(services.host);
  }

  // The first koi circles, or comes to the pointer.
  void swim(const pond_input& input, float seconds) {
    time += seconds * speed;
    for (Koi& koi : school) {
      const auto leader = std::ranges::find(school, koi.follows.id, &Koi::id);
      if (leader != school.end()) {
        koi.swim_towards(leader->x, leader->y, speed);
      } else if (input.is_down != 0) {
        koi.swim_towards(input.x, input.y, speed);
      } else {
        koi.swim_towards(320 + (230 * std::cos(time / 3)), 210 + (120 * std::sin(time / 3)), speed);
      }
    }
  }

  void draw(void* host) const {
    light == Light::day ? canvas->fill(host, 0xff2a9d9a, 0xff14506b) : canvas->fill(host, 0xff4a3f78, 0xff141a3a);
    for (const Koi& koi : school) {
      if (shadows) draw_koi(host, koi, 9, 0x14000000, 0x14000000);
      draw_koi(host, koi, 0, koi_colour, patch_colour);
    }
    if (swg_image lily; images->acquire(host, "lily", &lily) == SWG_OK) {
      for (const auto& [x, y] : {std::pair{520, 40}, {50, 290}, {290, 170}}) canvas->image(host, x, y, &lily);
      images->release(host, lily.handle);
    }
    canvas->text(host, 16, 16, title.c_str(), 0xffffffff);
  }

  void draw_koi(void* host, const Koi& koi, float drop, std::uint32_t body, std::uint32_t patch) const {
    static constexpr std::array widths{0.75F, 0.95F, 1.0F, 0.95F, 0.85F, 0.7F, 0.55F, 0.4F, 0.3F, 0.4F, 0.55F};
    const auto radius = static_cast<float>(size);
    for (std::size_t part = widths.size(); part-- > 0;) {
      const float back = 0.42F * radius * static_cast<float>(part);
      const float angle = koi.heading + (0.004F * back * std::sin((6 * time) + static_cast<float>(koi.id)));
      canvas->disc(host, koi.x + drop - (back * std::cos(angle)), koi.y + drop - (back * std::sin(angle)),
                   radius * widths[part], (part + koi.id) % 5 < 2 ? patch : body);
    }
  }
};

}  // namespace

SWG_MODULE(Pond, POND_SDK, POND_LAYOUT);
