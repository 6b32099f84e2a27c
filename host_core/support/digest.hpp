#pragma once

#include <cstddef>
#include <cstdint>

namespace swapgate {

// XXH3. The frame thread runs it over each checkpoint, so it uses the widest vectors that the processor has.
std::uint64_t digest_of(const void* bytes, std::size_t size) noexcept;
std::uint64_t digest_with_avx2(const void* bytes, std::size_t size) noexcept;

}  // namespace swapgate
