// Whatever restores as a value, from any shapes, is then a sound object: it saves, and comes back from that the same.
#include <list>
#include <map>
#include <variant>

#include "state/checkpoint.hpp"
#include "swapgate/module.hpp"
#include "target.hpp"

namespace {

using namespace swapgate;

enum class Mood : std::uint8_t { calm, angry };

struct Node {
  std::int16_t number = 0;
  Mood mood = Mood::calm;
  Node* friendly = nullptr;
  std::unique_ptr<Node> child;
};

struct State {
  std::vector<Node> nodes;
  std::list<std::string> lines;
  std::map<std::uint8_t, std::variant<float, Node>> by_key;
  std::shared_ptr<Node> one, other;
  std::weak_ptr<Node> watcher;
  std::array<std::optional<std::uint32_t>, 2> pair;
  std::int16_t* number = nullptr;
  double total = 0;
  SWG_CHANGES(renamed("old_lines", &State::lines),
              migrated("sum", &State::total,
                       [](const std::vector<std::int16_t>& old) { return static_cast<double>(old.size()); }));
};

const values::Description& description() {
  static detail::Catalogue catalogue;
  static const auto read = values::Description::read(*detail::describe<State>(catalogue), {}).value();
  return *read;
}

std::vector<std::byte> checkpoint_of(const State& state) {
  static std::vector<std::byte> buffer(std::size_t{16} << 20U);
  const Schema schema;
  CheckpointWriter writer(buffer, schema, 0, {});
  writer.write_value(description(), &state);
  const auto written = writer.finish();
  REQUIRE(written || written.error().code == Failure::over_limit);
  return written ? std::vector(written->bytes().begin(), written->bytes().end()) : std::vector<std::byte>();
}

std::string spelt_out(const std::vector<std::byte>& checkpoint) {
  const std::vector<values::Leaf> leaves = values::list(Checkpoint::parse(checkpoint).value().value()).value();
  std::string text;
  for (const values::Leaf& leaf : leaves) text += concat(leaf.path, "=", leaf.text, "\n");
  return text;
}

// Empty if it does not restore.
std::vector<std::byte> saved_again(std::span<const std::byte> bytes) {
  const auto checkpoint = Checkpoint::parse(bytes);
  if (!checkpoint) return {};
  const auto leaves = values::list(checkpoint->value());
  State state;
  const auto restored = values::restore(checkpoint->value(), description(), &state);
  REQUIRE(!restored || leaves || leaves.error().code == Failure::over_limit);
  std::vector<std::byte> again = restored ? checkpoint_of(state) : std::vector<std::byte>();
  values::dismantle(description(), &state);
  return again;
}

}  // namespace

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::vector<std::byte> once = saved_again(std::as_bytes(std::span(data, size)));
  if (once.empty()) return 0;
  const std::vector<std::byte> twice = saved_again(once);
  REQUIRE(!twice.empty() && spelt_out(twice) == spelt_out(once));
  return 0;
}
