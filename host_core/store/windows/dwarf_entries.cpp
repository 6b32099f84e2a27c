#include <algorithm>
#include <deque>
#include <map>

#include "byte_reader.hpp"
#include "readers.hpp"

namespace swapgate {
namespace {

// How a value is written, and what it means.
struct FormLayout {
  enum class Meaning : std::uint8_t {
    unknown,
    number,
    block,  // Its size, and then its bytes.
    text,
    text_offset,
    line_text_offset,
    text_index,
    unit_reference,
    section_reference,
    ignored,
  };
  // Otherwise it is a count of bytes.
  enum Width : std::uint8_t { packed = 100, packed_signed, of_an_offset, of_an_address };

  Meaning meaning = Meaning::unknown;
  std::uint8_t width = 0;
};

constexpr std::uint64_t indirect_form = 0x16;
constexpr std::uint64_t implicit_form = 0x21;

// By their numbers in section 7.5.6 of the standard.
FormLayout layout_of_form(std::uint64_t form) {
  using enum FormLayout::Meaning;
  using enum FormLayout::Width;
  static constexpr auto layouts = std::to_array<FormLayout>({
      {unknown, 0},                       // 0x00
      {ignored, of_an_address},           // addr
      {unknown, 0},                       //
      {block, 2},                         // block2
      {block, 4},                         // block4
      {number, 2},                        // data2
      {number, 4},                        // data4
      {number, 8},                        // data8
      {text, 0},                          // 0x08 string
      {block, packed},                    // block
      {block, 1},                         // block1
      {number, 1},                        // data1
      {ignored, 1},                       // flag
      {number, packed_signed},            // sdata
      {text_offset, of_an_offset},        // strp
      {number, packed},                   // udata
      {section_reference, of_an_offset},  // 0x10 ref_addr
      {unit_reference, 1},                // ref1
      {unit_reference, 2},                // ref2
      {unit_reference, 4},                // ref4
      {unit_reference, 8},                // ref8
      {unit_reference, packed},           // ref_udata
      {unknown, 0},                       // indirect
      {number, of_an_offset},             // sec_offset
      {block, packed},                    // 0x18 exprloc
      {ignored, 0},                       // flag_present
      {text_index, packed},               // strx
      {ignored, packed},                  // addrx
      {ignored, 4},                       // ref_sup4
      {ignored, of_an_offset},            // strp_sup
      {ignored, 16},                      // data16
      {line_text_offset, of_an_offset},   // line_strp
      {ignored, 8},                       // 0x20 ref_sig8
      {number, 0},                        // implicit_const
      {ignored, packed},                  // loclistx
      {ignored, packed},                  // rnglistx
      {ignored, 8},                       // ref_sup8
      {text_index, 1},                    // strx1
      {text_index, 2},                    // strx2
      {text_index, 3},                    // strx3
      {text_index, 4},                    // 0x28 strx4
      {ignored, 1},                       // addrx1
      {ignored, 2},                       // addrx2
      {ignored, 3},                       // addrx3
      {ignored, 4},                       // addrx4
  });
  return form < layouts.size() ? layouts[form] : FormLayout{};
}

// The tag and the attributes that many entries share.
struct Abbreviation {
  struct Field {
    Attribute attribute;
    std::uint64_t form;
    std::uint64_t implicit_value;
  };

  Tag tag{};
  bool has_children = false;
  std::vector<Field> fields;
};
using Abbreviations = std::map<std::uint64_t, Abbreviation>;

Abbreviations read_abbreviations(ByteReader reader) {
  Abbreviations all;
  while (const std::uint64_t code = reader.packed_number()) {
    Abbreviation& each = all[code];
    each.tag = static_cast<Tag>(reader.packed_number());
    each.has_children = reader.number(1) != 0;
    for (;;) {
      const auto attribute = static_cast<Attribute>(reader.packed_number());
      const std::uint64_t form = reader.packed_number();
      if (form == 0) break;
      each.fields.push_back({attribute, form, form == implicit_form ? reader.packed_number(true) : 0});
    }
  }
  return all;
}

struct DwarfUnit {
  std::string_view bytes;  // From its header on.
  std::uint64_t first_entry = 0;
  std::uint8_t offset_size = 4;
  std::uint8_t address_size = 8;
  Abbreviations* abbreviations = nullptr;
};

struct FormValue {
  FormLayout::Meaning meaning{};
  std::uint64_t number = 0;
  std::string_view bytes;
};

FormValue read_value(ByteReader& reader, const DwarfUnit& unit, const Abbreviation::Field& field) {
  const FormLayout layout = layout_of_form(field.form == indirect_form ? reader.packed_number() : field.form);
  FormValue value{.meaning = layout.meaning};
  switch (layout.width) {
    case 0: value.number = field.implicit_value; break;
    case FormLayout::packed: value.number = reader.packed_number(); break;
    case FormLayout::packed_signed: value.number = reader.packed_number(true); break;
    case FormLayout::of_an_offset: value.number = reader.number(unit.offset_size); break;
    case FormLayout::of_an_address: value.number = reader.number(unit.address_size); break;
    default: value.number = reader.number(layout.width);
  }
  if (layout.meaning == FormLayout::Meaning::block) value.bytes = reader.take(value.number);
  if (layout.meaning == FormLayout::Meaning::text) value.bytes = reader.text();
  if (layout.meaning == FormLayout::Meaning::unknown) reader.fail();
  return value;
}

// An entry's place is its first attribute, and its form is its abbreviation.
class DwarfEntries final : public DebugEntries {
 public:
  explicit DwarfEntries(const pe::File& image) : image_(image), info_(section(".debug_info")) {
    for (ByteReader reader(info_); !reader.rest().empty();) add_unit(reader);
  }

  [[nodiscard]] bool has_lost_entries() const override { return has_lost_entries_; }

  std::vector<DebugEntry> units() override {
    std::vector<DebugEntry> all;
    for (DwarfUnit& unit : units_) {
      if (const auto top = entry_at(unit, unit.first_entry)) all.push_back(*top);
    }
    return all;
  }

  std::vector<DebugEntry> children(DebugEntry entry) override {
    std::vector<DebugEntry> all;
    ByteReader reader = reader_at(entry);
    for (std::uint64_t depth = pass_entry(reader, entry, false) ? 1 : 0; depth > 0 && !reader.has_failed();) {
      const auto next = read_entry(reader, unit_of(entry));
      if (next && depth == 1) all.push_back(*next);
      if (next && pass_entry(reader, *next, true)) ++depth;
      if (!next) --depth;
    }
    has_lost_entries_ |= reader.has_failed() && tag(entry) != Tag::unit;
    return all;
  }

  Tag tag(DebugEntry entry) override { return abbreviation_of(entry).tag; }
  bool has(DebugEntry entry, Attribute attribute) override { return own_value(entry, attribute).has_value(); }

  std::optional<std::uint64_t> address(DebugEntry entry) override {
    constexpr std::uint64_t plain_address = 0x03;
    constexpr std::uint64_t indexed_address = 0xa1;
    ByteReader steps(own_value(entry, Attribute::location).value_or(FormValue()).bytes);
    const std::uint8_t size = unit_of(entry).address_size;
    const std::uint64_t step = steps.number(1);
    if (step != plain_address && step != indexed_address) return std::nullopt;
    const std::uint64_t value =
        step == plain_address ? steps.number(size)
                              : listed(entry, ".debug_addr", Attribute::addresses_base, steps.packed_number(), size);
    if (steps.has_failed() || !steps.rest().empty() || value < image_.base()) return std::nullopt;
    return value - image_.base();
  }

  std::string_view name(DebugEntry entry) override {
    using enum FormLayout::Meaning;
    FormValue value = inherited_value(entry, Attribute::name).value_or(FormValue());
    if (value.meaning == text) return value.bytes;
    if (value.meaning == line_text_offset) return ByteReader(section(".debug_line_str"), value.number).text();
    if (value.meaning == text_index) {
      const std::uint8_t size = unit_of(entry).offset_size;
      value = {text_offset, listed(entry, ".debug_str_offsets", Attribute::string_offsets_base, value.number, size)};
    }
    return value.meaning == text_offset ? ByteReader(texts_, value.number).text() : "";
  }

  std::optional<std::uint64_t> number(DebugEntry entry, Attribute attribute) override {
    constexpr std::uint64_t add_constant = 0x23;  // How version 2 gives a member's offset.
    const auto value = inherited_value(entry, attribute);
    if (value && value->meaning == FormLayout::Meaning::number) return value->number;
    ByteReader steps(value.value_or(FormValue()).bytes);
    if (attribute == Attribute::member_offset && steps.number(1) == add_constant) return steps.packed_number();
    return std::nullopt;
  }

  std::optional<DebugEntry> reference(DebugEntry entry, Attribute attribute) override {
    const auto value = inherited_value(entry, attribute);
    return follow(entry, value);
  }

 private:
  static DwarfUnit& unit_of(DebugEntry entry) { return *static_cast<DwarfUnit*>(entry.unit); }
  static const Abbreviation& abbreviation_of(DebugEntry entry) { return *static_cast<Abbreviation*>(entry.form); }
  static ByteReader reader_at(DebugEntry entry) {
    const std::string_view bytes = unit_of(entry).bytes;
    return ByteReader(bytes, static_cast<std::uint64_t>(static_cast<const char*>(entry.place) - bytes.data()));
  }

  [[nodiscard]] std::string_view section(std::string_view wanted) const {
    const auto found = std::ranges::find(image_.sections(), wanted, &pe::File::NamedSection::name);
    return found != image_.sections().end() ? found->bytes : "";
  }

  void add_unit(ByteReader& reader) {
    constexpr std::uint64_t full_unit = 1;
    DwarfUnit unit{.bytes = reader.rest()};
    std::uint64_t size = reader.number(4);
    if (size == UINT32_MAX) size = reader.number(unit.offset_size = 8);
    ByteReader header(reader.take(size));
    unit.bytes.remove_suffix(reader.rest().size());
    const std::uint64_t version = header.number(2);
    if (version < 2 || version > 5 || (version == 5 && header.number(1) != full_unit)) return;
    if (version == 5) unit.address_size = static_cast<std::uint8_t>(header.number(1));
    const std::uint64_t table = header.number(unit.offset_size);
    if (version < 5) unit.address_size = static_cast<std::uint8_t>(header.number(1));
    unit.first_entry = unit.bytes.size() - header.rest().size();
    const auto [known, is_new] = abbreviations_.try_emplace(table);
    if (is_new) known->second = read_abbreviations(ByteReader(section(".debug_abbrev"), table));
    unit.abbreviations = &known->second;
    units_.push_back(unit);
  }

  // Nothing at the end of a list of children.
  static std::optional<DebugEntry> read_entry(ByteReader& reader, DwarfUnit& unit) {
    const std::uint64_t code = reader.packed_number();
    if (code == 0) return std::nullopt;
    const auto found = unit.abbreviations->find(code);
    if (found != unit.abbreviations->end())
      return DebugEntry{const_cast<char*>(reader.rest().data()), &unit, &found->second};
    reader.fail();
    return std::nullopt;
  }

  static std::optional<DebugEntry> entry_at(DwarfUnit& unit, std::uint64_t offset) {
    ByteReader reader(unit.bytes, offset);
    return read_entry(reader, unit);
  }

  // True if its children come next.
  static bool pass_entry(ByteReader& reader, DebugEntry entry, bool may_skip_children) {
    const DwarfUnit& unit = unit_of(entry);
    std::uint64_t sibling = 0;
    for (const Abbreviation::Field& field : abbreviation_of(entry).fields) {
      const FormValue value = read_value(reader, unit, field);
      if (field.attribute == Attribute::sibling && value.meaning == FormLayout::Meaning::unit_reference)
        sibling = value.number;
    }
    const std::uint64_t here = unit.bytes.size() - reader.rest().size();
    if (!may_skip_children || sibling <= here) return abbreviation_of(entry).has_children;
    reader.take(sibling - here);
    return false;
  }

  static std::optional<FormValue> own_value(DebugEntry entry, Attribute attribute) {
    const auto& fields = abbreviation_of(entry).fields;
    if (std::ranges::count(fields, attribute, &Abbreviation::Field::attribute) == 0) return std::nullopt;
    ByteReader reader = reader_at(entry);
    for (const Abbreviation::Field& field : fields) {
      const FormValue value = read_value(reader, unit_of(entry), field);
      if (field.attribute == attribute && !reader.has_failed()) return value;
    }
    return std::nullopt;
  }

  // It moves `entry` to the one that has the value.
  std::optional<FormValue> inherited_value(DebugEntry& entry, Attribute attribute) {
    constexpr int chain_limit = 16;
    for (int step = 0; step < chain_limit; ++step) {
      if (const auto value = own_value(entry, attribute)) return value;
      auto earlier = follow(entry, own_value(entry, Attribute::abstract_origin));
      if (!earlier) earlier = follow(entry, own_value(entry, Attribute::specification));
      if (!earlier) break;
      entry = *earlier;
    }
    return std::nullopt;
  }

  std::optional<DebugEntry> follow(DebugEntry from, const std::optional<FormValue>& value) {
    if (value && value->meaning == FormLayout::Meaning::unit_reference) return entry_at(unit_of(from), value->number);
    if (!value || value->meaning != FormLayout::Meaning::section_reference) return std::nullopt;
    const auto start_of = [&](const DwarfUnit& unit) {
      return static_cast<std::uint64_t>(unit.bytes.data() - info_.data());
    };
    const auto after = std::ranges::upper_bound(units_, value->number, {}, start_of);
    if (after == units_.begin()) return std::nullopt;
    return entry_at(*std::prev(after), value->number - start_of(*std::prev(after)));
  }

  // From one of the tables that a unit of version 5 has.
  std::uint64_t listed(DebugEntry entry, std::string_view table, Attribute base, std::uint64_t index,
                       std::uint8_t size) {
    const auto top = entry_at(unit_of(entry), unit_of(entry).first_entry);
    const auto start = top ? own_value(*top, base) : std::nullopt;
    return start ? ByteReader(section(table), start->number + (index * size)).number(size) : 0;
  }

  const pe::File& image_;
  std::string_view info_;
  std::string_view texts_ = section(".debug_str");
  std::map<std::uint64_t, Abbreviations> abbreviations_;
  std::deque<DwarfUnit> units_;
  bool has_lost_entries_ = false;
};

}  // namespace

std::unique_ptr<DebugEntries> open_dwarf(const pe::File& image) { return std::make_unique<DwarfEntries>(image); }

}  // namespace swapgate
