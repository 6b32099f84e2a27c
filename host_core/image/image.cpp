#include "image/image.hpp"

#include <algorithm>

#include "image/thread_calls.hpp"

namespace swapgate {
namespace {

bool imports_call_with(const ImageFacts& image, ThreadEffect effect) {
  return std::ranges::any_of(calls_with(effect), [&](std::string_view prefix) {
    const auto next = image.imports.lower_bound(prefix);
    return next != image.imports.end() && next->first.starts_with(prefix);
  });
}

// GCC links a sanitizer's runtime as a library, and Clang into the executable. A weak import only asks for one.
bool has_runtime_with(const ImageFacts& image, std::string_view symbol) {
  const auto import = image.imports.find(symbol);
  const bool needs_it = import != image.imports.end() && import->second.binding != SymbolBinding::weak;
  return needs_it || image.exports.contains(symbol);
}

}  // namespace

bool ImageFacts::stays_writable(std::uint64_t address) const {
  const auto holds = [&](const os::AddressRange& range) { return range.contains(address); };
  return std::ranges::any_of(writable, holds) && !holds(relocated_read_only);
}

std::string_view ImageFacts::sanitizer() const {
  if (has_runtime_with(*this, "__asan_init")) return "AddressSanitizer";
  if (has_runtime_with(*this, "__tsan_init")) return "ThreadSanitizer";
  return "no sanitizer";
}

bool ImageFacts::may_start_threads() const {
  return imports_call_with(*this, ThreadEffect::starts_thread) ||
         imports_call_with(*this, ThreadEffect::may_start_thread);
}

bool ImageFacts::may_create_thread_keys() const { return imports_call_with(*this, ThreadEffect::creates_key); }

}  // namespace swapgate
