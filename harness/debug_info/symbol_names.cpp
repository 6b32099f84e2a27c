#include "debug_info/symbol_names.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>

#define HAVE_DECL_BASENAME 1  // Or libiberty declares its own.
#include <libiberty/demangle.h>

#include "debug_info/coff/windows_names.hpp"
#include "debug_info/installed_headers.hpp"
#include "debug_info/zig_names.hpp"
#include "system/text.hpp"

namespace swapgate::harness {

bool is_cxx_symbol(std::string_view symbol) { return symbol.starts_with("_Z") || symbol.starts_with('?'); }

bool is_mangled(std::string_view symbol) { return is_cxx_symbol(symbol) || symbol.starts_with("_R"); }

std::string readable_name(std::string_view symbol) {
  if (symbol.starts_with('?')) return coff::undecorated(symbol);
  std::string name(symbol);
  if (!is_mangled(name)) return name;
  const std::unique_ptr<char, decltype(&std::free)> text(::cplus_demangle(name.c_str(), DMGL_AUTO | DMGL_PARAMS),
                                                         std::free);
  return text ? replace_all(text.get(), "[abi:cxx11]", "") : name;
}

std::string variable_name(const DefinedSymbol& variable) {
  std::string_view symbol = variable.name;
  const std::size_t dot = symbol.find_last_not_of("0123456789");
  if (dot != std::string_view::npos && symbol[dot] == '.') symbol = symbol.substr(0, dot);
  // The demangler takes no ending on a variable's symbol.
  if (is_mangled(symbol)) symbol = symbol.substr(0, std::min(symbol.find(".lto_priv"), symbol.find(".llvm")));
  return readable_name(symbol);
}

bool is_runtime_name(std::string_view name) {
  static constexpr auto prefixes = std::to_array<std::string_view>(
      {"std::", "core::", "alloc::", "compiler_builtins::", "memchr::", "_rust_", "__", "_Unwind_", "_Avx2Wmem",
       "DW.ref.", "asan.", "tsan.", "_sub_I_", "swapgate::", "guard variable ", "reference temporary ",
       "(anonymous namespace)::emergency_pool"});
  if (name.starts_with('<')) name.remove_prefix(1);  // Rust's `<Type as Trait>::function`.
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return name.starts_with(prefix); });
}

std::optional<std::uint64_t> zig_integer_bits(std::string_view name) {
  return name.find_first_of("iu") == 0 ? parse_number<std::uint64_t>(name.substr(1)) : std::nullopt;
}

bool is_runtime_source(std::string_view file) {
  // The C libraries that are linked into a WebAssembly module.
  for (const std::string_view part :
       {"/emscripten/system/", "/emscripten/cache/", "wasi-libc", "wasisdk:", "/wasi-sysroot/",
        "/dlmalloc/src/malloc.c", "libc-top-half/", "libc-bottom-half/"}) {
    if (contains(file, part)) return true;
  }
  // The headers of a compiler and of its C++ library, wherever it is installed.
  const bool is_in_compiler = contains(file, "/lib/gcc/") || contains(file, "/lib64/gcc/") ||
                              contains(file, "/lib/clang/") || contains(file, "/lib64/clang/");
  if (contains(file, "/include/c++/") || (is_in_compiler && contains(file, "/include/"))) return true;
  return file.empty() || installed_header_name(file) || file.starts_with("/rustc/") || contains(file, "/rustc-") ||
         contains(file, "/rustlib/") || zig::is_toolchain_source(file) || coff::is_windows_toolchain_source(file);
}

}  // namespace swapgate::harness
