// DWARF's entries as the neutral graph of types.
#pragma once

#include "debug_info/dwarf/die.hpp"
#include "debug_info/reader.hpp"

namespace swapgate::harness::dwarf {

// Reads each answer from the entries when it is asked, and so has no state.
class Graph : public GraphReader {
 public:
  [[nodiscard]] std::string_view name_of(const Entry& entry) const override;
  [[nodiscard]] reports::SourceLine declared_at(const Entry& entry) const override;
  [[nodiscard]] std::optional<std::uint64_t> line_of(const Entry& entry) const override;
  [[nodiscard]] bool is_rust(const Entry& entry) const override;
  [[nodiscard]] TypeView type_of(const Entry& entry) const override;
  [[nodiscard]] bool is_constant(const Entry& entry) const override;
  [[nodiscard]] bool has_types(const Entry& entry) const override;

  [[nodiscard]] Shape shape_of(const TypeView& type) const override;
  [[nodiscard]] bool is_only_declared(const TypeView& type) const override;
  [[nodiscard]] std::optional<std::uint64_t> size_of(const TypeView& type) const override;
  [[nodiscard]] std::uint64_t stated_alignment_of(const TypeView& type) const override;
  [[nodiscard]] TypeView inner_of(const TypeView& type) const override;
  [[nodiscard]] Encoding encoding_of(const TypeView& type) const override;
  [[nodiscard]] std::vector<Enumerator> enumerators_of(const TypeView& type) const override;
  [[nodiscard]] bool is_plain_pointer(const TypeView& type) const override;
  [[nodiscard]] TypeView owner_of(const TypeView& type) const override;
  [[nodiscard]] std::optional<std::uint64_t> count_of(const TypeView& type) const override;
  [[nodiscard]] std::vector<Slot> slots_of(const TypeView& type) const override;
  [[nodiscard]] bool has_vtable(const TypeView& type) const override;
  [[nodiscard]] bool has_destructor(const TypeView& type) const override;
  [[nodiscard]] Passing passing_of(const TypeView& type) const override;
  [[nodiscard]] std::vector<VirtualFunction> virtual_functions_of(const TypeView& type) const override;
  [[nodiscard]] std::vector<TemplateArgument> template_arguments_of(const TypeView& type) const override;
  [[nodiscard]] std::vector<Parameter> parameters_of(const TypeView& type) const override;
};

Entry entry_of(const Die& die);
Die die_of(const Entry& entry);
// The type of a member, variable, parameter or function's result.
TypeView type_held_by(const Die& holder);

}  // namespace swapgate::harness::dwarf
