#include "canvas.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <cstdio>

namespace {

// Each octal digit is a row of three dots, from the top.
constexpr std::string_view letters = "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
constexpr std::array<unsigned, letters.size()> glyphs{
    025755, 065656, 034443, 065556, 074647, 074644, 034553, 055755, 072227, 011152, 055655, 044447,
    057755, 065555, 025552, 065644, 025563, 065655, 034216, 072222, 055557, 055552, 055775, 055255,
    055222, 071247, 075557, 026227, 061247, 061216, 055711, 074616, 034757, 071222, 075757, 075716};
constexpr int dot_size = 3;

std::uint32_t mix(std::uint32_t from, std::uint32_t to, float share) {
  std::uint32_t mixed = 0xff000000;
  for (const unsigned shift : {0U, 8U, 16U}) {
    const auto start = static_cast<float>((from >> shift) & 0xffU);
    mixed |= static_cast<std::uint32_t>(std::lerp(start, static_cast<float>((to >> shift) & 0xffU), share)) << shift;
  }
  return mixed;
}

// Null unless the caller is the active instance.
template <class... Parts>
Canvas* canvas_for(void* host, const Parts&... call) {
  if (swapgate::caller_of(host).phase != swapgate::Phase::active) return nullptr;
  if (swapgate::keeps_journal(host)) swapgate::note_call(host, (swapgate::concat(call, " ") + ...));
  return static_cast<Canvas*>(swapgate::context_of(host, POND_CANVAS_ID));
}

constexpr pond_canvas table{[](void* host, std::uint32_t top, std::uint32_t bottom) {
                              if (Canvas* canvas = canvas_for(host, "fill", top, bottom)) canvas->fill(top, bottom);
                            },
                            [](void* host, float x, float y, float radius, std::uint32_t colour) {
                              if (Canvas* canvas = canvas_for(host, "disc", x, y, radius, colour))
                                canvas->disc(x, y, radius, colour);
                            },
                            [](void* host, int x, int y, const char* text, std::uint32_t colour) {
                              if (Canvas* canvas = canvas_for(host, "text", x, y, text, colour))
                                canvas->text(x, y, text, colour);
                            },
                            [](void* host, int x, int y, const swg_image* image) {
                              if (Canvas* canvas = canvas_for(host, "image", x, y, image->width, image->height))
                                canvas->image(x, y, *image);
                            },
                            [](void* host) {
                              const Canvas* canvas = canvas_for(host, "input");
                              return canvas != nullptr ? swapgate::recorded(host, "input", canvas->input)
                                                       : pond_input{};
                            }};

}  // namespace

swapgate::Extension Canvas::extension() {
  return {.id = POND_CANVAS_ID,
          .table = &table,
          .size = sizeof table,
          .has_staging_rule = true,
          .notes_calls = true,
          .context = this};
}

void Canvas::blend(int x, int y, std::uint32_t colour, float coverage) {
  if (x < 0 || y < 0 || x >= POND_WIDTH || y >= POND_HEIGHT || coverage <= 0) return;
  std::uint32_t& pixel = pixels[(static_cast<std::size_t>(y) * POND_WIDTH) + static_cast<std::size_t>(x)];
  pixel = mix(pixel, colour, std::min(coverage, 1.0F) * static_cast<float>(colour >> 24U) / 255);
}

void Canvas::fill(std::uint32_t top, std::uint32_t bottom) {
  for (std::ptrdiff_t y = 0; y < POND_HEIGHT; ++y) {
    std::fill_n(pixels.begin() + (y * POND_WIDTH), POND_WIDTH,
                mix(top, bottom, static_cast<float>(y) / float{POND_HEIGHT}));
  }
}

void Canvas::disc(float x, float y, float radius, std::uint32_t colour) {
  const auto within = [](float value, int limit) { return static_cast<int>(std::fmin(std::fmax(value, 0), limit)); };
  for (int row = within(y - radius, POND_HEIGHT); row <= within(y + radius + 1, POND_HEIGHT); ++row) {
    for (int column = within(x - radius, POND_WIDTH); column <= within(x + radius + 1, POND_WIDTH); ++column) {
      blend(column, row, colour, radius - std::hypot(static_cast<float>(column) - x, static_cast<float>(row) - y));
    }
  }
}

void Canvas::text(int x, int y, std::string_view text, std::uint32_t colour) {
  for (const char letter : text) {
    const std::size_t index = letters.find(static_cast<char>(std::toupper(static_cast<unsigned char>(letter))));
    const unsigned glyph = index < glyphs.size() ? glyphs[index] : 0;
    for (int row = 0; row < 5 * dot_size; ++row) {
      for (int column = 0; column < 3 * dot_size; ++column) {
        if ((glyph >> (14 - (3 * (row / dot_size)) - (column / dot_size))) % 2 == 1) blend(x + column, y + row, colour);
      }
    }
    x += 4 * dot_size;
  }
}

void Canvas::image(int x, int y, const swg_image& image) {
  const std::uint8_t* next = image.pixels;
  for (int row = 0; row < static_cast<int>(image.height); ++row) {
    for (int column = 0; column < static_cast<int>(image.width); ++column, next += 4) {
      blend(x + column, y + row, static_cast<std::uint32_t>(next[3] << 24U | next[0] << 16U | next[1] << 8U | next[2]));
    }
  }
}

void Canvas::print_digest() const {
  const std::string_view bytes(reinterpret_cast<const char*>(pixels.data()), pixels.size() * sizeof pixels[0]);
  std::printf("frame %zx\n", std::hash<std::string_view>()(bytes));
  std::fflush(stdout);
}
