#include "subjects/engine/generations.hpp"

#include <random>

#include "subjects/engine/agent/board.h"
#include "system/rows.hpp"
#include "system/text.hpp"
#include "targets/linux/elf_editor.hpp"

namespace swapgate::harness {
namespace {

using namespace std::string_view_literals;

constexpr unsigned serial_bits = 20;

// Machine code that commits a fault.
struct FaultCode {
  std::string_view name;
  std::string_view code;
  bool fits_any_function = false;
};

constexpr auto fault_codes = std::to_array<FaultCode>({
    {.name = "segfault", .code = "\xf4", .fits_any_function = true},                 // hlt
    {.name = "illegal-instruction", .code = "\x0f\x0b", .fits_any_function = true},  // ud2
    {.name = "endless-loop", .code = "\xeb\xfe"},                                    // A jump to itself.
    {.name = "exit", .code = "\x31\xff\xb8\xe7\x00\x00\x00\x0f\x05"sv},              // exit_group(0)
});

// A change to the file that gives it a trait.
struct TraitEdit {
  std::string_view name;
  bool (*apply)(ElfEditor& file);
};

bool make_foreign(ElfEditor& file) {
  file.set_machine(EM_AARCH64);
  return true;
}

constexpr std::string_view not_a_library = "not-a-library";

constexpr auto trait_edits = std::to_array<TraitEdit>({
    {.name = "hidden-entry", .apply = [](ElfEditor& file) { return file.hide_exports(); }},
    {.name = "unresolved-import", .apply = [](ElfEditor& file) { return file.add_unresolved_import(); }},
    {.name = "missing-library", .apply = [](ElfEditor& file) { return file.add_missing_library(); }},
    {.name = "executable", .apply = [](ElfEditor& file) { return file.add_loader_flags(DF_1_PIE); }},
    {.name = "nodelete", .apply = [](ElfEditor& file) { return file.add_loader_flags(DF_1_NODELETE); }},
    {.name = "wrong-architecture", .apply = make_foreign},
});

// It has a stamp in the same place, so that a copy of it is known too.
std::string text_file_with(GenerationStamp stamp) {
  std::string text = "This is not a library.  ";
  text.append(reinterpret_cast<const char*>(&stamp), sizeof stamp);
  return text + "\nSwapgate has delivered it in place of one, and the engine should refuse it.\n";
}

std::string read_library(const std::string& shown, const Path& file) {
  std::string bytes = read_bytes(file);
  if (stamp_in(bytes) != 0) throw ToolError("{} is a generation that Swapgate has made; build it again", shown);
  try {
    return ElfEditor(std::move(bytes)).take_bytes();
  } catch (const ToolError& flaw) {
    throw ToolError("{} cannot be the module: {}", shown, flaw.what());
  }
}

}  // namespace

GenerationStamp first_stamp_of_a_run() {
  const std::uint64_t mark = std::random_device()() % (1U << (STAMP_SIGN_SHIFT - serial_bits));
  return (STAMP_SIGN << STAMP_SIGN_SHIFT) | (mark << serial_bits);
}

bool are_of_one_run(GenerationStamp one, GenerationStamp other) { return one >> serial_bits == other >> serial_bits; }

GenerationStamp stamp_in(std::string_view bytes) {
  const GenerationStamp stamp = entry_point_in(bytes);
  return stamp >> STAMP_SIGN_SHIFT == STAMP_SIGN ? stamp : 0;
}

std::vector<Alteration> Alteration::all_known() {
  std::vector<Alteration> known{{.trait = std::string(not_a_library)}};
  for (const TraitEdit& edit : trait_edits) known.push_back({.trait = std::string(edit.name)});
  for (const FaultCode& fault : fault_codes) {
    known.push_back({.fault = std::string(fault.name), .place = "constructor"});
    if (fault.fits_any_function) known.push_back({.fault = std::string(fault.name), .place = "entry"});
  }
  return known;
}

bool Alteration::is_known() const {
  return (trait.empty() && fault.empty()) || std::ranges::any_of(all_known(), [&](const Alteration& known) {
           return known.trait == trait && known.fault == fault && known.place == place;
         });
}

UserLibrary::UserLibrary(const EngineOptions& options, const Path& readable)
    : bytes_(read_library(options.module, readable)) {
  if (!options.next.empty()) next_ = read_library(options.next, options.next);
  const std::string origin = fs::absolute(options.module).parent_path();
  for (const std::string& folder : split(ElfEditor(bytes_).search_path(), ":")) {
    const std::string expanded = replace_all(replace_all(folder, "${ORIGIN}", origin), "$ORIGIN", origin);
    if (expanded != folder) neighbours_ += (neighbours_.empty() ? "" : ":") + expanded;
  }
}

std::optional<std::string> UserLibrary::generation(GenerationStamp stamp, const Alteration& alteration) const {
  if (alteration.trait == not_a_library) return text_file_with(stamp);

  ElfEditor file(alteration.is_next_build ? next_ : bytes_);
  file.set_entry_point(stamp);
  bool has_room = alteration.trait.empty() || row_named<TraitEdit>(trait_edits, alteration.trait).apply(file);
  if (!alteration.fault.empty()) {
    const std::string_view code = row_named<FaultCode>(fault_codes, alteration.fault).code;
    const auto plant_at = [&](std::uint64_t entry) { return file.overwrite_code(entry, code); };
    has_room = alteration.place == "constructor" ? file.set_first_constructor(code)
                                                 : !entries_.empty() && std::ranges::all_of(entries_, plant_at);
  }
  return has_room ? std::optional(file.take_bytes()) : std::nullopt;
}

}  // namespace swapgate::harness
