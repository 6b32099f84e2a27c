// What a library's file shows, and whether a host can take it. Runs none of its code.
// The facts know no file format. Each format has a reader in a folder of its own, which `examine_image` chooses.
#pragma once

#include <array>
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

inline constexpr std::string_view native_architecture = "x86-64";
// As a host's SDK id, it accepts a module of any SDK.
inline constexpr std::string_view any_sdk = "*";

enum class ImageFormat : std::uint8_t {
  elf,
  pe,
  wasm,
};

enum class SymbolKind : std::uint8_t {
  function,
  function_chooser,  // A function that the loader calls, to learn which one the symbol stands for.
  variable,
  thread_variable,
  untyped,
  other,
};

enum class SymbolBinding : std::uint8_t {
  strong,
  weak,    // As an import it may be absent; as an export it is one of several equal copies.
  unique,  // The whole process shares the first copy, whose library can then never be unloaded.
  other,
};

// The GNU loader lets one name have several versions. Other formats leave this as it is.
struct SymbolVersion {
  std::string name;
  bool is_default = true;  // The symbol's name alone finds it.
  bool is_oldest = false;  // Of its library's versions; a reference with no version finds it too.
};

// An import or an export.
struct DynamicSymbol {
  std::uint64_t address = 0;
  SymbolKind kind = SymbolKind::untyped;
  SymbolBinding binding = SymbolBinding::strong;
  SymbolVersion version;
  std::vector<std::uint64_t> slots;  // Where the loader writes its address. With none it is never looked up.
  // Where a format says so: the library that must export an import, or the "LIBRARY.NAME" that an export forwards to.
  std::string library;
};
using SymbolTable = std::multimap<std::string, DynamicSymbol, std::less<>>;

enum class SectionKind : std::uint8_t {
  code,
  import_stubs,  // Code that only jumps through the slots of symbols.
  constants,
  statics,
  other,
};

// A part of the image that is loaded.
struct Section {
  std::string name;  // Enough of its start to tell the known ones.
  SectionKind kind = SectionKind::other;
  os::AddressRange range;
  std::uint64_t file_offset = 0;
  std::uint64_t file_size = 0;  // 0 if the loader fills it with zeros.
};

// One of DWARF's sections, such as ".debug_info", in a file that is not ELF.
struct DebugSection {
  std::string name;
  std::uint64_t file_offset = 0;
  std::uint64_t file_size = 0;
};

// A version of its symbols that another library must define.
struct VersionNeed {
  std::string library;
  std::string version;
};

// What only the GNU dynamic loader reads. It is empty for other formats.
struct GnuLoaderFacts {
  bool forbids_dlopen = false;
  bool ignores_default_folders = false;
  bool wants_executable_stack = false;
  bool has_packed_relocations = false;  // DT_RELR
  std::uint64_t tls_bytes = 0;
  std::uint64_t tls_alignment = 0;
  std::set<std::string> initial_exec_imports;  // Other libraries' variables, which it expects in static TLS.
  std::string rpath;
  std::string runpath;
  std::vector<VersionNeed> versions_needed;
  std::set<std::string> versions_defined;
};

// How a Windows image names its PDB. A debugger takes only a file with the same GUID and age.
struct PdbReference {
  std::string path;
  std::uint64_t path_offset = 0;  // In the file.
  std::array<std::uint8_t, 16> guid{};
  std::uint32_t age = 0;
};

// What only a PE file has. It is empty for other formats.
struct WindowsFacts {
  std::uint64_t entry_point = 0;  // 0 if it has none.
  std::vector<std::uint64_t> tls_callbacks;
  os::AddressRange tls_template;     // What each thread's variables are copied from.
  std::set<std::string> delayed;     // Libraries that are loaded at the first call. Their imports are weak.
  std::set<std::uint32_t> ordinals;  // Of all exports.
  bool is_managed = false;           // It holds .NET code.
  std::optional<PdbReference> pdb;
};

// What the file of a library or a program says. Addresses are those in the file: for PE, at its preferred base.
struct ImageFacts {
  ImageFormat format = ImageFormat::elf;
  std::string architecture;  // As people write it, such as "x86-64".
  bool is_library = false;
  bool never_unloads = false;
  std::uint64_t static_tls_bytes = 0;
  std::optional<swg_identity> identity;
  std::optional<std::string> engine_state;  // The name that SWG_ENGINE_STATE was given.
  std::string debug_link;                   // The file with its separate symbols, if it names one.
  std::string own_name;                     // By which other libraries ask for it, if it states one.
  std::vector<std::string> needed;
  SymbolTable imports;
  SymbolTable exports;
  std::vector<std::uint64_t> constructors;
  os::AddressRange extent;  // From the first loaded byte to the last.
  std::vector<Section> sections;
  std::vector<os::AddressRange> writable;
  os::AddressRange relocated_read_only;  // Within those.
  std::vector<DebugSection> debug_sections;
  GnuLoaderFacts gnu;
  WindowsFacts windows;

  // Whether the module can write there once it is loaded.
  [[nodiscard]] bool stays_writable(std::uint64_t address) const;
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

// By the first bytes alone.
std::optional<ImageFormat> format_of(std::string_view bytes);
// Such as "an ELF file".
std::string_view describe(ImageFormat format);
// Fails unless the bytes are a whole, dynamically linked file in a format that has a reader.
tl::expected<ImageFacts, Obstacle> examine_image(std::string_view bytes);
// The same, for this system's own format alone.
Result<ImageFacts> read_image(std::string_view bytes);

std::optional<Obstacle> format_obstacle(const ImageFacts& image, ImageFormat wanted);
// Whether it is a library that the loader takes on this architecture.
std::optional<Obstacle> kind_obstacle(const ImageFacts& module, std::string_view architecture);
std::optional<Obstacle> sanitizer_obstacle(const ImageFacts& module, const ImageFacts& host);
std::vector<Obstacle> unload_obstacles(const ImageFacts& module);
// Why this host must not load this module, with the cure.
Result<> check_module(const ImageFacts& module, const ImageFacts& host);

}  // namespace swapgate
