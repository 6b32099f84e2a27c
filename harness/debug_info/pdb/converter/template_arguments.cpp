// A PDB has a template's arguments only in its name. This reads the types back from there, since a container's members
// do not lead to its elements.
#include <algorithm>
#include <charconv>
#include <functional>

#include "debug_info/pdb/converter/program.hpp"
#include "debug_info/pdb/scopes.hpp"

namespace swapgate::harness::pdb {
namespace {

constexpr int argument_depth_limit = 100;

std::string_view trimmed(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  return text;
}

// Compilers are not consistent in their spaces.
std::string without_spaces(std::string_view text) {
  std::string squeezed(text);
  std::erase(squeezed, ' ');
  return squeezed;
}

// Where the bracket opens that the text's last letter closes. 0 if none does.
std::size_t opening_of(std::string_view text, char opening) {
  int depth = 0;
  for (std::size_t index = text.size(); index-- > 0;) {
    if (text[index] == text.back()) ++depth;
    if (text[index] == opening && --depth == 0) return index;
  }
  return 0;
}

// What stands in the brackets at its end.
std::vector<std::string_view> list_at_end(std::string_view text, char opening) {
  const std::size_t start = opening_of(text, opening);
  if (start == 0) return {};
  const std::string_view list = trimmed(text.substr(start + 1, text.size() - start - 2));
  return list.empty() ? std::vector<std::string_view>() : split_outside_brackets(list, ",");
}

std::optional<std::uint64_t> number_in(std::string_view text) {
  if (text == "true" || text == "false") return text == "true" ? 1 : 0;
  const bool is_negative = text.starts_with('-');
  std::uint64_t value = 0;
  const char* start = text.data() + (is_negative ? 1 : 0);
  if (std::from_chars(start, text.data() + text.size(), value).ec != std::errc()) return std::nullopt;
  return is_negative ? 0 - value : value;
}

class ArgumentReader {
 public:
  explicit ArgumentReader(Program& program) : program_(program) {
    for (TypeId id = 0; id < program.types.size(); ++id) {
      const Type& type = program.types[id];
      if (!type.is_tagged() || type.stands_for) continue;
      const auto [known, is_new] = named_.try_emplace(without_spaces(type.name), id);
      // A declaration stands for all definitions of its name.
      if (!is_new && type.is_only_declared) known->second = id;
    }
  }

  Part argument(std::string_view text) {
    text = trimmed(text);
    if (const auto number = number_in(text)) return {{.kind = PartKind::value_argument, .value = *number}};
    // An address, a letter or an object.
    if (text.find_first_of("&'{") == 0) {
      return {{.kind = PartKind::value_argument, .value = std::hash<std::string_view>()(text)}};
    }
    return {{.kind = PartKind::type_argument, .type = type_named(text, 0)}};
  }

 private:
  TypeId type_named(std::string_view text, int depth) {
    text = trimmed(text);
    std::string key = without_spaces(text);
    if (const auto known = named_.find(key); known != named_.end()) return known->second;
    if (const auto built_in = built_in_named(text)) return *built_in;
    if (depth > argument_depth_limit) give_up("a template's argument is over 100 pointers or arrays deep");
    const TypeId type = make_type(text, depth + 1);
    named_.emplace(std::move(key), type);
    return type;
  }

  TypeId make_type(std::string_view text, int depth) {
    for (const std::string_view word : {" const", "*const", " volatile", " noexcept", " __ptr64"}) {
      if (!text.ends_with(word)) continue;
      return qualified(type_named(text.substr(0, text.size() - word.size() + 1), depth), word.ends_with("const"));
    }
    if (text.ends_with('*') || text.ends_with('&')) return make_pointer(text, depth);
    if (text.ends_with(']') && opening_of(text, '[') != 0) return make_array(text, depth);
    if (text.ends_with(')') && opening_of(text, '(') != 0) return make_function(text, depth);
    for (const std::string_view word : {"const ", "volatile ", "enum ", "struct ", "class ", "union "}) {
      if (text.starts_with(word)) return qualified(type_named(text.substr(word.size()), depth), word == "const ");
    }
    if (const auto type = make_rust_type(text, depth)) return *type;
    return program_.add({{.shape = Shape::record, .is_only_declared = true}, std::string(text)});
  }

  TypeId qualified(TypeId type, bool is_constant) {
    if (!is_constant) return type;
    Type constant;
    constant.stands_for = type;
    constant.is_constant = true;
    return program_.add(std::move(constant));
  }

  TypeId pointer_to(TypeId target, bool is_plain) {
    return program_.add({{.size = 8,
                          .inner = target,
                          .shape = Shape::pointer,
                          .is_plain_pointer = is_plain,
                          .points_to_constant = program_.is_constant(target)}});
  }

  TypeId array_of(TypeId element, std::uint64_t count) {
    return program_.add(
        {{.size = count * program_[element].size, .count = count, .inner = element, .shape = Shape::array}});
  }

  TypeId make_pointer(std::string_view text, int depth) {
    return pointer_to(type_named(text.substr(0, text.size() - (text.ends_with("&&") ? 2 : 1)), depth),
                      text.ends_with('*'));
  }

  // The last dimension is the innermost.
  TypeId make_array(std::string_view text, int depth) {
    std::vector<std::uint64_t> counts;
    for (std::size_t start = 0; text.ends_with(']') && (start = opening_of(text, '[')) != 0;) {
      counts.push_back(number_in(text.substr(start + 1)).value_or(0));
      text = trimmed(text.substr(0, start));
    }
    const bool is_pointed_to = remove_pointer_declarator(text);
    TypeId type = type_named(text, depth);
    for (const std::uint64_t count : counts) type = array_of(type, count);
    return is_pointed_to ? pointer_to(type, true) : type;
  }

  // As in "void (int)", "void __cdecl(int)" and "void (__cdecl*)(int)".
  TypeId make_function(std::string_view text, int depth) {
    Type function{{.shape = Shape::function}};
    for (const std::string_view parameter : list_at_end(text, '(')) {
      if (trimmed(parameter) == "...") {
        function.parts.push_back({{.kind = PartKind::ellipsis}});
      } else if (const TypeId type = type_named(parameter, depth); type != no_type) {
        function.parts.push_back({{.kind = PartKind::parameter, .type = type}});
      }
    }
    std::string_view result = trimmed(text.substr(0, opening_of(text, '(')));
    const bool is_pointed_to = remove_pointer_declarator(result);
    if (constexpr std::string_view usual = "__cdecl"; result.ends_with(usual)) result.remove_suffix(usual.size());
    function.inner = type_named(result, depth);
    const TypeId type = program_.add(std::move(function));
    return is_pointed_to ? pointer_to(type, true) : type;
  }

  // The "(*)" at its end, if there is one.
  static bool remove_pointer_declarator(std::string_view& text) {
    if (!text.ends_with(')') || opening_of(text, '(') == 0) return false;
    text = trimmed(text.substr(0, opening_of(text, '(')));
    return true;
  }

  std::optional<TypeId> make_rust_type(std::string_view text, int depth) {
    const std::string_view name = text.substr(0, text.find('<'));
    const auto arguments = text.ends_with('>') ? list_at_end(text, '<') : std::vector<std::string_view>();
    if (text == "str$") return array_of(type_named("u8", depth), 0);
    if (name == "tuple$") return make_rust_tuple(text, arguments, depth);
    if (arguments.empty()) return std::nullopt;
    if (name == "array$")
      return array_of(type_named(arguments.front(), depth), number_in(trimmed(arguments.back())).value_or(0));
    if (name == "slice2$") return array_of(type_named(arguments.front(), depth), 0);
    const bool is_plain = name == "ptr_const$" || name == "ptr_mut$";
    if (!is_plain && name != "ref$" && name != "ref_mut$" && name != "alloc::boxed::Box") return std::nullopt;
    return pointer_to(type_named(arguments.front(), depth), is_plain);
  }

  // One that only stands in names, as a map's entry does, is compared as a container of its parts.
  TypeId make_rust_tuple(std::string_view text, const std::vector<std::string_view>& arguments, int depth) {
    Type tuple{{.shape = Shape::record, .is_rust = true}, "core::" + std::string(text)};
    for (const std::string_view each : arguments) {
      tuple.parts.push_back({{.kind = PartKind::type_argument, .type = type_named(each, depth)}});
    }
    return program_.add(std::move(tuple));
  }

  Program& program_;
  std::unordered_map<std::string, TypeId> named_;
};

}  // namespace

void add_template_arguments(Program& program) {
  ArgumentReader reader(program);
  const std::size_t described = program.types.size();
  for (std::size_t id = 0; id < described; ++id) {
    const Type& type = program.types[id];
    if (type.shape != Shape::record || type.is_only_declared || !type.name.ends_with('>')) continue;
    const std::string name(own_name_of(type));  // The list of types grows.
    for (const std::string_view text : list_at_end(name, '<')) {
      Part argument = reader.argument(text);
      program.types[id].parts.push_back(std::move(argument));
    }
  }
}

}  // namespace swapgate::harness::pdb
