// Errors as values.
#pragma once

#include <string>
#include <string_view>
#include <tl/expected.hpp>
#include <type_traits>

namespace swapgate {

struct Error {
  std::string message;
};

template <class T = void>
using Result = tl::expected<T, Error>;

// Joins text and numbers. The runtime links only the standard library, and GCC 12 has no std::format.
template <class... Parts>
std::string concat(const Parts&... parts) {
  std::string text;
  const auto append = [&text]<class Part>(const Part& part) {
    if constexpr (std::is_arithmetic_v<Part>) {
      text += std::to_string(part);
    } else {
      text += part;
    }
  };
  (append(parts), ...);
  return text;
}

template <class... Parts>
tl::unexpected<Error> fail(const Parts&... parts) {
  return tl::unexpected(Error{concat(parts...)});
}

// Passes on the error of a result of another type.
template <class T, class E>
tl::unexpected<E> pass_on(tl::expected<T, E>& failed) {
  return tl::unexpected(std::move(failed.error()));
}

}  // namespace swapgate
