#include "tools/check/statics_probe.hpp"

#include <cstring>

#include "targets/linux/process_memory.hpp"
#include "tools/inspect/hazards.hpp"

namespace swapgate::harness {
namespace {

constexpr std::uint64_t largest_sample_bytes = 1U << 20U;

std::string without_addresses(std::string bytes) {
  for (std::size_t at = 0; at + 8 <= bytes.size(); at += 8) {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes.data() + at, sizeof word);
    if (word >> 46U == 1) bytes.replace(at, 8, "address.");  // Where Linux puts mappings and the heap.
  }
  return bytes;
}

}  // namespace

StaticsSample sample_statics_at(const Inspected& module, int process, std::uint64_t base) {
  StaticsSample sample;
  for (const DefinedSymbol& variable : module.debug.symbols()) {
    if (variable.kind != SymbolKind::variable || !is_own_static(module, variable)) continue;
    sample.bytes[&variable] =
        read_memory(process, base + variable.address, std::min(variable.size, largest_sample_bytes));
    if (sample.bytes[&variable].empty()) return {};
  }
  return sample;
}

StaticsSample sample_statics(const Inspected& module, const std::vector<int>& processes, const StaticsSample& earlier) {
  const std::string_view start = module.file.bytes().substr(0, 512);
  StaticsSample sample;
  for (const int process : processes) {
    for (const FileInMemory& file : files_in(regions_of(process))) {
      if (read_memory(process, file.base, start.size()) != start) continue;
      const std::string image = concat(process, " ", file.inode, " ", file.path);
      sample.images.insert(image);
      if (!earlier.images.contains(image)) sample.bytes = sample_statics_at(module, process, file.base).bytes;
    }
  }
  return sample;
}

std::vector<const DefinedSymbol*> statics_reset(const StaticsSample& before, const StaticsSample& after) {
  std::vector<const DefinedSymbol*> reset;
  for (const auto& [variable, bytes] : after.bytes) {
    const auto old = before.bytes.find(variable);
    if (old != before.bytes.end() && without_addresses(old->second) != without_addresses(bytes))
      reset.push_back(variable);
  }
  return reset;
}

std::string with_its_line(const std::string& name, const reports::SourceLine& source) {
  return source.file.empty() ? name : concat(name, " (", source.file, ":", source.line, ")");
}

void blame_statics(const Inspected& module, const std::vector<const DefinedSymbol*>& reset, reports::Finding& finding) {
  std::set<std::string> names;
  for (const DefinedSymbol* variable : reset) {
    const reports::SourceLine source = module.debug.declaration_of(*variable).declared_at();
    names.insert(with_its_line(variable_name(*variable), source));
    if (finding.source.file.empty()) finding.source = source;
  }
  if (names.empty()) return;
  finding.message += "; the swap reset the static " + some_of(names);
  finding.cure = "move what that static holds into the saved state";
}

}  // namespace swapgate::harness
