#pragma once

#include "swapgate/reports/results.hpp"

namespace swapgate::reports {

// As in "game.c:12". The line is 0 where only the file is known.
inline std::string place_of(const SourceLine& source) {
  return source.line == 0 ? source.file : source.file + ":" + std::to_string(source.line);
}

}  // namespace swapgate::reports
