// What a tolerance lets pass.
#include "tools/game/difference.hpp"

#include <gtest/gtest.h>

#include <cmath>

namespace swapgate::harness {
namespace {

FieldValue floats_of(const std::vector<float>& numbers) {
  return {.name = "heights",
          .field = "Map.heights",
          .value = std::string(reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(float)),
          .form = FieldValue::Form::floats};
}

TEST(Tolerance, IsRelativeAboveOneAndAbsoluteBelow) {
  const Tolerance tolerance(1e-3);
  EXPECT_TRUE(tolerance.admits(1000, 1000.9));
  EXPECT_FALSE(tolerance.admits(1000, 1001.1));
  EXPECT_TRUE(tolerance.admits(0, -0.0009));
  EXPECT_FALSE(tolerance.admits(0, 0.0011));
  EXPECT_FALSE(tolerance.admits(1, NAN));
  EXPECT_FALSE(tolerance.admits(1e308, INFINITY));
  EXPECT_FALSE(Tolerance().admits(0.0, -0.0));
}

TEST(Tolerance, TakesOnlyTheFloatsInAText) {
  const Tolerance tolerance(1e-3);
  EXPECT_TRUE(tolerance.admits_text("at (2, -0.0000) now", "at (1.9999, 1e-9) now"));
  EXPECT_FALSE(tolerance.admits_text("score 100000", "score 100001"));
  EXPECT_FALSE(tolerance.admits_text("score 100000.", "score 100001."));
  EXPECT_FALSE(tolerance.admits_text("v1.0001", "v1.0002"));
  EXPECT_FALSE(tolerance.admits_text("at 1.0 left", "at 1.0 right"));
  EXPECT_FALSE(tolerance.admits_text("at 1.0", "at 1.0 2.0"));
}

TEST(Tolerance, ReachesIntoAnArrayOfFloats) {
  const FieldValue expected = floats_of({1, 2, 3});
  const FieldValue actual = floats_of({1, 2.0001F, 3.5F});
  EXPECT_EQ(compare_fields(&expected, &actual, Tolerance()).value().text, "heights[1] is 2.0001, expected 2");
  EXPECT_EQ(compare_fields(&expected, &actual, Tolerance(1e-3)).value().text, "heights[2] is 3.5, expected 3");
  EXPECT_FALSE(compare_fields(&expected, &actual, Tolerance(0.5)));
}

}  // namespace
}  // namespace swapgate::harness
