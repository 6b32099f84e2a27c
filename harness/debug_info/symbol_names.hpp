// Symbols as people read them, and which of them the user did not write.
#pragma once

#include <string>
#include <string_view>

#include "image/image.hpp"

namespace swapgate::harness {

// A function or a variable that a library defines, whether or not it exports it.
struct DefinedSymbol {
  std::string_view name;
  std::uint64_t address = 0;  // For a thread's variable, its offset.
  std::uint64_t size = 0;
  SymbolKind kind = SymbolKind::untyped;
  bool is_global = false;  // It is neither static nor hidden.
};

// Of either ABI. Older Rust writes the same.
bool is_cxx_symbol(std::string_view symbol);
// Whether it has its scopes in it, as the symbols of C++ and Rust do.
bool is_mangled(std::string_view symbol);
// For C++ and Rust.
std::string readable_name(std::string_view symbol);
// Without the number that a compiler gives a local static or a piece of one, as in "seed.0".
std::string variable_name(const DefinedSymbol& variable);
// Whether a symbol's readable name, or a source file, belongs to a compiler's or a language's own runtime.
bool is_runtime_name(std::string_view name);
bool is_runtime_source(std::string_view file);
// The width of a Zig type such as "u3" or "i32". Nothing for another name.
std::optional<std::uint64_t> zig_integer_bits(std::string_view name);

}  // namespace swapgate::harness
