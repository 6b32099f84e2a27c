// Zig's types as the neutral graph, alike from both of its back ends.
#pragma once

#include "debug_info/dwarf/graph.hpp"
#include "debug_info/dwarf/zig/declarations.hpp"
#include "debug_info/name_table.hpp"

namespace swapgate::harness::dwarf::zig {

// An optional pointer is that pointer, and another optional has the slots "data" and "some". A tagged union has its tag
// and its variants. What a hash map or a MultiArrayList keeps in plain bytes are its template arguments. From Zig's own
// back end, the alias of a pointer, a slice or an error is the type as it was written, which tells if it may be null.
class ZigGraph final : public Graph {
 public:
  explicit ZigGraph(const std::vector<Die>& units) : declarations_(units) {}

  [[nodiscard]] Entry entry_for(const Die& die) const;
  void add_type_names(NameTable& names) const;

  [[nodiscard]] std::string_view name_of(const Entry& entry) const override;
  [[nodiscard]] reports::SourceLine declared_at(const Entry& entry) const override;
  [[nodiscard]] std::optional<std::uint64_t> line_of(const Entry& entry) const override;
  [[nodiscard]] bool is_zig() const override { return true; }
  [[nodiscard]] TypeView type_of(const Entry& entry) const override { return adopt(Graph::type_of(entry)); }
  [[nodiscard]] bool has_types(const Entry& /*entry*/) const override { return true; }

  [[nodiscard]] Shape shape_of(const TypeView& type) const override;
  [[nodiscard]] bool is_only_declared(const TypeView& type) const override;
  [[nodiscard]] std::optional<std::uint64_t> size_of(const TypeView& type) const override;
  [[nodiscard]] TypeView inner_of(const TypeView& type) const override { return adopt(Graph::inner_of(type)); }
  [[nodiscard]] std::vector<Slot> slots_of(const TypeView& type) const override;
  [[nodiscard]] Passing passing_of(const TypeView& /*type*/) const override { return Passing::by_value; }
  [[nodiscard]] std::vector<TemplateArgument> template_arguments_of(const TypeView& type) const override;
  [[nodiscard]] std::vector<Parameter> parameters_of(const TypeView& type) const override;

 private:
  // Makes a type of the plain graph one of this.
  [[nodiscard]] TypeView adopt(const TypeView& plain) const;
  [[nodiscard]] TypeView view_named(const std::string& name) const;
  [[nodiscard]] std::vector<Slot> plain_slots_of(const Die& record) const;
  [[nodiscard]] std::vector<Slot> with_variants(const Slot& tag, const std::vector<Slot>& payloads) const;

  Declarations declarations_;
};

}  // namespace swapgate::harness::dwarf::zig
