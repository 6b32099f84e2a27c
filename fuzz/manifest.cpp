// A generation verifies exactly when its manifest is as published, and no name in the store misleads a collection.
#include "scratch.hpp"
#include "store/store.hpp"
#include "target.hpp"

int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace swapgate;
  static const testing::Scratch scratch;
  static const Store store = Store::open(scratch / "store").value();
  static const GenerationRef generation =
      store.publish(PUPPET_MODULE, os::read_file(TEST_HOST, SIZE_MAX).and_then(read_image).value()).value();

  // The input is a difference from the true manifest, so that the fuzzer starts next to it.
  std::string manifest = generation->manifest;
  manifest.resize(size);
  for (std::size_t index = 0; index < size; ++index) manifest[index] = static_cast<char>(manifest[index] ^ data[index]);
  scratch.write(generation->path.parent_path() / "manifest", manifest);
  REQUIRE(Store::verify(*generation).has_value() == (manifest == generation->manifest));

  const std::string name(fuzz::as_text(data, std::min<std::size_t>(size, 40)));
  if (name.find_first_of(std::string_view("/\0", 2)) != std::string::npos ||
      name.find_first_not_of('.') == std::string::npos || name == "1" ||
      std::filesystem::exists(scratch / "store/leases" / name))
    return 0;
  const os::Path stranger = scratch.write(os::Path("store/generations") / name, "");
  const os::Path dead_lease = scratch.write(os::Path("store/leases") / name, "");
  REQUIRE(store.collect() && std::filesystem::exists(generation->path));
  const bool is_number = name.find_first_not_of("0123456789") == std::string::npos && name.front() != '0';
  REQUIRE(std::filesystem::remove(stranger) || is_number);
  std::filesystem::remove(dead_lease);
  return 0;
}
