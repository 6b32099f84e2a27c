// What a library's file shows, and whether a host can take it. Runs none of its code.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "swapgate/identity.h"
#include "swapgate/result.hpp"

namespace swapgate {

struct ImageFacts {
  unsigned machine = 0;
  bool is_library = false;
  bool never_unloads = false;
  bool has_static_tls = false;
  std::optional<swg_identity> identity;
  std::optional<std::string> engine_state;  // The name in a SWG_ENGINE_STATE note.
  std::string debug_link;                   // The file with its separate symbols, if it names one.
  std::set<std::string, std::less<>> imports;
  std::set<std::string, std::less<>> exports;
  std::vector<std::string> unique_symbols;

  // "AddressSanitizer", "ThreadSanitizer" or "no sanitizer".
  [[nodiscard]] std::string_view sanitizer() const;
  [[nodiscard]] bool may_start_threads() const;
  [[nodiscard]] bool may_create_thread_keys() const;
};

// Fails unless the bytes are a whole 64-bit ELF file.
Result<ImageFacts> read_image(std::string_view bytes);
// Why this host must not load this module, with the cure.
Result<> check_module(const ImageFacts& module, const ImageFacts& host);

}  // namespace swapgate
