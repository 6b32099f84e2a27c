#include "tools/inspect/carried_sections.hpp"

#include <algorithm>

#include "system/text.hpp"
#include "tools/inspect/hazards.hpp"
#include "tools/inspect/layout_comparison.hpp"

namespace swapgate::harness {
namespace {

bool is_linux_guest(const ImageFacts& facts) {
  return facts.format == ImageFormat::elf && facts.exports.contains("cr_main") && !facts.writable.empty();
}

const Section* section_named(const ImageFacts& facts, std::string_view name) {
  const auto section = std::ranges::find(facts.sections, name, &Section::name);
  return section != facts.sections.end() ? &*section : nullptr;
}

// Where the file's part of the first writable segment ends. cr.h takes .state to end there, and .bss to begin.
std::uint64_t end_of_data(const ImageFacts& facts) {
  std::uint64_t end = facts.writable.front().begin;
  for (const Section& each : facts.sections) {
    const bool is_in_file = each.file_size == each.range.end - each.range.begin;
    if (is_in_file && each.range.end <= facts.writable.front().end) end = std::max(end, each.range.end);
  }
  return end;
}

// Narrows a variable down to the member or element that has the bytes of one piece of it.
void name_piece(PlacedStatic& piece, std::uint64_t offset) {
  constexpr int depth_limit = 200;
  piece.is_piece = true;
  for (int depth = 0; depth < depth_limit; ++depth) {
    const std::uint64_t stride = piece.type.shape() == Shape::array ? piece.type.inner().size().value_or(0) : 0;
    if (stride >= piece.size) {
      piece.name += concat("[", offset / stride, "]");
      piece.type = piece.type.inner();
      offset %= stride;
      continue;
    }
    const std::vector<Slot> slots = piece.type.shape() == Shape::record ? piece.type.slots() : std::vector<Slot>();
    const auto member = std::ranges::find_if(slots, [&](const Slot& slot) {
      return !is_empty_record(slot.type) && offset - (slot.bit_offset / 8) < slot.type.size();
    });
    if (member == slots.end() || member->bit_size != 0 || member->type.size() < piece.size) break;
    piece.name += member->path;
    piece.type = member->type;
    offset -= member->bit_offset / 8;
  }
  if (offset != 0 || piece.type.size() != piece.size) piece.type = {};
}

std::optional<std::string> symbol_guarded_by(std::string_view guard) {
  constexpr std::string_view prefix = "_ZGV";
  if (!guard.starts_with(prefix)) return std::nullopt;
  return concat("_Z", guard.substr(prefix.size()));
}

}  // namespace

CarriedRanges carried_ranges(const LibraryFile& file, const InspectionRequest& request) {
  const ImageFacts& facts = file.facts();
  CarriedRanges carried;
  if (const Section* marked = section_named(facts, marked_section)) carried[marked->name] = marked->range;
  // A DLL's .bss has no size in the file, so cr.h copies none of it.
  if (const Section* zeros = section_named(facts, zeroed_section); zeros != nullptr && is_linux_guest(facts)) {
    const std::uint64_t gap = gap_before_zeros(file);
    carried[zeros->name] = {zeros->range.begin - gap, zeros->range.end - gap};
  }
  for (const std::string& name : request.opaque) carried.erase(name);
  return carried;
}

bool is_copied(const CarriedRanges& ranges, std::uint64_t address) {
  return std::ranges::any_of(ranges, [&](const auto& each) { return each.second.contains(address); });
}

std::uint64_t gap_before_zeros(const LibraryFile& file) {
  const ImageFacts& facts = file.facts();
  const Section* zeros = section_named(facts, zeroed_section);
  if (zeros == nullptr || !is_linux_guest(facts) || !facts.writable.front().contains(zeros->range.begin)) return 0;
  return zeros->range.begin - std::min(zeros->range.begin, end_of_data(facts));
}

std::set<std::string> misplaced_sections(const LibraryFile& file, const CarriedRanges& carried) {
  const ImageFacts& facts = file.facts();
  std::set<std::string> misplaced;
  if (!is_linux_guest(facts)) return misplaced;
  for (const auto& [name, range] : carried) {
    if ((name == marked_section ? range.end : range.begin) != end_of_data(facts)) misplaced.insert(name);
  }
  return misplaced;
}

bool is_guard(std::string_view symbol) { return symbol_guarded_by(symbol).has_value(); }

std::optional<std::uint64_t> guard_of_local(const DefinedSymbol& variable, const Guards& guards) {
  const auto guard = guards.find(variable.name);
  if (guard == guards.end() || !variable.name.starts_with("_ZZ")) return std::nullopt;
  return guard->second;
}

Guards guards_in(const DebugInfo& debug) {
  Guards guards;
  for (const DefinedSymbol& each : debug.symbols()) {
    if (auto guarded = symbol_guarded_by(each.name)) guards.emplace(std::move(*guarded), each.address);
  }
  return guards;
}

std::vector<PlacedStatic> statics_in(const Inspected& build, const os::AddressRange& range) {
  std::vector<PlacedStatic> statics;
  for (const DefinedSymbol& each : build.debug.symbols()) {
    if (!range.contains(each.address)) continue;
    const std::optional<std::string> guarded = symbol_guarded_by(each.name);
    DefinedSymbol variable = each;
    if (guarded) variable.name = *guarded;
    if (!is_own_static(build, variable)) continue;
    PlacedStatic placed{.name = replace_all(variable_name(variable), ".lto_priv", ""),
                        .symbol = &each,
                        .offset = each.address - range.begin,
                        .size = each.size};
    placed.whole = placed.name;
    placed.is_guard = guarded.has_value();
    if (guarded) {
      placed.name.insert(0, "the guard of ");
    } else {
      placed.declaration = build.debug.declaration_of(each);
      placed.type = placed.declaration.type();
      if (const auto offset = build.debug.offset_of_piece(each)) name_piece(placed, *offset);
    }
    statics.push_back(std::move(placed));
  }
  return statics;
}

bool is_left_out(const PlacedStatic& variable, const InspectionRequest& request) {
  return std::ranges::any_of(request.opaque, [&](const std::string& each) {
    return is_meant_by(variable.name, each) || is_meant_by(variable.whole, each);
  });
}

}  // namespace swapgate::harness
