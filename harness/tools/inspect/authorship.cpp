#include "tools/inspect/authorship.hpp"

#include <algorithm>
#include <cctype>

#include "debug_info/installed_headers.hpp"
#include "system/text.hpp"
#include "system/tool_error.hpp"
#include "tools/inspect/standard_types.hpp"

namespace swapgate::harness {
namespace {

constexpr std::string_view vendor_folders =
    "third_party thirdparty third-party 3rdparty 3rd_party 3rd-party external externals extern vendor vendors vendored "
    "deps _deps dependencies subprojects submodules vcpkg_installed .conan .conan2";
// Libraries that games copy to any place, by the name of their folder or file.
constexpr std::string_view copied_libraries =
    "entt glm box2d imgui cimgui implot raylib raygui raymath rlgl sokol stb miniaudio cgltf nuklear flecs glad glfw "
    "tinyfiledialogs spdlog fmt boost eigen nlohmann imconfig imgui_draw imgui_tables imgui_widgets imgui_demo "
    "imgui_internal";

Path common_folder(const Path& one, const Path& other) {
  Path common;
  for (auto mine = one.begin(), theirs = other.begin(); mine != one.end() && theirs != other.end(); ++mine) {
    if (*mine != *theirs) break;
    common /= *mine;
    ++theirs;
  }
  return common;
}

// "raylib" for "raylib-5.5", "entt-src" and "raylib.h".
std::string plain_name(const Path& part) {
  std::string name = lower_case(part.native());
  name.resize(std::min(name.size(), name.find('.', 1)));
  const std::size_t dash = name.rfind('-');
  if (dash == std::string::npos) return name;
  const std::string ending = name.substr(dash + 1);
  const bool is_version = !ending.empty() && std::isdigit(static_cast<unsigned char>(ending.front())) != 0;
  if (is_version || is_among(ending, "src build master main docking")) name.resize(dash);
  return name;
}

std::string library_in(const Path& relative) {
  bool is_vendored = false;
  for (const Path& part : relative) {
    std::string name = plain_name(part);
    if (is_vendored && !is_among(name, "include src")) return name;
    if (name.starts_with("imgui_impl_") || name.starts_with("imstb_")) return "imgui";
    if (name.starts_with("stb_") || name.starts_with("sokol_") || is_among(name, copied_libraries)) {
      return name.substr(0, name.find('_'));
    }
    if (part == "cr.h") return part;
    if (part == ".cargo") return "crates";
    is_vendored |= is_among(lower_case(part.native()), vendor_folders);
  }
  return {};
}

// Zig keeps each package in a folder of its cache, as in "zig/p/raylib-5.6.0-HASH", and there too what it generates.
std::string zig_library_of(const Path& file) {
  if (file.extension() != ".zig") return {};
  if (file.filename() == "cimport.zig") return "C headers";
  for (const std::string_view packages : {"zig/p/", "zig-cache/p/", "/zig-pkg/"}) {
    const std::size_t start = file.native().find(packages);
    if (start == std::string::npos) continue;
    const std::string rest = file.native().substr(start + packages.size());
    return rest.substr(0, rest.find_first_of("-/"));
  }
  return {};
}

std::vector<Path> existing_paths(const std::vector<std::string>& given, std::string_view option) {
  std::vector<Path> paths;
  for (const std::string& each : given) {
    if (!fs::exists(each)) throw ToolError("{} {}: there is no such file or folder", option, each);
    paths.push_back(fs::canonical(each));
  }
  return paths;
}

std::optional<Path> deepest_above(const Path& file, const std::vector<Path>& folders) {
  std::optional<Path> deepest;
  for (const Path& folder : folders) {
    if (is_below(file, folder) && (!deepest || is_below(folder, *deepest))) deepest = folder;
  }
  return deepest;
}

bool is_in_system_folder(const Path& file) {
  return file.native().starts_with("/usr/lib") || is_below(file, "/lib") || is_below(file, "/lib64");
}

// By its name below a system's folder of headers.
std::string installed_library_of(const Path& header) {
  auto part = header.begin();
  if (part != header.end() && contains(part->native(), "-linux-")) ++part;  // Debian has a folder for each processor.
  if (part == header.end()) return {};
  return *part == "bits" || *part == "sys" ? std::string(standard_library) : plain_name(*part);
}

// A toolchain that is installed apart from the system, as by conda, Nix or Homebrew, brings its own copies of these.
bool is_toolchains_library(const std::string& file) {
  return is_among(file.substr(0, file.find(".so")),
                  "libc libm ld-linux-x86-64 libstdc++ libgcc_s libatomic libgomp libquadmath libasan liblsan libtsan "
                  "libubsan libc++ libc++abi libunwind libomp");
}

}  // namespace

bool is_below(const Path& file, const Path& folder) { return std::ranges::mismatch(folder, file).in1 == folder.end(); }

Authorship::Authorship(const DebugInfo& debug, const InspectionRequest& request)
    : third_party_(existing_paths(request.third_party, "--third-party")), own_(existing_paths(request.own, "--own")) {
  for (const Path& folder : debug.build_folders()) {
    if (!folder.is_absolute() || is_runtime_source(folder.native())) continue;
    build_root_ = build_root_.empty() ? folder : common_folder(build_root_, folder);
  }
}

const std::string& Authorship::library_of(const std::string& file) const {
  const auto [known, is_new] = libraries_.try_emplace(file);
  if (is_new && !file.empty()) known->second = classify(fs::absolute(file).lexically_normal());
  return known->second;
}

void Authorship::add_loaded(const LibraryFile& library) {
  if (is_system_file(library.path())) system_libraries_.push_back(&library);
}

std::string Authorship::library_with_class(const std::string& name) const {
  std::string mangled;
  for (const std::string& part : split(name, ":")) mangled += concat(part.size(), part);
  for (const LibraryFile* library : system_libraries_) {
    for (const std::string& start : {"_ZN" + mangled, "_ZNK" + mangled}) {
      const auto next = library->facts().exports.lower_bound(start);
      if (next == library->facts().exports.end() || !next->first.starts_with(start)) continue;
      const std::string file = plain_name(library->name());
      return file.starts_with("lib") ? file.substr(3) : file;
    }
  }
  return {};
}

std::string Authorship::classify(const Path& file) const {
  std::error_code unresolved;
  const Path real = own_.empty() && third_party_.empty() ? file : fs::weakly_canonical(file, unresolved);
  const std::optional<Path> own = deepest_above(real, own_);
  const std::optional<Path> theirs = deepest_above(real, third_party_);
  if (theirs && (!own || is_below(*theirs, *own))) return plain_name(theirs->filename());
  if (own) return library_in(real.lexically_relative(*own).parent_path());
  if (contains(file.native(), "/include/c++/") || is_in_system_folder(file)) return std::string(standard_library);
  if (const auto header = installed_header_name(file.native())) return installed_library_of(*header);
  if (is_below(file, "/usr/local/include")) return installed_library_of(file.lexically_relative("/usr/local/include"));
  if (is_runtime_source(file.native())) return std::string(standard_library);
  if (std::string package = zig_library_of(file); !package.empty()) return package;
  const Path root = std::max(common_folder(file, build_root_), common_folder(file, fs::current_path()));
  return library_in(root.empty() ? file : file.lexically_relative(root));
}

bool is_system_file(const Path& file) {
  std::error_code unresolved;
  const Path real = fs::weakly_canonical(file, unresolved);
  return is_in_system_folder(real) || is_toolchains_library(file.filename());
}

}  // namespace swapgate::harness
