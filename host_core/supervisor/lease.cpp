#include "store/store.hpp"
#include "swapgate/supervisor.hpp"

namespace swapgate {

Result<std::shared_ptr<const void>> lease_generation(const Path& store, GenerationId generation) {
  auto lease = Store::open(store).and_then([&](const Store& opened) { return opened.lease(generation); });
  if (!lease) return pass_on(lease);
  return std::make_shared<const Lease>(std::move(*lease));
}

}  // namespace swapgate
