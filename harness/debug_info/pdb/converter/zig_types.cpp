// Zig's types have no scopes, files or arguments in a PDB, only a full name such as "hash_map.HashMap(u32,game.Enemy)".
// This gives them the names and the arguments that they have when they come from DWARF.
#include <algorithm>

#include "debug_info/pdb/converter/program.hpp"
#include "debug_info/pdb/scopes.hpp"
#include "debug_info/zig_names.hpp"

namespace swapgate::harness::pdb {
namespace {

// The files at the top of the standard library, with which the names of its types start.
constexpr std::string_view zig_standard_files =
    " BitStack Build DoublyLinkedList Io Progress Random SemanticVersion SinglyLinkedList Target Thread Uri "
    "array_hash_map array_list ascii atomic base64 bit_set buf_map buf_set builtin c coff compress crypto debug dwarf "
    "dynamic_library elf enums fmt fs hash hash_map heap http json log math mem meta multi_array_list net os pdb posix "
    "priority_dequeue priority_queue process segmented_list sort static_string_map std time treap unicode zon ";
// A variable has only its own name. These serve the standard library's stack traces and its progress bar.
constexpr std::string_view zig_standard_statics =
    " spinlocks debug_info_allocator debug_info_arena_allocator global_progress next_mmap_addr_hint "
    "node_freelist_next_buffer "
    "node_parents_buffer node_storage_buffer panic_stage panicking self_debug_info stderr_file_writer stderr_mutex "
    "tls_thread_id windows_segfault_handle _tls_index _tls_start _tls_end default_draw_buffer ";

bool is_word_in(std::string_view word, std::string_view words) {
  return words.find(" " + std::string(word) + " ") != std::string_view::npos;
}

class ZigTypes {
 public:
  explicit ZigTypes(Program& program) : program_(program) {
    for (const std::string& file : program.files) {
      if (!is_own_zig_source(file)) continue;
      const std::string name = file.substr(file.rfind('/') + 1);
      own_files_.emplace(name.substr(0, name.find('.')), file);
    }
    for (TypeId id = 0; id < program.types.size(); ++id) {
      Type& type = program.types[id];
      if (!type.is_tagged() || type.stands_for || !type.unique_name.empty()) continue;
      type.name = std::string(without_scopes(type.name));
      const std::string root = root_of(type);
      type.is_zig = root != type.name || is_word_in(root, zig_standard_files) || own_files_.contains(root) ||
                    zig::is_made_by_the_language(type.name);
      if (type.is_zig) named_.emplace(type.name, id);
    }
  }

  void adapt() {
    for (const auto& [name, id] : named_) {
      add_missing_tag(id, name);
      add_arguments(id, name);
    }
    for (Type& type : program_.types) {
      if (type.is_zig) rename(type);
    }
  }

 private:
  static std::string root_of(const Type& type) { return type.name.substr(0, type.name.find('.')); }

  // Void if the PDB lacks it.
  TypeId type_named(std::string name) {
    for (std::size_t at = 0; (at = name.find("const ")) != std::string::npos;)
      name.erase(at, name.find(' ', at) - at + 1);
    if (const auto known = named_.find(name); known != named_.end()) return known->second;
    return built_in_named(name).value_or(no_type);
  }

  // For debuggers, the standard library has the compiler describe a map's key and value in one of two types.
  TypeId element_of_map(const std::string& map, const std::string& field, std::string_view spelled) {
    const std::vector<Part>& pair = program_[type_named(map + ".KV")].parts;
    if (const auto one = std::ranges::find(pair, field, &Part::name); one != pair.end()) return one->type;
    const std::vector<Part>& header = program_[type_named(map + ".Header")].parts;
    const auto all = std::ranges::find(header, field + "s", &Part::name);
    return all != header.end() ? program_[all->type].inner : type_named(std::string(spelled));
  }

  // A union(enum) has no members if no variant has a payload.
  void add_missing_tag(TypeId id, const std::string& name) {
    Type& type = program_.types[id];
    if (type.shape != Shape::record || !type.parts.empty()) return;
    const auto tag = named_.find(zig::tag_type_of(name));
    if (tag != named_.end()) type.parts.push_back({{.type = tag->second}, "tag"});
  }

  void add_arguments(TypeId id, const std::string& name) {
    std::vector<TypeId> arguments;
    if (zig::hides_its_first_argument(name)) {
      arguments.push_back(type_named(zig::arguments_in(name).front()));
    } else if (zig::is_instance_of(name, "hash_map.HashMapUnmanaged")) {
      const std::vector<std::string> spelled = zig::arguments_in(name);
      for (std::size_t index = 0; index < std::min<std::size_t>(spelled.size(), 2); ++index) {
        if (spelled[index] != "void")
          arguments.push_back(element_of_map(name, index == 0 ? "key" : "value", spelled[index]));
      }
    }
    for (const TypeId each : arguments)
      program_.types[id].parts.push_back({{.kind = PartKind::type_argument, .type = each}});
  }

  void rename(Type& type) const {
    const std::string root = root_of(type);
    const auto own = own_files_.find(root);
    const bool is_the_librarys = own == own_files_.end() && is_word_in(root, zig_standard_files);
    type.is_standard = is_the_librarys || zig::is_made_by_the_language(type.name);
    type.name = (is_the_librarys ? "std." : "") + zig::without_serial_numbers(type.name);
    if (type.file.empty() && !type.is_standard) type.file = own != own_files_.end() ? own->second : root + ".zig";
  }

  Program& program_;
  std::map<std::string, std::string> own_files_;  // By their stems.
  std::map<std::string, TypeId> named_;
};

}  // namespace

bool is_own_zig_source(std::string_view file) {
  return file.ends_with(".zig") && !zig::is_toolchain_source(file) && !file.ends_with("/builtin.zig");
}

void adapt_zig_types(Program& program) {
  if (std::ranges::none_of(program.files, is_own_zig_source)) return;
  ZigTypes(program).adapt();
  std::erase_if(program.symbols, [](const Symbol& symbol) {
    const bool is_variable = symbol.role == SymbolRole::variable || symbol.role == SymbolRole::thread_variable;
    return is_variable && is_word_in(without_scopes(symbol.name), zig_standard_statics);
  });
}

}  // namespace swapgate::harness::pdb
