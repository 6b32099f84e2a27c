// What the layout comparison knows of Microsoft's C++ library, where it differs from libstdc++.
#pragma once

#include "debug_info/type_view.hpp"

namespace swapgate::harness::windows {

// Whether it is a part of a standard type that is no more than its members. `name` is unqualified and has no arguments.
bool is_microsoft_aggregate(std::string_view name);
// The bytes of links before the element in each node of a container. Nothing if it is of another library.
std::optional<std::uint64_t> microsoft_node_header(const TypeView& container);

}  // namespace swapgate::harness::windows
