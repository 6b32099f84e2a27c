// What a C++ ABI derives from a class's bases and methods: its vtable, and how a function is handed an object of it.
// Clang for MinGW writes a PDB too, but follows the Itanium ABI, and leaves out where virtual functions are.
#include <algorithm>

#include "debug_info/pdb/converter/program.hpp"

namespace swapgate::harness::pdb {
namespace {

constexpr int class_depth_limit = 500;
constexpr TypeId table_pointer_type = 0x23;  // An integer of 64 bits.

// What the classes that hold or derive from a class need to know of it.
struct ClassTraits {
  bool copies = false;  // It has code to copy or move it.
  bool destroys = false;
  bool assigns = false;
  bool has_virtual_bases = false;
  std::uint64_t vtable_size = 0;          // Under the Itanium ABI,
  std::set<std::string> vtable_contents;  // with the signatures in it.
};

class ClassCompleter {
 public:
  explicit ClassCompleter(Program& program) : program_(program) {}

  const ClassTraits& complete(TypeId id, int depth) {
    if (depth > class_depth_limit) give_up("classes are nested over 500 deep");
    const auto [known, is_new] = traits_.try_emplace(id);
    Type& type = program_.types[id];
    if (!is_new || type.shape != Shape::record) return known->second;
    ClassTraits traits;
    inherit(type, traits, depth);
    add_own_functions(type, traits);
    type.has_destructor = traits.destroys;
    type.passing = passing_of(type, traits);
    if (type.has_gnu_abi()) number_virtual_functions(type, traits);
    place_virtual_bases(type);
    // An override changes nothing in the vtable's order, and the base that declares it is compared anyway.
    std::erase_if(type.parts, [](const Part& part) {
      const bool is_new_entry = part.has_stated_index && !part.name.starts_with("__vecDelDtor");
      return part.kind == PartKind::method || (part.kind == PartKind::virtual_function && !is_new_entry);
    });
    return traits_[id] = std::move(traits);
  }

 private:
  [[nodiscard]] TypeId element_of(TypeId id) const {
    for (int depth = 0; depth < class_depth_limit && program_[id].shape == Shape::array; ++depth)
      id = program_[id].inner;
    return program_.plain(id);
  }

  void inherit(Type& type, ClassTraits& traits, int depth) {
    bool has_primary_base = false;
    for (const Part& part : type.parts) {
      const bool is_base = part.kind == PartKind::base || part.kind == PartKind::virtual_base;
      const TypeId held = element_of(part.type);
      if ((!is_base && part.kind != PartKind::member) || program_[held].shape != Shape::record) continue;
      const ClassTraits& other = complete(held, depth + 1);
      traits.copies |= other.copies;
      traits.destroys |= other.destroys;
      traits.assigns |= other.assigns;
      if (!is_base) continue;
      traits.has_virtual_bases |= part.kind == PartKind::virtual_base || other.has_virtual_bases;
      type.has_vtable |= program_[held].has_vtable;
      if (has_primary_base || part.kind != PartKind::base || !program_[held].has_vtable) continue;
      has_primary_base = true;
      traits.vtable_size = other.vtable_size;
      traits.vtable_contents = other.vtable_contents;
    }
    type.has_vtable |= traits.has_virtual_bases && type.has_gnu_abi();
  }

  [[nodiscard]] static bool is_constructor(const Type& type, const Part& method) {
    const std::string_view name = own_name_of(type);
    return method.name.substr(0, method.name.find('<')) == name.substr(0, name.find('<'));
  }

  [[nodiscard]] bool takes_its_own_class(const Type& type, const Part& method) const {
    const std::vector<Part>& parameters = program_[method.type].parts;
    if (parameters.size() != 2) return false;
    const Type& reference = program_[parameters.back().type];
    return reference.shape == Shape::pointer && !reference.is_plain_pointer &&
           program_[reference.inner].name == type.name;
  }

  // A PDB does not mark a function as defaulted. But it marks a class that has only trivial ones.
  void add_own_functions(Type& type, ClassTraits& traits) const {
    traits.copies |= type.has_vtable || traits.has_virtual_bases;
    for (Part& part : type.parts) {
      if (part.kind == PartKind::virtual_function) part.signature = signature_of(part);
      const bool is_function = part.kind == PartKind::method || part.kind == PartKind::virtual_function;
      if (!is_function || part.is_generated) continue;
      traits.assigns |= part.name == "operator=" && takes_its_own_class(type, part);
      if (!type.has_special_functions) continue;
      traits.destroys |= part.name.starts_with('~');
      traits.copies |= is_constructor(type, part) && takes_its_own_class(type, part);
    }
  }

  // Microsoft's ABI returns in a register only what is as plain as a C struct.
  [[nodiscard]] static Passing passing_of(const Type& type, const ClassTraits& traits) {
    if (traits.copies || (traits.destroys && type.has_gnu_abi())) return Passing::by_reference;
    if (type.has_gnu_abi()) return Passing::by_value;
    const bool is_more_than_data = std::ranges::any_of(type.parts, [&](const Part& part) {
      const bool constructs = part.kind == PartKind::method && !part.is_generated && type.has_special_functions;
      return part.kind == PartKind::base || !part.is_public || (constructs && is_constructor(type, part));
    });
    return is_more_than_data || traits.destroys || traits.assigns ? Passing::returned_by_reference : Passing::by_value;
  }

  [[nodiscard]] std::string qualifiers_of(TypeId id) const {
    return std::string(program_.is_constant(id) ? " const" : "") +
           (program_.is_qualified(id, &Type::is_volatile) ? " volatile" : "");
  }

  // It differs for any two types that can tell overloads apart. A parameter's own qualifiers cannot.
  [[nodiscard]] std::string spelling_of(TypeId id, int depth) const {
    if (depth > class_depth_limit) give_up("a parameter's type is over 500 pointers or functions deep");
    const Type& type = program_[id];
    const auto inner = [&] { return spelling_of(type.inner, depth + 1) + qualifiers_of(type.inner); };
    switch (type.shape) {
      case Shape::pointer:
        if (type.is_plain_pointer) return inner() + "*";
        return inner() + (type.is_rvalue_reference ? "&&" : "&");
      case Shape::member_pointer: return inner() + " " + program_[type.owner].name + "::*";
      case Shape::array: return inner() + "[" + std::to_string(type.count) + "]";
      case Shape::function: return inner() + parameter_list_of(type, depth + 1);
      default: return type.name;
    }
  }

  // With the qualifiers of `this`, as in "(int, Actor const&) const&&".
  [[nodiscard]] std::string parameter_list_of(const Type& function, int depth) const {
    std::string list;
    std::string qualifiers;
    for (const Part& parameter : function.parts) {
      if (parameter.kind == PartKind::implicit_parameter) {
        const Type& self = program_[parameter.type];
        qualifiers = qualifiers_of(self.inner).append(self.reference_qualifier);
        continue;
      }
      if (!list.empty()) list += ", ";
      list += parameter.kind == PartKind::ellipsis ? "..." : spelling_of(parameter.type, depth);
    }
    return "(" + list + ")" + qualifiers;
  }

  [[nodiscard]] std::string signature_of(const Part& method) const {
    if (method.name.starts_with('~')) return std::string(VirtualFunction::destructor);
    return method.name + parameter_list_of(program_[method.type], 0);
  }

  // New functions follow those of the primary base, in the order of the source. The PDB has that order, except that it
  // lists all overloads of a name where the first one is. So a later overload may really come after other functions.
  static void number_virtual_functions(Type& type, ClassTraits& traits) {
    std::set<std::string_view> names;
    std::string_view moved_name;
    bool is_certain = true;
    for (Part& part : type.parts) {
      if (part.kind != PartKind::method && part.kind != PartKind::virtual_function) continue;
      const bool is_later_overload = !names.insert(part.name).second;
      if (part.kind != PartKind::virtual_function || !traits.vtable_contents.insert(part.signature).second) continue;
      is_certain &= moved_name.empty() || moved_name == part.name;
      if (is_later_overload) moved_name = part.name;
      part.has_stated_index = true;
      part.value = traits.vtable_size;
      traits.vtable_size += part.signature == VirtualFunction::destructor ? 2 : 1;
    }
    for (Part& part : type.parts) part.is_index_certain = is_certain;
  }

  // Under Microsoft's ABI a pointer leads to a table of their offsets. A class may share that of a base.
  void place_virtual_bases(Type& type) {
    std::erase_if(type.parts, [](const Part& part) { return part.is_indirect; });
    const auto first = std::ranges::find(type.parts, PartKind::virtual_base, &Part::kind);
    if (first == type.parts.end()) return;
    const Part pointer{{.type = table_pointer_type, .value = first->value}, std::string(virtual_bases_slot_name)};
    std::uint64_t rank = 0;
    bool shares_pointer = false;
    for (Part& part : type.parts) {
      if (part.kind == PartKind::virtual_base) part.value = rank++;
      shares_pointer |= part.kind == PartKind::base && traits_[program_.plain(part.type)].has_virtual_bases;
    }
    if (!shares_pointer && !type.has_gnu_abi()) type.parts.push_back(pointer);
  }

  Program& program_;
  std::unordered_map<TypeId, ClassTraits> traits_;
};

}  // namespace

void complete_classes(Program& program) {
  ClassCompleter completer(program);
  for (TypeId id = 0; id < program.types.size(); ++id) {
    if (program.types[id].shape == Shape::record && !program.types[id].stands_for) completer.complete(id, 0);
  }
}

}  // namespace swapgate::harness::pdb
