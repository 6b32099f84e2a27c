// What a WebAssembly file says. Its texts and bytes are views of the file's.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "image/image.hpp"

namespace swapgate::harness::wasm {

inline constexpr std::uint64_t page_bytes = 65536;

enum class Kind : std::uint8_t { function, table, memory, global, tag };

// The size of a memory in pages, or of a table in slots.
struct Limits {
  std::uint64_t initial = 0;
  std::optional<std::uint64_t> maximum;
};

// A function, table, memory, global or tag, whether it is imported or defined.
struct Item {
  Kind kind = Kind::function;
  std::string_view name;  // From the name section, or else that of its import or export.
  std::string type;       // As in "(i32, f32) -> i32", "mutable i32" or "shared memory". It leaves the limits out.
  bool is_imported = false;
  Limits limits;
  std::optional<std::uint64_t> value;  // With which a global starts, if that is a constant.
  os::AddressRange code;               // Of a function, from the start of the code section, as DWARF counts.
};

// Bytes that instantiating the module writes to its first memory.
struct DataWrite {
  std::string_view name;  // Such as ".data", if the file has names.
  os::AddressRange range;
  std::string_view bytes;  // Empty for zeros.
};

// The items of one kind are numbered from 0, the imported ones first.
using ItemId = std::pair<Kind, std::uint32_t>;

// One whole file.
struct Module {
  std::map<ItemId, Item> items;
  std::map<std::string, ItemId> imports;  // By "module.name".
  std::map<std::string_view, ItemId> exports;
  std::vector<DataWrite> writes;
  std::map<std::uint64_t, std::uint32_t> table;  // The function in each slot of the table that function pointers index.
  std::map<std::string_view, std::string_view> custom_sections;
  std::string_view code;  // The whole section.
  std::optional<std::uint32_t> start_function;
  bool has_function_names = false;
  bool grows_memory = false;
  // Its addresses and slots count from bases that the host chooses.
  bool is_side_module = false;
  // A module for threads skips its writes unless the word at this address is 0.
  std::optional<std::uint64_t> initialised_flag;
  // Why some instructions could not be decoded. Empty if all were.
  std::string undecoded;

  // Null if there is none.
  [[nodiscard]] const Item* item(Kind kind, std::uint32_t index) const;
  // With which the global of this name starts.
  [[nodiscard]] std::optional<std::uint64_t> global_named(std::string_view name) const;
};

// The rule of an obstacle that may be the parser's own: the file is damaged, or uses a feature that is too new.
inline constexpr std::string_view undecodable = "undecodable";

// Throws if Swapgate was built without the parser.
tl::expected<Module, Obstacle> parse(std::string_view bytes);

}  // namespace swapgate::harness::wasm
