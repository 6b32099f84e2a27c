#include "arena.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <new>
#include <utility>

#include "support/os/memory.hpp"

namespace swapgate {

struct Arena::Header {
  Header* next_free;
  std::uint32_t size_class;
  std::uint32_t state;
};

namespace {

constexpr std::uint32_t live_mark = 0x4556'494c;
constexpr std::size_t smallest_chunk_bytes = std::size_t{64} << 10U;
constexpr std::size_t largest_block_bytes = std::size_t{1} << 40U;

// Four classes per power of two, from 64 bytes, so that at most a fifth of a block is waste.
std::uint32_t class_of(std::size_t size) {
  size = std::max<std::size_t>(size, 64) - 1;
  const auto shift = static_cast<std::uint32_t>(std::bit_width(size)) - 3;
  return (shift * 4) + static_cast<std::uint32_t>(size >> shift) - 3;
}

std::size_t size_of(std::uint32_t size_class) { return std::size_t{4 + (size_class % 4)} << (size_class / 4); }

}  // namespace

Arena::Arena(std::size_t warm_bytes) : sanitized_(os::address_sanitizer_present()) {
  if (sanitized_) return;
  chunks_.push_back({os::Block(warm_bytes + smallest_chunk_bytes)});
}

Arena::~Arena() {
  for (void* block : sanitized_blocks_) std::free(block);
}

Arena::Header* Arena::carve(std::size_t size) {
  if (chunks_.back().block.bytes().size() - chunks_.back().used < size) {
    const std::size_t grown = std::max({size, live_bytes_ / 4, smallest_chunk_bytes});
    chunks_.push_back({os::Block(grown)});
  }
  Chunk& chunk = chunks_.back();
  std::byte* start = chunk.block.bytes().data() + chunk.used;
  chunk.used += size;
  return new (start) Header{};
}

void* Arena::allocate(std::size_t size) {
  if (size > largest_block_bytes) throw std::bad_alloc();
  if (sanitized_) {
    std::unique_ptr<void, decltype(&std::free)> block(std::calloc(1, std::max<std::size_t>(size, 1)), std::free);
    if (!block) throw std::bad_alloc();
    sanitized_blocks_.insert(block.get());
    ++live_blocks_;
    return block.release();
  }
  const std::uint32_t size_class = class_of(size + sizeof(Header));
  Header* header = free_lists_[size_class];
  if (header != nullptr) {
    free_lists_[size_class] = header->next_free;
    std::memset(header + 1, 0, size);
  } else {
    header = carve(size_of(size_class));
  }
  *header = {nullptr, size_class, live_mark};
  ++live_blocks_;
  live_bytes_ += size_of(size_class);
  return header + 1;
}

bool Arena::release(void* block) noexcept {
  if (sanitized_) {
    if (sanitized_blocks_.erase(block) == 0) return false;
    std::free(block);
    --live_blocks_;
    return true;
  }
  const auto address = reinterpret_cast<std::uintptr_t>(block) - sizeof(Header);
  const auto holds = [&](const Chunk& chunk) {
    return address - reinterpret_cast<std::uintptr_t>(chunk.block.bytes().data()) < chunk.used;
  };
  if (address % sizeof(Header) != 0 || std::ranges::none_of(chunks_, holds)) return false;
  Header* header = static_cast<Header*>(block) - 1;
  if (header->state != live_mark || header->size_class >= free_lists_.size()) return false;
  header->state = 0;
  header->next_free = std::exchange(free_lists_[header->size_class], header);
  --live_blocks_;
  live_bytes_ -= size_of(header->size_class);
  return true;
}

}  // namespace swapgate
