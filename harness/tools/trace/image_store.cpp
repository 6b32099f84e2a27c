#include "tools/trace/image_store.hpp"

#include "system/text.hpp"

namespace swapgate::harness {

std::shared_ptr<const ImageFile> ImageStore::keep(const Path& source) {
  const os::FileStatus status = os::status_of(source).value_or(os::FileStatus());
  const auto known = system_files_.find(source);
  if (known != system_files_.end() && known->second.status == status) return known->second.file;

  std::error_code gone;
  Path shown = fs::canonical(source, gone);
  if (gone) shown = fs::is_symlink(source, gone) ? fs::read_symlink(source, gone) : source.filename();
  auto in_place = std::make_shared<const ImageFile>(shown, shown);
  if (!in_place->is_of_the_system()) return keep_copy(shown, source);
  system_files_[source] = {status, in_place};
  return in_place;
}

std::shared_ptr<const ImageFile> ImageStore::keep_copy(const Path& shown, const Path& source) {
  std::erase_if(copies_, [](const auto& each) { return each.expired(); });
  const MappedFile original(source);
  for (const auto& each : copies_) {
    std::shared_ptr<const ImageFile> copy = each.lock();
    if (copy->path() == shown && copy->library() != nullptr && copy->library()->bytes() == original.bytes())
      return copy;
  }
  auto copy = ImageFile::copy_of(shown, source, folder_ / concat(++copies_made_));
  copies_.push_back(copy);
  return copy;
}

}  // namespace swapgate::harness
