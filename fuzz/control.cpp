// A control packet is refused, or encodes back to the same bytes with every field in range.
#include "reloader/control.hpp"

#include "target.hpp"

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace swapgate;
  const auto message = control::decode(fuzz::as_text(data, size));
  if (!message) return 0;
  REQUIRE(control::encode(*message) == fuzz::as_text(data, size));
  REQUIRE(name_of(message->verdict) != "unknown" && name_of(message->step) != "unknown" &&
          name_of(message->topic) != "unknown");
  return 0;
}
