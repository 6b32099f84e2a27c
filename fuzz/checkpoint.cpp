// Whatever parses as a checkpoint has unique ids and references that resolve, and survives being written again.
#include "state/checkpoint.hpp"

#include <algorithm>
#include <set>

#include "target.hpp"

namespace {

using namespace swapgate;

std::vector<std::byte> rewrite(const Checkpoint& checkpoint) {
  std::vector<std::byte> buffer(checkpoint.bytes().size() * 8);  // A byte of a column becomes a word.
  const Schema& schema = checkpoint.schema();
  CheckpointWriter writer(buffer, schema, checkpoint.frame(), checkpoint.resources());
  std::set<std::pair<std::uint32_t, std::uint64_t>> objects;
  std::set<std::pair<std::uint32_t, std::uint64_t>> referred_to;
  for (std::size_t position = 0; const Type& type : schema.types) {
    std::vector<swg_value> values(type.fields.size());
    for (std::size_t index = 0; index < checkpoint.count(position); ++index) {
      const std::uint64_t id = checkpoint.read(position, index, values.data());
      REQUIRE(id != 0 && objects.emplace(type.id, id).second);
      for (std::size_t field = 0; field < values.size(); ++field) {
        if (type.fields[field].kind == SWG_REFERENCE && values[field].natural != 0)
          referred_to.emplace(type.fields[field].target, values[field].natural);
      }
      REQUIRE(writer.write(type.id, id, values.data()) == SWG_OK);
    }
    ++position;
  }
  REQUIRE(std::ranges::includes(objects, referred_to));
  writer.copy_value(checkpoint);
  const auto written = writer.finish();
  REQUIRE(written && written->schema() == schema);
  buffer.resize(written->bytes().size());
  return buffer;
}

// Columns start with a word whose top byte is this one.
bool may_have_columns(const std::uint8_t* data, std::size_t size) {
  for (std::size_t top = 7; top < size; top += 8) {
    if (data[top] == 0x40 && data[top - 1] == 0) return true;
  }
  return false;
}

}  // namespace

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const auto checkpoint = Checkpoint::parse(std::as_bytes(std::span(data, size)));
  if (!checkpoint) return 0;
  const std::vector<std::byte> once = rewrite(*checkpoint);
  REQUIRE(once.size() == size || may_have_columns(data, size));
  REQUIRE(rewrite(Checkpoint::parse(once).value()) == once);
  return 0;
}
