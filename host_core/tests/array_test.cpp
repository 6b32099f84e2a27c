#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <cstring>

#include "state/checkpoint.hpp"
#include "swapgate/detail/fields.hpp"

namespace swapgate {
namespace {

using ::testing::HasSubstr;
using Buffer = std::vector<std::byte>;

enum class Mood { calm = -1, wild = 4 };
constexpr std::array<swg_enumerator, 2> moods{{{"calm", -1}, {"wild", 4}}};

struct Fish {
  bool flag = false;
  std::int8_t i8 = 0;
  std::uint8_t u8 = 0;
  std::int16_t i16 = 0;
  std::uint16_t u16 = 0;
  std::uint64_t id = 0;
  std::int32_t i32 = 0;
  std::uint32_t u32 = 0;
  std::int64_t i64 = 0;
  float f32 = 0;
  double f64 = 0;
  Mood mood = Mood::calm;
  Ref<Fish> leader;
  ResourceId image;

  static constexpr auto schema() {
    using F = Fish;
    return type(1, "fish", field(1, "flag", &F::flag), field(2, "i8", &F::i8), field(3, "u8", &F::u8),
                field(4, "i16", &F::i16), field(5, "u16", &F::u16), field(6, "i32", &F::i32), field(7, "u32", &F::u32),
                field(8, "i64", &F::i64), field(9, "f32", &F::f32), field(10, "f64", &F::f64),
                field(11, "mood", &F::mood, moods), field(12, "leader", &F::leader), field(13, "image", &F::image));
  }
};
static_assert(fields::FitsAnArray<Fish>);

const Schema& fish_schema() {
  static const Schema schema = [] {
    std::deque<fields::DescribedType> described;
    detail::Catalogue catalogue;
    fields::describe<Fish>(catalogue, described);
    const swg_type type = described[0].table();
    const swg_schema source{1, 1, &type};
    Schema made = Declaration::read(&source).value().schema;
    made.types.push_back({2, "note", {{1, SWG_BYTES, "text"}}});
    return made;
  }();
  return schema;
}

// The first `as_array` of them in one call, and the rest one by one.
Result<Checkpoint> write(const std::vector<Fish>& school, std::size_t as_array, Buffer& buffer) {
  CheckpointWriter writer(buffer, fish_schema(), 0, std::array{ResourceRecipe{7, 0}}, {5000, 6000});
  const swg_writer table = writer.table();
  fields::move_array<Fish>(table.write_array, table.self, school.data(), as_array);
  for (std::size_t index = 0; index < school.size(); ++index) {
    if (index >= as_array) fields::save(table, school[index].id, school[index]);
  }
  return writer.finish();
}

std::vector<Fish> school_of(std::size_t count, std::uint64_t seed) {
  std::vector<Fish> school;
  for (std::uint64_t id = 1; id <= count; ++id) {
    const auto any = [&]<class Number>(Number) {
      return static_cast<Number>((seed = (seed * 6364136223846793005) + 1) >> 7U);
    };
    const Fish like;
    school.push_back({any(like.u8) > 99,
                      any(like.i8),
                      any(like.u8),
                      any(like.i16),
                      any(like.u16),
                      id,
                      any(like.i32),
                      any(like.u32),
                      -any(like.i64),
                      any(like.f32),
                      any(like.f64),
                      id % 2 == 0 ? Mood::calm : Mood::wild,
                      {any(id) % (count + 1)},
                      {id % 2 * 7}});
  }
  return school;
}

std::string values_in(const Checkpoint& checkpoint) {
  std::string text = "values:";
  std::array<swg_value, 13> values{};
  for (std::size_t index = 0; index < checkpoint.count(0); ++index) {
    text += concat("\n", checkpoint.read(0, index, values.data()));
    for (const swg_value& value : values) text += concat(" ", value.natural);
  }
  return text;
}

std::string outcome_of(const Result<Checkpoint>& made) {
  if (!made) return made.error().message;
  EXPECT_EQ(values_in(Checkpoint::parse(made->bytes()).value()), values_in(*made));
  return values_in(*made);
}

RC_GTEST_PROP(Array, IsWrittenAndRefusedExactlyAsItsObjectsAre, (std::uint64_t seed)) {
  std::vector<Fish> school = school_of(*rc::gen::resize(100, rc::gen::inRange<std::size_t>(1, 400)), seed);
  Fish& odd = school[seed % school.size()];
  const int flaw = *rc::gen::resize(100, rc::gen::inRange(0, 8));
  if (flaw == 1) odd.id = 0;
  if (flaw == 2) odd.id += 1;
  if (flaw == 3) odd.leader.id = school.size() + 1;
  if (flaw == 4) odd.mood = Mood{5};
  if (flaw == 5) odd.image.id = 8;
  if (flaw == 6) odd.i64 = 5000;
  if (flaw == 7) school.erase(school.begin());
  Buffer one(1U << 16U);
  Buffer other(one.size());
  const auto single = write(school, 0, one);
  RC_ASSERT(flaw != 0 || single.has_value());
  RC_ASSERT(outcome_of(write(school, school.size(), other)) == outcome_of(single));
  RC_ASSERT(outcome_of(write(school, school.size() / 2, other)) == outcome_of(single));
}

RC_GTEST_PROP(Array, ReadsObjectsHoweverTheyWereWritten, (std::uint64_t seed)) {
  const std::vector<Fish> school = school_of(seed % 400, seed);
  Buffer spaced(1U << 17U);
  CheckpointWriter writer(spaced, fish_schema(), 0, std::array{ResourceRecipe{7, 0}});
  for (std::size_t index = 0; index < school.size(); ++index) {
    const Fish& fish = school[index];
    if (fish.u8 % 32 == 0) {
      const std::size_t count = std::min<std::size_t>(1 + (fish.u16 % 200), school.size() - index);
      fields::move_array<Fish>(writer.table().write_array, &writer, &fish, count);
      index += count - 1;
    } else {
      fields::save(writer.table(), fish.id, fish);
    }
    const swg_value text{{.size = fish.id % 3 * 8}, "sixteen letters."};
    if (fish.u8 < seed % 256) writer.write(2, fish.id, &text);
  }
  const Checkpoint checkpoint = writer.finish().value();
  CheckpointReader reader(checkpoint);
  std::vector<Fish> loaded(school.size());
  RC_ASSERT(fields::move_array<Fish>(reader.table().read_array, &reader, loaded.data(), loaded.size()) ==
            swg_status{SWG_OK});
  RC_ASSERT(reader.unread_type() != fish_schema().types.data());
  Buffer one(1U << 16U);
  Buffer other(1U << 16U);
  RC_ASSERT(outcome_of(write(loaded, 0, one)) == outcome_of(write(school, 0, other)));
}

TEST(Array, FitsExactlyItsSizeAndLeavesNoOldByteInIt) {
  const std::vector<Fish> school = school_of(3, 1);
  for (const std::size_t as_array : {1U, 3U}) {
    Buffer zeros(4096);
    zeros.resize(write(school, as_array, zeros)->bytes().size());
    Buffer dirty(zeros.size(), std::byte{0xff});
    ASSERT_TRUE(write(school, as_array, dirty));
    EXPECT_EQ(dirty, zeros);
    for (std::size_t size = 0; size < zeros.size(); ++size) {
      Buffer small(size);
      EXPECT_THAT(outcome_of(write(school, as_array, small)), HasSubstr("exceeds the limit")) << size;
    }
  }
}

TEST(Array, ADamagedHeadIsRefused) {
  Buffer buffer(4096);
  const std::size_t head = write({}, 0, buffer)->bytes().size() - 8;
  buffer.resize(write(school_of(3, 1), 3, buffer)->bytes().size());
  const auto parses_with = [&](std::size_t offset, std::uint64_t word) {
    Buffer changed = buffer;
    std::memcpy(&changed[offset], &word, sizeof word);
    return Checkpoint::parse(changed).has_value();
  };
  EXPECT_TRUE(parses_with(head + 8, 3));
  for (const std::uint64_t count : {0UL, 2UL, 4UL, (1UL << 63U) + 3})
    EXPECT_FALSE(parses_with(head + 8, count)) << count;
  EXPECT_TRUE(parses_with(head, 1UL << 62U));
  for (const std::uint64_t type : {1UL, 2UL}) EXPECT_FALSE(parses_with(head, (1UL << 62U) + type)) << type;
}

TEST(Array, OneThatDescribesSomethingElseIsRefused) {
  Buffer buffer(4096);
  std::vector<Fish> school = school_of(2, 1);
  const std::array<std::uint64_t, 14> offsets{};
  const auto problem = [&](const swg_array* array, const void* objects) {
    CheckpointWriter writer(buffer, fish_schema(), 0, {});
    writer.table().write_array(&writer, array, objects);
    return outcome_of(writer.finish());
  };
  const swg_array fish{1, 2, sizeof(Fish), offsets.data()};
  const swg_array notes{2, 0, 8, offsets.data()};
  const swg_array unknown{3, 0, 8, offsets.data()};
  const swg_array no_offsets{1, 2, sizeof(Fish)};
  const swg_array none{1, 0, sizeof(Fish)};
  EXPECT_THAT(problem(&notes, school.data()), HasSubstr("note.text has bytes"));
  EXPECT_THAT(problem(&unknown, school.data()), HasSubstr("undeclared type"));
  EXPECT_THAT(problem(nullptr, school.data()), HasSubstr("undeclared type"));
  EXPECT_THAT(problem(&fish, nullptr), HasSubstr("null pointer"));
  EXPECT_THAT(problem(&no_offsets, school.data()), HasSubstr("null pointer"));
  EXPECT_THAT(problem(&none, nullptr), HasSubstr("values:"));

  const Checkpoint checkpoint = write(school, 2, buffer).value();
  CheckpointReader reader(checkpoint);
  const auto read_array = reader.table().read_array;
  for (const swg_array* wrong : {&notes, &no_offsets, &none})
    EXPECT_EQ(read_array(&reader, wrong, school.data()), SWG_INVALID);
  EXPECT_EQ(read_array(&reader, &fish, nullptr), SWG_INVALID);
  EXPECT_EQ(read_array(&reader, &unknown, school.data()), SWG_NOT_FOUND);
  EXPECT_EQ(read_array(&reader, nullptr, school.data()), SWG_NOT_FOUND);
  EXPECT_EQ(reader.unread_type(), fish_schema().types.data());
}

}  // namespace
}  // namespace swapgate
