#include "gate/plugins/editing/editing.hpp"

namespace swapgate::harness {

std::span<const Plugin> plugins() {
  static const std::array all{live_editing_plugin()};
  return all;
}

}  // namespace swapgate::harness
