// Whether a host can load a module, and unload it again.
#include "image/image.hpp"
#include "image/symbolizer.hpp"
#include "swapgate/module.h"

namespace swapgate {
namespace {

Result<> check_sizes(const swg_identity& module, const swg_identity& host) {
  if (module.module_size < SWG_MODULE_REQUIRED_SIZE) {
    return fail(Failure::wrong_identity, "the module's table is too short: ", module.module_size, " bytes of at least ",
                SWG_MODULE_REQUIRED_SIZE);
  }
  if (module.abi_minor == host.abi_minor &&
      (module.module_size != host.module_size || module.services_size != host.services_size ||
       module.frame_size != host.frame_size)) {
    return fail(Failure::wrong_identity,
                "a shared struct changed size under the same ABI version; rebuild with the host's headers");
  }
  if (module.services_size > host.services_size || module.frame_size > host.frame_size) {
    return fail(Failure::wrong_identity, "the module needs services of ABI ", module.abi_major, ".", module.abi_minor,
                ", and the host has ", host.abi_major, ".", host.abi_minor);
  }
  return {};
}

Result<> check_identity(const swg_identity& module, const swg_identity& host) {
  if (module.abi_major != host.abi_major) {
    return fail(Failure::wrong_identity, "the module has ABI major version ", module.abi_major, " and the host ",
                host.abi_major);
  }
  if (host.sdk_id == any_sdk) return check_sizes(module, host);
  if (std::string_view(module.sdk_id) != host.sdk_id) {
    return fail(Failure::wrong_identity, "the module is for SDK '", module.sdk_id, "' and the host has '", host.sdk_id,
                "'");
  }
  if (module.sdk_layout != host.sdk_layout) {
    return fail(Failure::wrong_identity, "a shared struct of SDK '", host.sdk_id,
                "' changed size: the module has layout ", module.sdk_layout, " and the host ", host.sdk_layout);
  }
  return check_sizes(module, host);
}

bool exports_libstdcxx(const ImageFacts& module) { return module.exports.contains("__cxa_throw"); }

}  // namespace

std::optional<Obstacle> kind_obstacle(const ImageFacts& module, std::string_view architecture) {
  if (module.architecture != architecture) {
    return Obstacle{"wrong-architecture",
                    concat("the module is for another architecture: ", module.architecture, ", not ", architecture),
                    "build it for the host's"};
  }
  if (!module.is_library) {
    return Obstacle{"not-a-library", "the file is an executable, not a shared library", "link it with -shared"};
  }
  if (!module.gnu.forbids_dlopen) return std::nullopt;
  return Obstacle{"not-a-library", "the library forbids dlopen", "link it without -z nodlopen"};
}

std::optional<Obstacle> sanitizer_obstacle(const ImageFacts& module, const ImageFacts& host) {
  if (module.sanitizer() == host.sanitizer()) return std::nullopt;
  return Obstacle{"sanitizer-mismatch",
                  concat("sanitizer mismatch: the module is built with ", module.sanitizer(), " and the host with ",
                         host.sanitizer()),
                  "give both the same -fsanitize"};
}

std::vector<Obstacle> unload_obstacles(const ImageFacts& module) {
  std::vector<Obstacle> obstacles;
  if (module.never_unloads) {
    obstacles.push_back({"nodelete", "the module can never be unloaded", "link it without -z nodelete"});
  }
  const char* cure = exports_libstdcxx(module)
                         ? "link libstdc++ dynamically, or hide the static libstdc++ with -Wl,--exclude-libs,ALL"
                         : "link with a version script that has 'local: *', or compile with -fno-gnu-unique";
  for (const auto& [name, symbol] : module.exports) {
    if (symbol.binding != SymbolBinding::unique || symbol.slots.empty()) continue;
    obstacles.push_back(
        {"unique-symbol",
         concat("the unique symbol ", demangle(name), " keeps the module loaded, and is shared with later ones"), cure,
         name});
  }
  if (module.static_tls_bytes > 0) {
    obstacles.push_back({"static-tls",
                         concat("the module takes ", module.static_tls_bytes,
                                " bytes of static (initial-exec) TLS, which runs out as generations overlap"),
                         "compile without -ftls-model=initial-exec and the tls_model attribute"});
  }
  return obstacles;
}

Result<> check_module(const ImageFacts& module, const ImageFacts& host) {
  if (const auto obstacle = kind_obstacle(module, host.architecture))
    return tl::unexpected(obstacle->as_error(Failure::not_a_library));
  if (!host.identity)
    return fail(Failure::wrong_identity, "the host has no identity; add SWG_IDENTITY to one of its source files");
  if (!module.identity)
    return fail(Failure::wrong_identity, "the module has no identity; add SWG_IDENTITY to one of its source files");
  if (auto same = check_identity(*module.identity, *host.identity); !same) return same;
  if (!module.exports.contains(SWG_ENTRY_NAME)) {
    return fail(Failure::missing_entry,
                "the module does not export " SWG_ENTRY_NAME "; define it, and list it in any version script");
  }
  if (const auto obstacle = sanitizer_obstacle(module, host))
    return tl::unexpected(obstacle->as_error(Failure::wrong_identity));
  if (module.engine_state) {
    return fail(Failure::wrong_identity, "the module links its own copy of engine state (", *module.engine_state,
                "); reach it through a service table");
  }
  if (exports_libstdcxx(module)) {
    return fail(Failure::cannot_unload,
                "the module exports a static libstdc++, which would keep it loaded; link libstdc++ dynamically");
  }
  const std::vector<Obstacle> obstacles = unload_obstacles(module);
  if (!obstacles.empty()) return tl::unexpected(obstacles.front().as_error(Failure::cannot_unload));
  return {};
}

}  // namespace swapgate
