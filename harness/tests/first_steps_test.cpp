// The pages that a new user follows, on the example engine.
#include "manual_page.hpp"

namespace swapgate::harness {
namespace {

class FirstSteps : public ManualPage {};

}  // namespace
}  // namespace swapgate::harness
