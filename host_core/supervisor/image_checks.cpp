#include <algorithm>

#include "swapgate/image.hpp"
#include "swapgate/module.h"
#include "swapgate/symbolizer.hpp"

namespace swapgate {
namespace {

bool imports_any(const ImageFacts& image, std::initializer_list<std::string_view> prefixes) {
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) {
    const auto next = image.imports.lower_bound(prefix);
    return next != image.imports.end() && next->starts_with(prefix);
  });
}

Result<> check_sizes(const swg_identity& module, const swg_identity& host) {
  if (module.module_size < SWG_MODULE_REQUIRED_SIZE) {
    return fail("the module's table is too short: ", module.module_size, " bytes of at least ",
                SWG_MODULE_REQUIRED_SIZE);
  }
  if (module.abi_minor == host.abi_minor &&
      (module.module_size != host.module_size || module.services_size != host.services_size ||
       module.frame_size != host.frame_size)) {
    return fail("a shared struct changed size under the same ABI version; rebuild with the host's headers");
  }
  if (module.services_size > host.services_size || module.frame_size > host.frame_size) {
    return fail("the module needs services of ABI ", module.abi_major, ".", module.abi_minor, ", and the host has ",
                host.abi_major, ".", host.abi_minor);
  }
  return {};
}

Result<> check_identity(const swg_identity& module, const swg_identity& host) {
  if (module.abi_major != host.abi_major) {
    return fail("the module has ABI major version ", module.abi_major, " and the host ", host.abi_major);
  }
  if (std::string_view(module.sdk_id) != host.sdk_id) {
    return fail("the module is for SDK '", module.sdk_id, "' and the host has '", host.sdk_id, "'");
  }
  if (module.sdk_layout != host.sdk_layout) {
    return fail("a shared struct of SDK '", host.sdk_id, "' changed size: the module has layout ", module.sdk_layout,
                " and the host ", host.sdk_layout);
  }
  return check_sizes(module, host);
}

Result<> check_unloadable(const ImageFacts& module) {
  if (module.never_unloads) return fail("the module could never be unloaded; link it without -z nodelete");
  if (module.exports.contains("__cxa_throw")) {
    return fail("the module exports a static libstdc++, which would keep it loaded; link libstdc++ dynamically");
  }
  if (!module.unique_symbols.empty()) {
    return fail("the unique symbol ", demangle(module.unique_symbols.front()),
                " would keep the module loaded and be shared with later ones; link with a version script that has "
                "'local: *'");
  }
  if (module.has_static_tls) {
    return fail("the module uses initial-exec TLS, which runs out as generations overlap; use the default TLS model");
  }
  return {};
}

}  // namespace

// GCC links a sanitizer's runtime as a library, and Clang into the executable.
std::string_view ImageFacts::sanitizer() const {
  const auto names = [&](std::string_view symbol) { return imports.contains(symbol) || exports.contains(symbol); };
  if (names("__asan_init")) return "AddressSanitizer";
  return names("__tsan_init") ? "ThreadSanitizer" : "no sanitizer";
}

bool ImageFacts::may_start_threads() const {
  return imports_any(*this, {"pthread_create", "thrd_create", "clone", "_ZNSt6thread15_M_start_thread"});
}

bool ImageFacts::may_create_thread_keys() const {
  return imports_any(*this, {"pthread_key_create", "__pthread_key_create", "tss_create"});
}

Result<> check_module(const ImageFacts& module, const ImageFacts& host) {
  if (module.machine != host.machine) {
    return fail("the module is for another architecture: ELF machine ", module.machine, ", not ", host.machine);
  }
  if (!module.is_library) return fail("the file is an executable, not a shared library");
  if (!host.identity) return fail("the host has no identity; add SWG_IDENTITY to one of its source files");
  if (!module.identity) return fail("the module has no identity; add SWG_IDENTITY to one of its source files");
  if (auto same = check_identity(*module.identity, *host.identity); !same) return same;
  if (!module.exports.contains(SWG_ENTRY_NAME)) {
    return fail("the module does not export " SWG_ENTRY_NAME "; define it, and list it in any version script");
  }
  if (module.sanitizer() != host.sanitizer()) {
    return fail("sanitizer mismatch: the module is built with ", module.sanitizer(), " and the host with ",
                host.sanitizer());
  }
  if (module.engine_state) {
    return fail("the module links its own copy of engine state (", *module.engine_state,
                "); reach it through a service table");
  }
  return check_unloadable(module);
}

}  // namespace swapgate
