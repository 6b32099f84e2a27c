// The debug info of an ELF file, through libdw.
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>

#include <memory>

#include "store/debug_types.hpp"
#include "store/private_symbols.hpp"

namespace swapgate {
namespace {

class LibdwEntries final : public DebugEntries {
 public:
  explicit LibdwEntries(Dwarf* debug) : debug_(debug) {}

  std::vector<DebugEntry> units() override {
    std::vector<DebugEntry> all;
    Dwarf_Die unit;
    Dwarf_Die split;
    std::uint8_t type = 0;
    for (Dwarf_CU* next = nullptr; ::dwarf_get_units(debug_, next, &next, nullptr, &type, &unit, &split) == 0;)
      all.push_back(entry_of(type == DW_UT_skeleton && split.addr != nullptr ? split : unit));
    return all;
  }

  std::vector<DebugEntry> children(DebugEntry entry) override {
    std::vector<DebugEntry> all;
    Dwarf_Die die = die_of(entry);
    for (int status = ::dwarf_child(&die, &die); status == 0; status = ::dwarf_siblingof(&die, &die))
      all.push_back(entry_of(die));
    return all;
  }

  Tag tag(DebugEntry entry) override {
    Dwarf_Die die = die_of(entry);
    return static_cast<Tag>(::dwarf_tag(&die));
  }

  bool has(DebugEntry entry, Attribute attribute) override {
    Dwarf_Die die = die_of(entry);
    return ::dwarf_hasattr(&die, static_cast<unsigned>(attribute)) != 0;
  }

  std::optional<std::uint64_t> address(DebugEntry entry) override {
    Dwarf_Die variable = die_of(entry);
    Dwarf_Attribute location;
    Dwarf_Op* steps = nullptr;
    std::size_t count = 0;
    if (::dwarf_attr(&variable, DW_AT_location, &location) == nullptr ||
        ::dwarf_getlocation(&location, &steps, &count) != 0 || count != 1)
      return std::nullopt;
    if (steps->atom == DW_OP_addr) return steps->number;
    Dwarf_Attribute indexed;
    Dwarf_Addr value = 0;
    if (::dwarf_getlocation_attr(&location, steps, &indexed) != 0 || ::dwarf_formaddr(&indexed, &value) != 0)
      return std::nullopt;
    return value;
  }

  std::string_view name(DebugEntry entry) override {
    Dwarf_Die die = die_of(entry);
    const char* text = ::dwarf_diename(&die);
    return text != nullptr ? text : "";
  }

  std::optional<std::uint64_t> number(DebugEntry entry, Attribute attribute) override {
    Dwarf_Die die = die_of(entry);
    Dwarf_Attribute found;
    Dwarf_Word value = 0;
    if (::dwarf_formudata(::dwarf_attr_integrate(&die, static_cast<unsigned>(attribute), &found), &value) != 0)
      return std::nullopt;
    return value;
  }

  std::optional<DebugEntry> reference(DebugEntry entry, Attribute attribute) override {
    Dwarf_Die die = die_of(entry);
    Dwarf_Attribute found;
    if (::dwarf_formref_die(::dwarf_attr_integrate(&die, static_cast<unsigned>(attribute), &found), &die) == nullptr)
      return std::nullopt;
    return entry_of(die);
  }

 private:
  static DebugEntry entry_of(const Dwarf_Die& die) { return {die.addr, die.cu, die.abbrev}; }
  static Dwarf_Die die_of(DebugEntry entry) {
    return {.addr = entry.place,
            .cu = static_cast<Dwarf_CU*>(entry.unit),
            .abbrev = static_cast<Dwarf_Abbrev*>(entry.form)};
  }

  Dwarf* debug_;
};

}  // namespace

std::string read_debug_types(const os::Path& file) {
  const int descriptor = ::open(file.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return {};
  const os::OwnedHandle owner(static_cast<os::Handle>(descriptor));
  const std::unique_ptr<Dwarf, decltype(&::dwarf_end)> debug(::dwarf_begin(descriptor, DWARF_C_READ), ::dwarf_end);
  if (!debug) return {};
  LibdwEntries entries(debug.get());
  return encode_anchored_types(entries);
}

// An ELF file names no path, and a debugger keeps nobody from replacing a file.
Result<> make_symbols_private(const os::Path& /*original*/, const os::Path& /*copy*/, std::string& /*digest*/,
                              std::string_view /*unique_name*/) {
  return {};
}

}  // namespace swapgate
