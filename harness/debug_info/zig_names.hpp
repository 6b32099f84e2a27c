// How Zig spells its types and where it keeps its own sources, in DWARF and in a PDB alike.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace swapgate::harness::zig {

// As are "[]u8", "?game.Enemy", "error{Full}!u32" and "struct { u8, f32 }".
bool is_made_by_the_language(std::string_view name);
// The compiler numbers what has no name, across the whole module: "State__struct_231", "sort__anon_77".
std::string without_serial_numbers(std::string name);
// The arguments in "f(a,g(b,c))", if the name ends with them.
std::vector<std::string> arguments_in(std::string_view name);
// "f(a)" is an instance of f, and "f(a).Node(b)" is not.
bool is_instance_of(std::string_view name, std::string_view generic);
// Whether it keeps objects of its first argument in plain bytes, or has a place for each of that one's enumerators.
bool hides_its_first_argument(std::string_view name);
// The name of the enum that the compiler makes for a union(enum).
std::string tag_type_of(std::string_view union_name);
bool is_toolchain_source(std::string_view file);

}  // namespace swapgate::harness::zig
