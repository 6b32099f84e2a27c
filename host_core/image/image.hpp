// What a library's file shows, and whether a host can take it. Runs none of its code.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "support/os/memory.hpp"
#include "swapgate/identity.h"
#include "swapgate/outcome.hpp"

namespace swapgate {

inline constexpr unsigned native_machine = 62;  // EM_X86_64
// As a host's SDK id, it accepts a module of any SDK.
inline constexpr std::string_view any_sdk = "*";

struct DynamicSymbol {
  std::string version;
  std::uint64_t address = 0;
  int type = 0;
  int binding = 0;
  bool is_default = true;            // Its name alone finds it.
  bool is_oldest = false;            // Of its library's versions; a reference with no version finds it too.
  std::vector<std::uint64_t> slots;  // Where the loader writes its address. With none it is never looked up.
};
using SymbolTable = std::multimap<std::string, DynamicSymbol, std::less<>>;

struct VersionNeed {
  std::string library;
  std::string version;
};

struct ImageFacts {
  unsigned machine = 0;
  bool is_library = false;
  bool forbids_dlopen = false;
  bool never_unloads = false;
  bool ignores_default_folders = false;
  std::uint64_t static_tls_bytes = 0;
  std::optional<swg_identity> identity;
  std::optional<std::string> engine_state;  // The name in a SWG_ENGINE_STATE note.
  std::string debug_link;                   // The file with its separate symbols, if it names one.
  std::string soname;
  std::string rpath;
  std::string runpath;
  std::vector<std::string> needed;
  std::vector<VersionNeed> versions_needed;
  std::set<std::string> versions_defined;
  SymbolTable imports;
  SymbolTable exports;
  std::vector<std::uint64_t> constructors;
  std::vector<os::AddressRange> writable;
  os::AddressRange relocated_read_only;  // Within those.

  // "AddressSanitizer", "ThreadSanitizer" or "no sanitizer".
  [[nodiscard]] std::string_view sanitizer() const;
  [[nodiscard]] bool is_sanitized() const { return sanitizer().ends_with("Sanitizer"); }
  [[nodiscard]] bool may_start_threads() const;
  [[nodiscard]] bool may_create_thread_keys() const;
};

// Something that keeps a library from loading or from unloading.
struct Obstacle {
  std::string rule;
  std::string cause;
  std::string cure;
  std::string symbol;  // The one at fault, if any.

  [[nodiscard]] Error as_error(Failure code) const { return {.message = cause + "; " + cure, .code = code}; }
};

// Fails unless the bytes are a whole, dynamically linked, 64-bit ELF file.
tl::expected<ImageFacts, Obstacle> examine_image(std::string_view bytes);
Result<ImageFacts> read_image(std::string_view bytes);

// Whether it is a library that dlopen takes on this machine.
std::optional<Obstacle> kind_obstacle(const ImageFacts& module, unsigned machine);
std::optional<Obstacle> sanitizer_obstacle(const ImageFacts& module, const ImageFacts& host);
std::vector<Obstacle> unload_obstacles(const ImageFacts& module);
// Why this host must not load this module, with the cure.
Result<> check_module(const ImageFacts& module, const ImageFacts& host);

}  // namespace swapgate
