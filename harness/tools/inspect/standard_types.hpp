// What the layout comparison knows of the C and C++ libraries' own types.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace swapgate::harness {

// How an object is held, which decides whether its size may change.
enum class Holding : std::uint8_t {
  member,   // Its neighbours' offsets tell.
  block,    // In a block of its own, which it must still fit.
  element,  // It may have neighbours of its own type.
};

// How a template of the standard library holds objects of its arguments.
struct StandardTemplate {
  enum class Role : std::uint8_t {
    container,  // Holds objects of its arguments' types, wherever it likes.
    aggregate,  // Is no more than its members.
    policy,     // Holds nothing.
  };

  Role role = Role::container;
  Holding holding = Holding::element;
  std::string_view step = "[]";  // What it adds to a path.
  bool holds_code = false;
  std::uint64_t node_header = 0;  // If each element is in a node of its own, the bytes of links before it.
  bool has_pairs = false;         // A node has a key, and then a value.
};

// The words are parted by spaces.
bool is_among(std::string_view name, std::string_view words);
// `name` is unqualified and has no arguments.
StandardTemplate standard_template(std::string_view name);
bool frees_when_destroyed(std::string_view name);
std::string_view without_arguments(std::string_view name);
std::size_t count_arguments(std::string_view name);
// Whether a template's name has only built-in and standard types in it.
bool names_only_standard_types(std::string_view name);
bool is_c_library_type(std::string_view name);

}  // namespace swapgate::harness
