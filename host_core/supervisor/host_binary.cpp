#include "host_binary.hpp"

#include "store/store.hpp"

namespace swapgate {

Result<ImageRef> HostBinary::facts() {
  if (launcher_) return facts_;
  const auto status = os::status_of(path_);
  if (status && *status == status_) return facts_;
  auto image = status.and_then([&](const os::FileStatus&) { return os::read_file(path_, Store::file_limit_bytes); })
                   .and_then(read_image);
  if (!image) return fail(image.error().code, "the host ", os::text_of(path_), " is unusable: ", image.error().message);
  if (!image->identity) return fail(Failure::wrong_identity, "the host ", os::text_of(path_), " has no SWG_IDENTITY");
  facts_ = std::make_shared<const ImageFacts>(std::move(*image));
  status_ = *status;
  return facts_;
}

}  // namespace swapgate
