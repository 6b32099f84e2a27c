#pragma once

#include "debug_info/pdb/conversion.hpp"
#include "debug_info/reader.hpp"

namespace swapgate::harness::pdb {

// The graph of types over the tables of a PDB. An entry points to a row of a type, of a part or of a symbol.
class Graph final : public GraphReader {
 public:
  // The language is a reader's, so Zig's types have a second one, which the first is given.
  Graph(const Tables& tables, const Graph* zig) : tables_(tables), zig_(zig) {}

  template <class Row>
  [[nodiscard]] Entry entry_of(const Row& row) const {
    Entry entry{.reader = this, .record = const_cast<Row*>(&row)};
    const TypeRow* type = type_around(entry);
    if (type != nullptr && type->facts.is_zig && zig_ != nullptr) entry.reader = zig_;
    return entry;
  }
  [[nodiscard]] TypeView view_of(TypeId type) const;

  [[nodiscard]] std::string_view name_of(const Entry& entry) const override;
  [[nodiscard]] reports::SourceLine declared_at(const Entry& entry) const override;
  [[nodiscard]] std::optional<std::uint64_t> line_of(const Entry& entry) const override;
  [[nodiscard]] bool is_rust(const Entry& entry) const override;
  [[nodiscard]] bool is_zig() const override { return zig_ == nullptr; }
  [[nodiscard]] TypeView type_of(const Entry& entry) const override;
  [[nodiscard]] bool is_constant(const Entry& entry) const override;
  [[nodiscard]] bool has_types(const Entry& entry) const override { return type_of(entry).entry.record != nullptr; }

  [[nodiscard]] Shape shape_of(const TypeView& type) const override;
  [[nodiscard]] bool is_only_declared(const TypeView& type) const override { return facts_of(type).is_only_declared; }
  [[nodiscard]] std::optional<std::uint64_t> size_of(const TypeView& type) const override;
  // A PDB records none.
  [[nodiscard]] std::uint64_t stated_alignment_of(const TypeView& /*type*/) const override { return 0; }
  [[nodiscard]] TypeView inner_of(const TypeView& type) const override { return view_of(facts_of(type).inner); }
  [[nodiscard]] Encoding encoding_of(const TypeView& type) const override { return facts_of(type).encoding; }
  [[nodiscard]] std::vector<Enumerator> enumerators_of(const TypeView& type) const override;
  [[nodiscard]] bool is_plain_pointer(const TypeView& type) const override { return facts_of(type).is_plain_pointer; }
  [[nodiscard]] TypeView owner_of(const TypeView& type) const override { return view_of(facts_of(type).owner); }
  [[nodiscard]] std::optional<std::uint64_t> count_of(const TypeView& type) const override;
  [[nodiscard]] std::vector<Slot> slots_of(const TypeView& type) const override;
  [[nodiscard]] bool has_vtable(const TypeView& type) const override { return facts_of(type).has_vtable; }
  [[nodiscard]] bool has_destructor(const TypeView& type) const override { return facts_of(type).has_destructor; }
  [[nodiscard]] Passing passing_of(const TypeView& type) const override { return facts_of(type).passing; }
  [[nodiscard]] std::vector<VirtualFunction> virtual_functions_of(const TypeView& type) const override;
  [[nodiscard]] std::vector<TemplateArgument> template_arguments_of(const TypeView& type) const override;
  [[nodiscard]] std::vector<Parameter> parameters_of(const TypeView& type) const override;

 private:
  // The type that an entry is, or is a part of. Null for a symbol.
  [[nodiscard]] const TypeRow* type_around(const Entry& entry) const;
  [[nodiscard]] const TypeRow& row_of(const TypeView& type) const;
  [[nodiscard]] const TypeFacts& facts_of(const TypeView& type) const { return row_of(type).facts; }

  const Tables& tables_;
  const Graph* zig_;
};

}  // namespace swapgate::harness::pdb
