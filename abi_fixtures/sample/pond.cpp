// Koi that follow each other round a pond. Change a colour here, and press F5.
#include "pond.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace {

constexpr std::uint32_t koi_colour = 0xffff7a2f;
constexpr std::uint32_t patch_colour = 0xfffff4e6;
constexpr std::size_t title_bytes = 24;
constexpr std::array<swg_enumerator, 2> lights{{{"day", 0}, {"dusk", 1}}};

}  // namespace

void Koi::swim_towards(Point goal, float speed) {
  const float turn = std::remainder(std::atan2(goal.y - at.y, goal.x - at.x) - heading, 6.2831853F);
  const float pace = speed * std::clamp(std::hypot(goal.x - at.x, goal.y - at.y) / 75, 0.2F, 1.4F);
  heading += std::clamp(turn, -0.03F * speed, 0.03F * speed);
  at.x += pace * std::cos(heading);
  at.y += pace * std::sin(heading);
}

Point Circle::goal(const pond_input& input, float seconds) {
  angle += seconds / 3;
  if (input.is_down != 0) return {input.x, input.y};
  return {320 + (230 * std::cos(angle)), 210 + (120 * std::sin(angle))};
}

Point Follow::goal(const pond_input&, float) { return leader->at; }

void Pond::add_koi(Point at, float heading) {
  std::unique_ptr<Script> script = std::make_unique<Circle>();
  if (!school.empty()) script = std::make_unique<Follow>(&school.back());
  school.push_back({at, heading, std::move(script)});
}

void Pond::stock() {
  add_koi({420, 120}, 0.4F);
  add_koi({350, 100}, 0.2F);
  add_koi({280, 130}, 0);
  add_koi({220, 180}, -0.5F);
  add_koi({190, 250}, -1);
  add_koi({220, 320}, -2);
}

swg_status Pond::start(const swg_services& services, swg_reason* reason) {
  const auto* properties = swapgate::extension<swg_properties>(services, SWG_PROPERTIES_ID);
  canvas = swapgate::extension<pond_canvas>(services, POND_CANVAS_ID);
  images = swapgate::extension<swg_images>(services, SWG_IMAGES_ID);
  if (properties == nullptr || canvas == nullptr || images == nullptr)
    return swg_fail(reason, "this is not the pond's host");
  if (school.empty()) stock();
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

void Pond::frame(const swg_services& services, const swg_frame& frame) {
  swim(canvas->input(services.host), static_cast<float>(frame.seconds));
  draw(services.host);
}

void Pond::swim(const pond_input& input, float seconds) {
  time += seconds * speed;
  for (Koi& koi : school) koi.swim_towards(koi.script->goal(input, seconds * speed), speed);
}

void Pond::draw(void* host) const {
  light == Light::day ? canvas->fill(host, 0xff2a9d9a, 0xff14506b) : canvas->fill(host, 0xff4a3f78, 0xff141a3a);
  for (std::size_t number = 1; number <= school.size(); ++number) {
    if (shadows) draw_koi(host, number, 9, 0x14000000, 0x14000000);
    draw_koi(host, number, 0, koi_colour, patch_colour);
  }
  if (swg_image lily; images->acquire(host, "lily", &lily) == SWG_OK) {
    for (const auto& [x, y] : {std::pair{520, 40}, {50, 290}, {290, 170}}) canvas->image(host, x, y, &lily);
    images->release(host, lily.handle);
  }
  canvas->text(host, 16, 16, title.c_str(), 0xffffffff);
}

void Pond::draw_koi(void* host, std::size_t number, float drop, std::uint32_t body, std::uint32_t patch) const {
  static constexpr std::array widths{0.75F, 0.95F, 1.0F, 0.95F, 0.85F, 0.7F, 0.55F, 0.4F, 0.3F, 0.4F, 0.55F};
  const Koi& koi = school[number - 1];
  const auto radius = static_cast<float>(size);
  for (std::size_t part = widths.size(); part-- > 0;) {
    const float back = 0.42F * radius * static_cast<float>(part);
    const float angle = koi.heading + (0.004F * back * std::sin((6 * time) + static_cast<float>(number)));
    canvas->disc(host, koi.at.x + drop - (back * std::cos(angle)), koi.at.y + drop - (back * std::sin(angle)),
                 radius * widths[part], (part + number) % 5 < 2 ? patch : body);
  }
}
