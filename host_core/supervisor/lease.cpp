#include "store/store.hpp"
#include "swapgate/supervisor.hpp"

namespace swapgate {

Result<std::shared_ptr<const void>> lease_generation(const Path& store, GenerationId generation) {
  auto opened = Store::open(store);
  if (!opened) return pass_on(opened);
  auto lease = opened->lease(generation);
  if (!lease) return pass_on(lease);
  return std::make_shared<const Lease>(std::move(*lease));
}

}  // namespace swapgate
