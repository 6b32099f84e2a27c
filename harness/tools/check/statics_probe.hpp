// Reads a module's statics out of the process that runs it, to tell which of them a swap has reset.
#pragma once

#include <map>

#include "tools/inspect/inspection.hpp"

namespace swapgate::harness {

// The bytes of a module's own statics at one moment.
struct StaticsSample {
  std::set<std::string> images;  // Every mapped copy of the module.
  std::map<const DefinedSymbol*, std::string> bytes;
};

// From a copy of the module that `earlier` has not seen, if there is one.
StaticsSample sample_statics(const Inspected& module, const std::vector<int>& processes,
                             const StaticsSample& earlier = {});
// From the copy at that base. It has no bytes if the process or the image has gone.
StaticsSample sample_statics_at(const Inspected& module, int process, std::uint64_t base);
// An address that has become another address is no reset.
std::vector<const DefinedSymbol*> statics_reset(const StaticsSample& before, const StaticsSample& after);
// Such as "bonus (game.cpp:11)".
std::string with_its_line(const std::string& name, const reports::SourceLine& source);
// Names them in the finding, if there are any.
void blame_statics(const Inspected& module, const std::vector<const DefinedSymbol*>& reset, reports::Finding& finding);

}  // namespace swapgate::harness
