// The names of symbols and sources that only Windows' toolchains have.
#pragma once

#include "image/image.hpp"

namespace swapgate::harness::coff {

// Only LLVM can read the names that MSVC decorates, and it runs in another process. So those of a file's imports and
// exports are read in one go, and kept.
void learn_decorated_names(const ImageFacts& facts);
// The name itself if it has not been learnt.
std::string undecorated(std::string_view symbol);

// Whether it is one of MSVC's, the Windows SDK's or MinGW's own. Its folders are parted by slashes.
bool is_windows_toolchain_source(std::string_view file);

}  // namespace swapgate::harness::coff
