#pragma once

#include <optional>
#include <string_view>

namespace swapgate::harness {

// "bits/types.h" for such a file in /usr/include, or in the copy of that folder which a toolchain brings. Nothing for
// any other file.
inline std::optional<std::string_view> installed_header_name(std::string_view file) {
  constexpr std::string_view of_system = "/usr/include/";
  constexpr std::string_view of_toolchain = "/sysroot/usr/include/";
  if (file.starts_with(of_system)) return file.substr(of_system.size());
  const std::size_t start = file.find(of_toolchain);
  if (start == std::string_view::npos) return std::nullopt;
  return file.substr(start + of_toolchain.size());
}

}  // namespace swapgate::harness
