// What the reader of any format says of a file that it cannot take.
#pragma once

#include "image/image.hpp"

namespace swapgate {

inline tl::unexpected<Obstacle> no_library(std::string_view why) {
  return tl::unexpected(Obstacle{.rule = "not-a-library",
                                 .cause = concat("the file is not a shared library: ", why),
                                 .cure = "link it with -shared"});
}

inline tl::unexpected<Obstacle> cut_short(std::string cause) {
  return tl::unexpected(
      Obstacle{.rule = "truncated", .cause = std::move(cause), .cure = "load it only once the linker has finished"});
}

inline tl::unexpected<Obstacle> foreign_file(std::string_view kind) {
  return tl::unexpected(Obstacle{.rule = "wrong-architecture",
                                 .cause = concat("the file is for another architecture: it is ", kind),
                                 .cure = "build it for the host's"});
}

}  // namespace swapgate
