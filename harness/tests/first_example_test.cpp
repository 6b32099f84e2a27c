// The pages of `trace` and `check` each open with a whole example.
#include "manual_page.hpp"

namespace swapgate::harness {
namespace {

class FirstExample : public ManualPage, public ::testing::WithParamInterface<const char*> {};

TEST_P(FirstExample, PrintsWhatTheManualShows) {
  const std::string page = read_bytes(concat(FIXTURES "/../../../docs/", GetParam(), ".md"));
  follow(page.substr(0, page.find("\n## ", page.find("\n## ") + 1)),
         "export PKG_CONFIG_PATH=" BUILD_PREFIX "/lib/pkgconfig");
}

INSTANTIATE_TEST_SUITE_P(, FirstExample, ::testing::Values("trace", "modules"),
                         [](const auto& each) { return std::string(each.param); });

}  // namespace
}  // namespace swapgate::harness
