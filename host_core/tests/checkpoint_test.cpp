#include "state/checkpoint.hpp"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <cstring>
#include <limits>

#include "swapgate/detail/fields.hpp"

namespace swapgate {
namespace {

using ::testing::HasSubstr;
using Buffer = std::vector<std::byte>;

swg_value integer(std::int64_t number) { return {{.integer = number}}; }
swg_value real(double number) { return {{.real = number}}; }
swg_value bytes_of(std::string_view text) { return {{.size = text.size()}, std::to_address(text.begin())}; }

Schema one_field(Field field) { return {1, {{1, "thing", {std::move(field)}}}}; }

// The failure, or "" if an object with this value makes a good checkpoint.
std::string problem_with(const Field& field, swg_value value, std::span<const ResourceRecipe> resources = {}) {
  Buffer buffer(1024);
  const Schema schema = one_field(field);
  CheckpointWriter writer(buffer, schema, 0, resources, {5000, 6000});
  writer.write(1, 1, &value);
  const auto checkpoint = writer.finish();
  return checkpoint ? "" : checkpoint.error().message;
}

TEST(Checkpoint, EachKindHoldsExactlyItsRange) {
  struct Range {
    swg_kind kind;
    std::int64_t least, most;
  };
  for (const auto [kind, least, most] : {Range{SWG_BOOL, 0, 1},
                                         {SWG_I8, -128, 127},
                                         {SWG_I16, -32768, 32767},
                                         {SWG_I32, INT32_MIN, INT32_MAX},
                                         {SWG_U8, 0, 255},
                                         {SWG_U16, 0, 65535},
                                         {SWG_U32, 0, UINT32_MAX},
                                         {SWG_ENUM, 3, 4}}) {
    const Field field{1, kind, "value", 0, {{"three", 3}, {"four", 4}}};
    EXPECT_EQ(problem_with(field, integer(least)) + problem_with(field, integer(most)), "");
    EXPECT_THAT(problem_with(field, integer(least - 1)), HasSubstr("out of range"));
    EXPECT_THAT(problem_with(field, integer(most + 1)), HasSubstr("out of range"));
  }
  EXPECT_EQ(problem_with({1, SWG_F32, "value"}, real(std::numeric_limits<double>::infinity())), "");
  EXPECT_THAT(problem_with({1, SWG_F32, "value"}, real(1e39)), HasSubstr("out of range"));
}

TEST(Checkpoint, ReferencesAndResourcesMustExist) {
  const Field reference{1, SWG_REFERENCE, "next", 1};
  EXPECT_EQ(problem_with(reference, integer(0)) + problem_with(reference, integer(1)), "");
  EXPECT_THAT(problem_with(reference, integer(2)), HasSubstr("object 2, which does not exist"));
  const Field resource{1, SWG_RESOURCE, "image"};
  const std::array<std::byte, 2> start{};
  using Recipes = std::vector<ResourceRecipe>;
  EXPECT_EQ(problem_with(resource, integer(9), Recipes{{9, 4}, {2, 4}, {8, 4}}), "");
  EXPECT_THAT(problem_with(resource, integer(3), Recipes{{9, 4}, {2, 4}}), HasSubstr("resource 3"));
  EXPECT_THAT(problem_with(resource, integer(3)), HasSubstr("resource 3"));
  EXPECT_THAT(problem_with(resource, integer(0), Recipes{{0, 4}}), HasSubstr("is 0 or used twice"));
  EXPECT_THAT(problem_with(resource, integer(0), Recipes{{1, 1, start}}), HasSubstr("too long"));
}

TEST(Checkpoint, AStaleReferenceOfASaveIsClearedAndNamed) {
  const Schema schema{1, {{1, "thing", {{1, SWG_I8, "small"}, {2, SWG_REFERENCE, "next", 1}}}}};
  struct Thing {
    std::uint64_t id, next;
    std::int8_t small;
  };
  const std::array<Thing, 3> things{{{1, 2, 7}, {2, 9, 7}, {3, 1, 7}}};
  const std::array<std::uint64_t, 3> offsets{0, 16, 8};
  Buffer buffer(1024);
  CheckpointWriter writer(buffer, schema, 0, {});
  writer.write_array({1, things.size(), sizeof(Thing), offsets.data()}, std::as_bytes(std::span(things)).data());
  writer.write(1, 4, std::array{integer(7), integer(8)}.data());
  const Checkpoint written = writer.finish(CheckpointWriter::StaleReferences::clear).value();
  EXPECT_THAT(written.stale_references(), ::testing::ElementsAre("thing.next"));
  const Checkpoint parsed = Checkpoint::parse(written.bytes()).value();
  for (std::size_t index = 0; const std::uint64_t next : {2U, 0U, 1U, 0U}) {
    std::array<swg_value, 2> values{};
    parsed.read(0, index++, values.data());
    EXPECT_EQ(std::pair(values[0].integer, values[1].natural), std::pair(std::int64_t{7}, next));
  }
}

TEST(Checkpoint, TheWriterRefusesWhatItCannotKeep) {
  EXPECT_THAT(problem_with({1, SWG_I64, "pointer"}, integer(5000)), HasSubstr("address inside the module"));
  EXPECT_EQ(problem_with({1, SWG_U64, "pointer"}, integer(6000)), "");
  EXPECT_THAT(problem_with({1, SWG_BYTES, "text"}, integer(1)), HasSubstr("null pointer"));
  EXPECT_THAT(problem_with({1, SWG_BYTES, "text"}, {{.size = UINT64_MAX}, ""}), HasSubstr("limit of 1024 bytes"));
  Buffer buffer(1024);
  const Schema schema = one_field({1, SWG_I8, "value"});
  CheckpointWriter writer(buffer, schema, 0, {});
  EXPECT_EQ(writer.write(1, 1, nullptr), SWG_INVALID);
  EXPECT_EQ(writer.write(2, 1, nullptr), SWG_INVALID);
  EXPECT_THAT(writer.finish().error().message, HasSubstr("thing.value was written from a null pointer"));
}

using Objects = std::map<std::uint32_t, std::pair<std::int64_t, std::string>>;
const Schema pair_schema{1, {{5, "pair", {{1, SWG_I64, "number"}, {2, SWG_BYTES, "text"}}}}};

Result<Checkpoint> write_objects(const Objects& objects, Buffer& buffer) {
  CheckpointWriter writer(buffer, pair_schema, 77, {});
  for (const auto& [id, fields] : objects) {
    const std::array values{integer(fields.first), bytes_of(fields.second)};
    writer.write(5, std::uint64_t{id} + 1, values.data());
  }
  return writer.finish();
}

Objects read_objects(const Checkpoint& checkpoint) {
  Objects objects;
  for (std::size_t index = 0; index < checkpoint.count(0); ++index) {
    std::array<swg_value, 2> values{};
    const auto id = static_cast<std::uint32_t>(checkpoint.read(0, index, values.data()) - 1);
    objects[id] = {values[0].integer, {static_cast<const char*>(values[1].data), values[1].size}};
  }
  return objects;
}

RC_GTEST_PROP(Checkpoint, RoundTripsAndFitsExactlyItsSize, (const Objects& objects)) {
  Buffer buffer(1U << 16U);
  const Checkpoint checkpoint = write_objects(objects, buffer).value();
  RC_ASSERT(read_objects(checkpoint) == objects);
  RC_ASSERT(checkpoint.frame() == 77U && checkpoint.schema() == pair_schema);
  Buffer exact(checkpoint.bytes().size());
  RC_ASSERT(write_objects(objects, exact).has_value());
  Buffer smaller(*rc::gen::inRange<std::size_t>(0, exact.size()));
  RC_ASSERT(!write_objects(objects, smaller).has_value());
}

TEST(Checkpoint, EveryCutAndEveryExtensionIsDamage) {
  Buffer buffer(1024);
  const std::size_t size = write_objects({{1, {2, "three"}}}, buffer).value().bytes().size();
  for (std::size_t other = 0; other <= size + 8; ++other) {
    EXPECT_EQ(Checkpoint::parse(std::span(buffer).first(other)).has_value(), other == size) << other;
  }
  int refused = 0;
  for (std::size_t word = 0; word < size; word += 8) {
    for (const std::uint64_t junk : {std::uint64_t{0}, std::uint64_t{1} << 40U}) {
      Buffer damaged(buffer.begin(), buffer.begin() + static_cast<std::ptrdiff_t>(size));
      std::memcpy(&damaged[word], &junk, sizeof junk);
      refused += Checkpoint::parse(damaged) ? 0 : 1;
    }
  }
  EXPECT_GT(refused, 25);  // The rest changed only a value, which the blackboard's checksum covers.
}

// A declaration that tests can edit.
struct Declared {
  std::vector<swg_field> fields{{1, SWG_I64, "number"}, {2, SWG_BYTES, "text"}};
  swg_type type{5, 0, "pair"};
  std::vector<swg_migration> migrations;
  std::vector<swg_dropped> dropped;
  swg_schema schema{1};

  Result<Declaration> read() {
    type.field_count = static_cast<std::uint32_t>(fields.size());
    type.fields = fields.data();
    schema = {schema.version,
              1,
              &type,
              static_cast<std::uint32_t>(dropped.size()),
              dropped.data(),
              static_cast<std::uint32_t>(migrations.size()),
              migrations.data()};
    return Declaration::read(&schema);
  }

  Result<Objects> receive(const Objects& objects, std::size_t room = 1U << 16U) {
    Buffer old(1U << 16U);
    Buffer buffer(room);
    const Declaration declaration = read().value();
    const auto migrated = migrate(write_objects(objects, old).value(), declaration, buffer);
    if (!migrated) return fail(migrated.error().code, migrated.error().cause);
    return read_objects(*migrated);
  }
};

TEST(Declaration, MistakesAreNamed) {
  const auto problem = [](const std::function<void(Declared&)>& edit) {
    Declared declared;
    edit(declared);
    const auto declaration = declared.read();
    return declaration ? "" : declaration.error().message;
  };
  const std::string long_name(256, 'n');
  const swg_value too_much = integer(300);
  EXPECT_THAT(problem([](Declared& it) { it.type.id = 0; }), HasSubstr("type pair is 0 or used twice"));
  EXPECT_THAT(problem([](Declared& it) { it.type.name = nullptr; }), HasSubstr("needs a name"));
  EXPECT_THAT(problem([&](Declared& it) { it.fields[0].name = long_name.c_str(); }), HasSubstr("needs a name"));
  EXPECT_THAT(problem([](Declared& it) { it.fields[1].id = 1; }), HasSubstr("pair.text is 0 or used twice"));
  EXPECT_THAT(problem([](Declared& it) { it.fields[1].name = "number"; }), HasSubstr("two fields are named"));
  const std::array<swg_type, 2> twins{{{1, 0, "twin"}, {2, 0, "twin"}}};
  const swg_schema with_twins{1, 2, twins.data()};
  EXPECT_EQ(Declaration::read(&with_twins).error().code, Failure::bad_schema);
  EXPECT_THAT(problem([](Declared& it) { it.fields[0].kind = 0; }), HasSubstr("unknown kind"));
  EXPECT_THAT(problem([](Declared& it) { it.fields[0].kind = SWG_REFERENCE; }), HasSubstr("undeclared type"));
  EXPECT_THAT(problem([](Declared& it) { it.fields[0].enumerator_count = 1; }), HasSubstr("enumerators is null"));
  EXPECT_THAT(problem([](Declared& it) { it.fields.resize(1025); }), HasSubstr("the limit is 1024"));
  EXPECT_THAT(problem([&](Declared& it) { it.fields[0] = {1, SWG_I8, "small", &too_much}; }),
              HasSubstr("does not fit i8"));
  for (const swg_schema& schema :
       {swg_schema{1, 1}, swg_schema{1, 0, nullptr, 1}, swg_schema{1, 0, nullptr, 0, nullptr, 1}}) {
    EXPECT_EQ(Declaration::read(&schema).error().code, Failure::bad_schema);
  }
}

swg_status add_one(const swg_record* old, swg_value* result, swg_reason*) {
  result->natural = swg_record_field(old, 1)->natural + 1;
  return SWG_OK;
}

swg_status triple(const swg_record* old, swg_value* result, swg_reason*) {
  result->natural = swg_record_field(old, 1)->natural * 3;
  return SWG_OK;
}

// Its buffer is used again by the next call.
swg_status spell_number(const swg_record* old, swg_value* result, swg_reason*) {
  static std::string text;
  text = std::to_string(swg_record_field(old, 1)->integer);
  *result = bytes_of(text);
  return SWG_OK;
}

RC_GTEST_PROP(Migration, AChainEqualsItsStepsInOrder, (Objects objects, const std::vector<std::uint8_t>& steps)) {
  Declared declared;
  const Objects original = objects;
  for (const std::uint8_t step : steps) {
    const std::uint32_t version = declared.schema.version++;
    const std::array<decltype(&add_one), 3> converters{add_one, triple, nullptr};
    declared.migrations.insert(declared.migrations.begin(), {version, 5, 1, SWG_I64, converters.at(step % 3)});
    if (step % 2 == 0) declared.migrations.push_back({version, 5, 2, SWG_BYTES, spell_number});
    for (auto& [id, fields] : objects) {
      if (step % 2 == 0) fields.second = std::to_string(fields.first);
      const auto number = static_cast<std::uint64_t>(fields.first);
      fields.first = static_cast<std::int64_t>(std::array{number + 1, number * 3, number}.at(step % 3));
    }
  }
  RC_ASSERT(declared.receive(original).value() == objects);
}

TEST(Migration, MayComputeANewFieldFromOneThatIsDropped) {
  Declared declared;
  declared.schema.version = 2;
  declared.fields[0].id = 3;
  declared.migrations = {
      {1, 5, 3, SWG_I64, triple},
      {1, 5, 2, SWG_BYTES, [](const swg_record*, swg_value*, swg_reason*) -> swg_status { return SWG_OK; }}};
  declared.dropped = {{4, 1}, {5, 9}};
  EXPECT_THAT(declared.receive({{1, {2, "x"}}}).error().message, HasSubstr("pair.number is gone"));
  declared.dropped.push_back({5, 1});
  EXPECT_EQ(declared.receive({{1, {2, "x"}}}).value(), (Objects{{1, {6, ""}}}));
  EXPECT_EQ(declared.receive({{1, {2, "x"}}, {2, {2, "x"}}}, 64).error().code, Failure::over_limit);
}

TEST(Migration, BytesOfAnotherLayoutOrALostEnumeratorNeedOne) {
  Declared declared;
  declared.fields[1].target = 9;
  EXPECT_EQ(declared.receive({}).error().code, Failure::needs_migration);

  const Schema old = {1, {{5, "pair", {{1, SWG_ENUM, "colour", 0, {{"red", 1}}}}}}};
  Buffer buffer(1024);
  Buffer room(1024);
  const Checkpoint checkpoint = CheckpointWriter(buffer, old, 0, {}).finish().value();
  const std::array<swg_enumerator, 2> colours{{{"blue", 2}, {"red", 1}}};
  declared.fields = {{1, SWG_ENUM, "colour", nullptr, 0, 2, colours.data()}};
  Declaration declaration = declared.read().value();
  EXPECT_TRUE(migrate(checkpoint, declaration, room));
  declared.fields[0].enumerator_count = 1;
  declaration = declared.read().value();
  EXPECT_EQ(migrate(checkpoint, declaration, room).error().code, Failure::needs_migration);
}

TEST(Migration, OneForNoTypeIsRefusedAndOneThatMistakesTheKindFails) {
  Declared declared;
  declared.schema.version = 2;
  declared.migrations = {{1, 6, 1, SWG_I64, triple}};
  EXPECT_EQ(declared.read().error().code, Failure::bad_schema);
  declared.fields[0].kind = SWG_F64;
  declared.migrations = {{1, 5, 1, SWG_F64, triple}};
  EXPECT_EQ(declared.receive({{1, {98, "x"}}}).error().code, Failure::migration_failed);
  declared.migrations[0].convert = [](const swg_record* old, swg_value* result, swg_reason*) {
    return swg_record_number(old, 2, &result->real) == SWG_INVALID ? swg_record_number(old, 1, &result->real)
                                                                   : SWG_FAILED;
  };
  EXPECT_EQ(declared.receive({{1, {98, "x"}}}).value().at(1).first, real(98).integer);
}

TEST(Migration, AnEarlierStepDoesNotVouchForALaterOne) {
  Declared declared;
  declared.fields[1].target = 9;
  declared.schema.version = 3;
  declared.migrations = {{1, 5, 2, SWG_BYTES, spell_number}, {2}};
  EXPECT_EQ(declared.receive({}).error().code, Failure::needs_migration);
  declared.migrations = {{1}, {2, 5, 2, SWG_BYTES, spell_number}};
  EXPECT_TRUE(declared.receive({}));
}

TEST(Migration, RenumberedTypesNeedARestartButARenamedOneDoesNot) {
  Buffer buffer(1024);
  Buffer room(1024);
  const Schema old{1, {{1, "ship"}, {2, "rock"}}};
  const Checkpoint checkpoint = CheckpointWriter(buffer, old, 0, {}).finish().value();
  const auto crosses = [&](std::vector<swg_type> types, std::vector<swg_dropped> dropped = {}) {
    const swg_schema schema{1, static_cast<std::uint32_t>(types.size()), types.data(),
                            static_cast<std::uint32_t>(dropped.size()), dropped.data()};
    const Declaration declaration = Declaration::read(&schema).value();
    return migrate(checkpoint, declaration, room).has_value();
  };
  EXPECT_FALSE(crosses({{2, 0, "ship"}, {1, 0, "rock"}}));
  EXPECT_FALSE(crosses({{1, 0, "ship"}, {2, 0, "star"}, {3, 0, "rock"}}));
  EXPECT_TRUE(crosses({{2, 0, "stone"}, {1, 0, "ship"}}));
  EXPECT_TRUE(crosses({{1, 0, "ship"}, {3, 0, "rock"}}, {{2, 0}}));
}

enum class Colour : std::uint8_t { red, blue };
constexpr std::array<swg_enumerator, 2> colour_names{{{"red", 0}, {"blue", 1}}};

struct Part {
  std::uint64_t id = 0;
  Ref<Part> twin;

  static constexpr auto schema() { return type(2, "part", field(1, "twin", &Part::twin)); }
};

struct Base {
  bool flag = false;
};

struct Everything : Base {
  std::int8_t small = 0;
  std::uint64_t large = 0;
  float single = 0;
  double precise = 0;
  Colour colour = Colour::red;
  std::string text = "a default too long to fit in the string itself";
  std::vector<float> samples;
  std::vector<Part> parts;

  static constexpr auto schema() {
    using E = Everything;
    return type(1, "everything", field(1, "flag", &E::flag), field(2, "small", &E::small), field(3, "large", &E::large),
                field(4, "single", &E::single), field(5, "precise", &E::precise),
                field(6, "colour", &E::colour, colour_names), field(7, "text", &E::text).or_default(),
                field(8, "samples", &E::samples), objects(&E::parts));
  }
};

TEST(CppLayer, EveryKindOfMemberRoundTrips) {
  std::deque<fields::DescribedType> described;
  detail::Catalogue catalogue;
  fields::describe<Everything>(catalogue, described);
  const std::array types{described[0].table(), described[1].table()};
  const swg_schema source{1, 2, types.data()};
  const Declaration declaration = Declaration::read(&source).value();
  const swg_value& fallback = *types[0].fields[6].default_value;
  EXPECT_EQ(std::string(static_cast<const char*>(fallback.data), fallback.size), Everything().text);

  const Everything saved{{true}, -5, UINT64_MAX, 1.5F, 0.1, Colour::blue, "text", {1, 2}, {{4, {9}}, {9, {4}}}};
  Buffer buffer(4096);
  CheckpointWriter writer(buffer, declaration.schema, 0, {});
  fields::save(writer.table(), 1, saved);
  const Checkpoint checkpoint = writer.finish().value();
  const swg_shape nothing_else{.struct_size = sizeof(swg_shape), .kind = SWG_RECORD, .size = 1};
  const auto description = values::Description::read(nothing_else, {}).value();
  CheckpointReader reader(checkpoint, description.get());
  Everything loaded;
  ASSERT_EQ(fields::load_root(reader.table(), loaded), SWG_OK);
  const auto members = [](const Everything& it) {
    return std::tuple(it.flag, it.small, it.large, it.single, it.precise, it.colour, it.text, it.samples,
                      it.parts.size(), it.parts.at(1).id, it.parts.at(1).twin.id);
  };
  EXPECT_EQ(members(loaded), members(saved));
}

}  // namespace
}  // namespace swapgate
