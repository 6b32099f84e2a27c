// Puts the types of a PDB into DWARF's terms, each when it is first asked for.
#include <algorithm>
#include <deque>

#include "byte_reader.hpp"
#include "codeview_types.hpp"
#include "pdb_file.hpp"
#include "readers.hpp"

namespace swapgate {
namespace {

using codeview::Field;
using codeview::TypeIndex;

// A PDB's names have all their scopes, and those of unnamed types are in angle brackets.
std::string_view unscoped_name(std::string_view name) {
  std::size_t start = 0;
  int depth = 0;
  for (std::size_t index = 0; index < name.size(); ++index) {
    if (name[index] == '<') ++depth;
    if (name[index] == '>') --depth;
    if (depth == 0 && name.substr(index, 2) == "::") start = index + 2;
  }
  return name.substr(start).starts_with('<') ? "" : name.substr(start);
}

class PdbEntries final : public DebugEntries {
 public:
  PdbEntries(const PdbFile& file, const pe::File& image)
      : types_(file.type_records()), symbols_(file.global_symbol_records()) {
    for (ByteReader records(symbols_); !records.rest().empty();)
      add_if_anchor(ByteReader(records.take(records.number(2))), image);
  }

  std::vector<DebugEntry> units() override { return {{&unit_}}; }
  std::vector<DebugEntry> children(DebugEntry entry) override { return node_of(entry).children; }
  Tag tag(DebugEntry entry) override { return node_of(entry).tag; }
  bool has(DebugEntry entry, Attribute attribute) override { return node_of(entry).numbers.contains(attribute); }
  std::optional<std::uint64_t> address(DebugEntry entry) override { return number(entry, Attribute::location); }
  std::string_view name(DebugEntry entry) override { return node_of(entry).name; }

  std::optional<std::uint64_t> number(DebugEntry entry, Attribute attribute) override {
    const auto& numbers = node_of(entry).numbers;
    const auto found = numbers.find(attribute);
    return found != numbers.end() ? std::optional(found->second) : std::nullopt;
  }

  std::optional<DebugEntry> reference(DebugEntry entry, Attribute attribute) override {
    if (attribute != Attribute::type) return std::nullopt;
    const Node& node = node_of(entry);
    if (node.made_up_type != nullptr) return DebugEntry{node.made_up_type};
    const auto [known, is_new] = type_nodes_.try_emplace(node.type);
    if (is_new) known->second = add_type(node.type);
    return known->second;
  }

 private:
  struct Node {
    Tag tag{};
    std::string_view name;
    TypeIndex type = 0;
    std::map<Attribute, std::uint64_t> numbers;
    std::vector<DebugEntry> children;
    Node* made_up_type = nullptr;
  };

  // Members that share memory, with the bits that they cover.
  struct Overlap {
    std::uint64_t begin = 0;
    std::uint64_t end = 0;
    std::vector<Field> members;
  };

  static Node& node_of(DebugEntry entry) { return *static_cast<Node*>(entry.place); }

  Node& add_child(Node& parent, Node child) {
    parent.children.push_back({&nodes_.emplace_back(std::move(child))});
    return nodes_.back();
  }

  void add_if_anchor(ByteReader record, const pe::File& image) {
    constexpr std::uint64_t local_data = 0x110c;
    constexpr std::uint64_t global_data = 0x110d;
    if (const std::uint64_t kind = record.number(2); kind != local_data && kind != global_data) return;
    const auto type = static_cast<TypeIndex>(record.number(4));
    const std::uint64_t offset = record.number(4);
    const std::uint64_t section = record.number(2);
    const std::string_view variable = unscoped_name(record.text());
    if (!variable.starts_with("swg_debug_anchor") || section == 0 || section > image.sections().size()) return;
    const std::uint64_t place = image.sections()[section - 1].header.address + offset;
    add_child(unit_, {.tag = Tag::variable, .name = variable, .type = type, .numbers = {{Attribute::location, place}}});
  }

  std::optional<DebugEntry> add_type(TypeIndex index) {
    const auto type = types_.find(index);
    const auto fields = type ? types_.fields_of(*type) : std::nullopt;
    if (!type || !fields || (type->is_declaration && type->tag == Tag::enumeration)) return std::nullopt;
    Node& node = nodes_.emplace_back(Node{.tag = type->tag, .name = unscoped_name(type->name), .type = type->inner});
    node.numbers = {{Attribute::byte_size, types_.size_of(index)},
                    {Attribute::encoding, static_cast<std::uint64_t>(type->encoding)}};
    if (type->is_declaration) node.numbers[Attribute::declaration] = 1;
    if (type->tag == Tag::array) {
      const std::uint64_t count = type->size / std::max<std::uint64_t>(types_.size_of(type->inner), 1);
      add_child(node, {.tag = Tag::dimension, .numbers = {{Attribute::count, count}}});
    }
    add_fields(node, *fields);
    return DebugEntry{&node};
  }

  void add_field(Node& owner, const Field& field, std::uint64_t start) {
    Node& node = add_child(owner, {.tag = field.tag, .name = field.name, .type = field.type});
    node.numbers[field.tag == Tag::enumerator ? Attribute::value : Attribute::member_offset] = field.value - start;
    if (field.is_artificial) node.numbers[Attribute::artificial] = 1;
    if (field.bits == 0) return;
    node.numbers[Attribute::bit_size] = field.bits;
    node.numbers[Attribute::data_bit_offset] = field.first_bit;
  }

  // A PDB lists the members of an anonymous union as its owner's. They overlap, and so become a union again.
  void add_fields(Node& owner, const std::vector<Field>& fields) {
    std::vector<Overlap> groups;
    for (const Field& field : fields) {
      if (owner.tag == Tag::structure && takes_room(field)) {
        join(groups, field);
      } else {
        add_field(owner, field, 0);
      }
    }
    for (const Overlap& group : groups) {
      if (group.members.size() == 1) {
        add_field(owner, group.members.front(), 0);
        continue;
      }
      const std::uint64_t start = std::ranges::min(group.members, {}, &Field::value).value;
      const std::uint64_t size = ((group.end + 7) / 8) - start;
      Node& shared = nodes_.emplace_back(Node{.tag = Tag::union_type, .numbers = {{Attribute::byte_size, size}}});
      for (const Field& member : group.members) add_field(shared, member, start);
      add_child(owner, {.tag = Tag::member, .numbers = {{Attribute::member_offset, start}}, .made_up_type = &shared});
    }
  }

  // An empty class may share its address without being in a union.
  [[nodiscard]] bool takes_room(const Field& field) const {
    if (field.tag != Tag::member || field.is_artificial) return false;
    const auto type = types_.find(field.type);
    if (!type || type->tag != Tag::structure || type->size > 1) return true;
    return std::ranges::count(types_.fields_of(*type).value_or(std::vector<Field>()), Tag::member, &Field::tag) > 0;
  }

  void join(std::vector<Overlap>& groups, const Field& field) const {
    const std::uint64_t begin = (8 * field.value) + field.first_bit;
    Overlap joined{begin, begin + (field.bits != 0 ? field.bits : 8 * types_.size_of(field.type)), {field}};
    for (; !groups.empty() && groups.back().end > joined.begin; groups.pop_back()) {
      joined.begin = std::min(joined.begin, groups.back().begin);
      joined.end = std::max(joined.end, groups.back().end);
      joined.members.insert(joined.members.begin(), groups.back().members.begin(), groups.back().members.end());
    }
    groups.push_back(std::move(joined));
  }

  codeview::Types types_;
  std::string symbols_;
  Node unit_{.tag = Tag::unit};
  std::deque<Node> nodes_;
  std::map<TypeIndex, std::optional<DebugEntry>> type_nodes_;
};

}  // namespace

std::unique_ptr<DebugEntries> open_pdb(std::string_view pdb, const pe::File& image, const PdbReference& reference) {
  const PdbFile file(pdb);
  return file.belongs_to(reference) ? std::make_unique<PdbEntries>(file, image) : nullptr;
}

}  // namespace swapgate
