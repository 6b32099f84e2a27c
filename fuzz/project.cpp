// A project file, a tuning document or a message about properties. A document that is read can be revised to any
// values.
#include "swapgate/project.hpp"

#include "runtime/live_editing/messages.hpp"
#include "system/files.hpp"
#include "target.hpp"

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace swapgate;
  static const harness::TemporaryFolder folder;
  const std::string_view text = fuzz::as_text(data, size);
  const os::Path file = folder.path() / "file.toml";
  harness::write_bytes(file, text);
  if (const auto project = read_project(file)) REQUIRE(!project->build.target.starts_with('-'));
  if (const auto document = read_tuning(file)) {
    Tuning values = document->values;
    if (size % 2 == 0 && !values.empty()) values.erase(values.begin());
    values[2] = {"speed", 0.1};
    values[9] = {"title", "a \"b\" }\n"};
    harness::write_bytes(file, revise_tuning(*document, values));
    REQUIRE(read_tuning(file).value().values == values);
  }
  for (const Property& property : property_wire::decode_properties(text).value_or(std::vector<Property>())) {
    const std::string bytes = property_wire::encode(property);
    REQUIRE(property_wire::encode(property_wire::decode_properties(bytes).value().at(0)) == bytes);
  }
  return 0;
}
