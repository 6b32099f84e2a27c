#pragma once

#include "subjects/subject.hpp"

namespace swapgate::harness {

// Tells one build of a subject from another, wherever it was made. `mapped` are the files in its processes' memory.
std::string digest_of_build(const Subject& subject, std::set<Path> mapped);

}  // namespace swapgate::harness
