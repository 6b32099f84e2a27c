#include "debug_info/zig_names.hpp"

#include <algorithm>
#include <array>

namespace swapgate::harness::zig {

bool is_made_by_the_language(std::string_view name) {
  return name.find_first_of("[?*@") == 0 || name.starts_with("error{") || name.starts_with("anyerror") ||
         name.starts_with("struct {");
}

std::string without_serial_numbers(std::string name) {
  for (const std::string_view mark : {"__struct_", "__union_", "__enum_", "__opaque_", "__anon_"}) {
    for (std::size_t at = name.find(mark); at != std::string::npos; at = name.find(mark, at + 1)) {
      const std::size_t underscore = at + mark.size() - 1;
      name.erase(underscore, name.find_first_not_of("0123456789", underscore + 1) - underscore);
    }
  }
  return name;
}

std::vector<std::string> arguments_in(std::string_view name) {
  std::vector<std::string> arguments(1);
  int depth = 0;
  for (const char letter : name.substr(name.find('(') + 1)) {
    if (letter == '(' || letter == '{') ++depth;
    if (letter == ')' || letter == '}') --depth;
    if (depth < 0) break;
    if (depth == 0 && letter == ',') {
      arguments.emplace_back();
    } else {
      arguments.back() += letter;
    }
  }
  return arguments;
}

bool is_instance_of(std::string_view name, std::string_view generic) {
  if (!name.starts_with(generic) || !name.substr(generic.size()).starts_with('(')) return false;
  std::size_t length = generic.size() + 1;
  for (const std::string& argument : arguments_in(name)) length += argument.size() + 1;
  return length == name.size();
}

bool hides_its_first_argument(std::string_view name) {
  constexpr auto generics =
      std::to_array<std::string_view>({"multi_array_list.MultiArrayList", "heap.memory_pool.MemoryPoolExtra",
                                       "enums.EnumArray", "enums.EnumMap", "enums.EnumSet"});
  return std::ranges::any_of(generics, [&](std::string_view generic) { return is_instance_of(name, generic); });
}

std::string tag_type_of(std::string_view union_name) {
  return "@typeInfo(" + std::string(union_name) + ").@\"union\".tag_type.?";
}

// They are in the folder lib of a download, and in lib/zig of a package.
bool is_toolchain_source(std::string_view file) {
  if (!file.ends_with(".zig")) return false;
  const auto has = [&](const std::string& part) { return file.find(part) != std::string_view::npos; };
  for (const std::string part : {"/std/", "/compiler_rt", "/ubsan_rt.zig", "/c.zig"}) {
    if (has("/lib/zig" + part) || (part != "/c.zig" && has("/lib" + part))) return true;
  }
  return false;
}

}  // namespace swapgate::harness::zig
