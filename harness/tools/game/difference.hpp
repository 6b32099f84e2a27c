// How two values, or two lists of lines, differ.
#pragma once

#include <atomic>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace swapgate::harness {

// How far apart two floats may be: as a share of the larger, or absolutely if both are below 1. Threads may share it.
class Tolerance {
 public:
  explicit Tolerance(double limit = 0) : limit_(limit) {}

  [[nodiscard]] double limit() const { return limit_; }
  // The largest distance that it has let pass.
  [[nodiscard]] double largest_seen() const { return largest_seen_; }
  [[nodiscard]] bool admits(double expected, double actual) const;
  // The texts may differ only in numbers, of which one has a point or an exponent.
  [[nodiscard]] bool admits_text(std::string_view expected, std::string_view actual) const;

 private:
  double limit_;
  mutable std::atomic<double> largest_seen_ = 0;
};

struct FieldValue {
  enum class Form : std::uint8_t { exact, text, real, bytes, floats, doubles };

  std::string name;   // As in "ship[3].x".
  std::string field;  // As in "ship.x".
  std::string value;
  Form form = Form::exact;  // Floats in a `text` get the tolerance. The last three are raw bytes.
};

struct Difference {
  std::string name;  // Of a field without its object, or of a service.
  std::string expected;
  std::string actual;
  std::string text;
  bool is_slight = false;  // It is one of rounding.
};

// Null stands for one that is absent.
std::optional<Difference> compare_fields(const FieldValue* expected, const FieldValue* actual,
                                         const Tolerance& tolerance);

// By name, from lines "NAME VALUE" or "NAME=VALUE".
std::map<std::string, FieldValue> fields_of_lines(std::string_view text);
std::optional<Difference> compare_dumped_lines(std::string_view expected, std::string_view actual,
                                               const Tolerance& tolerance);

enum class Stream : bool { calls, output };
inline constexpr std::string_view output_name = "stdout";
std::optional<Difference> compare_streams(Stream stream, const std::vector<std::string>& expected,
                                          const std::vector<std::string>& actual, const Tolerance& tolerance);

}  // namespace swapgate::harness
