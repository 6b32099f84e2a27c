// The files that a store may put beside a module, for the host that loads it.
#pragma once

#include <string_view>

namespace swapgate::companions {

// What its debug info says of its state's types, as encoded shapes.
inline constexpr std::string_view debug_types = "swapgate-types";
// The names of its own libraries, which are beside it too: one to a line, each after those that it needs.
inline constexpr std::string_view libraries = "swapgate-libraries";

}  // namespace swapgate::companions
