// Two arbitrary declarations. If the state crosses, no value was misread, reset or lost without consent.
#include <algorithm>
#include <array>

#include "state/checkpoint.hpp"
#include "target.hpp"

namespace {

using namespace swapgate;
using fuzz::Choices;

constexpr std::array names{"a", "b", "c", "d"};
constexpr std::array<swg_enumerator, 3> colours{{{"red", 1}, {"red", 2}, {"blue", 2}}};
constexpr swg_value one{{.integer = 1}, "x"};  // Fits every kind.
constexpr swg_value zero{};

swg_status produce_one(const swg_record*, swg_value* result, swg_reason*) {
  *result = one;
  return SWG_OK;
}

swg_status give_up(const swg_record*, swg_value*, swg_reason* reason) { return swg_fail(reason, "no"); }

struct Declared {
  explicit Declared(Choices& choose) {
    for (std::uint32_t count = choose.below(5); count > 0; --count) {
      fields.push_back({1 + choose.below(4), 1 + choose.below(SWG_BYTES), names.at(choose.below(4)),
                        choose.below(2) == 0 ? &zero : nullptr, 1, 1 + choose.below(2), &colours.at(choose.below(2))});
    }
    for (std::uint32_t count = choose.below(4); count > 0; --count) dropped.push_back({1, choose.below(5)});
    for (std::uint32_t count = choose.below(5); count > 0; --count) {
      const std::array<decltype(&produce_one), 3> converters{produce_one, give_up, nullptr};
      migrations.push_back(
          {choose.below(4), 1, 1 + choose.below(4), choose.below(SWG_BYTES + 2), converters.at(choose.below(3))});
    }
    type = {1, static_cast<std::uint32_t>(fields.size()), "thing", fields.data()};
    schema = {choose.below(4),
              1,
              &type,
              static_cast<std::uint32_t>(dropped.size()),
              dropped.data(),
              static_cast<std::uint32_t>(migrations.size()),
              migrations.data()};
  }

  [[nodiscard]] bool converts(std::uint32_t field, std::uint32_t from_version) const {
    return std::ranges::any_of(migrations, [&](const swg_migration& each) {
      return each.field == field && each.convert != nullptr && each.from_version >= from_version &&
             each.from_version < schema.version;
    });
  }

  std::vector<swg_field> fields;
  std::vector<swg_dropped> dropped;
  std::vector<swg_migration> migrations;
  swg_type type{};
  swg_schema schema{};
};

void check_crossing(const Declared& old, const Declared& next, const Checkpoint& migrated) {
  REQUIRE(next.schema.version >= old.schema.version && migrated.count(0) == 1);
  std::array<swg_value, 4> values{};
  REQUIRE(migrated.read(0, 0, values.data()) == 1);
  for (std::size_t index = 0; const swg_field& field : next.fields) {
    const auto before = std::ranges::find(old.fields, field.id, &swg_field::id);
    const bool is_converted = next.converts(field.id, old.schema.version);
    const bool is_new = before == old.fields.end() && !is_converted;
    REQUIRE(values.at(index++).natural == (is_new ? 0 : 1));
    REQUIRE(is_new ? field.default_value != nullptr : is_converted || before->kind == field.kind);
  }
  for (const swg_field& field : old.fields) {
    REQUIRE(std::ranges::count(next.fields, field.id, &swg_field::id) +
                std::ranges::count(next.dropped, field.id, &swg_dropped::field) >
            0);
  }
}

}  // namespace

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  Choices choose(data, size);
  const Declared old(choose);
  const Declared next(choose);
  const auto from = Declaration::read(&old.schema);
  const auto to = Declaration::read(&next.schema);
  if (!from || !to) return 0;
  std::vector<std::byte> before(2048);
  std::vector<std::byte> after(2048);
  CheckpointWriter writer(before, from->schema, 9, std::array{ResourceRecipe{1, 8}});
  writer.write(1, 1, std::array{one, one, one, one}.data());
  const auto checkpoint = writer.finish();
  if (!checkpoint) return 0;
  const auto migrated = migrate(*checkpoint, *to, after);
  if (migrated) {
    REQUIRE(migrated->schema() == to->schema && migrated->frame() == 9 && migrated->resources().size() == 1);
    check_crossing(old, next, *migrated);
  } else {
    REQUIRE(migrated.error().verdict == Verdict::restart_required && !migrated.error().cause.empty());
  }
  return 0;
}
