#include "support/os/block.hpp"

#include <new>

namespace swapgate::os {

Block::Block(std::size_t size) {
  if (size < huge_page_bytes / 4) {
    small_ = std::make_unique<std::byte[]>(size);
    bytes_ = {small_.get(), size};
    return;
  }
  // With room to begin at a huge page, and to end with a whole one.
  auto mapping = Mapping::anonymous(size + (2 * huge_page_bytes));
  if (!mapping) throw std::bad_alloc();
  large_ = std::move(*mapping);
  prefer_huge_pages(large_.bytes());
  void* start = large_.bytes().data();
  std::size_t room = large_.bytes().size();
  bytes_ = {static_cast<std::byte*>(std::align(huge_page_bytes, size, start, room)), size};
  touch(bytes_, Access::write);
}

}  // namespace swapgate::os
