#include "tools/trace/image_store.hpp"

#include "system/text.hpp"

namespace swapgate::harness {

std::shared_ptr<const ImageFile> ImageStore::keep(const Path& source) {
  std::error_code gone;
  Path shown = fs::canonical(source, gone);
  if (gone) shown = fs::is_symlink(source, gone) ? fs::read_symlink(source, gone) : source.filename();
  if (auto in_place = std::make_shared<const ImageFile>(shown, shown); in_place->is_of_the_system()) return in_place;

  std::erase_if(copies_, [](const auto& each) { return each.expired(); });
  const ImageFile original(shown, source);
  for (const auto& each : copies_) {
    std::shared_ptr<const ImageFile> copy = each.lock();
    const bool are_readable = copy->path() == shown && copy->library() != nullptr && original.library() != nullptr;
    if (are_readable && copy->library()->bytes() == original.library()->bytes()) return copy;
  }
  auto copy = ImageFile::copy_of(shown, source, folder_ / concat(++copies_made_));
  copies_.push_back(copy);
  return copy;
}

}  // namespace swapgate::harness
