// Fills a Module from the callbacks of wabt's binary reader.
#include "debug_info/wasm/module.hpp"
#include "system/packages.hpp"
#include "system/tool_error.hpp"

#ifdef SWAPGATE_HAS_WABT

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <wabt/binary-reader-nop.h>

#include <array>
#include <set>
#include <span>

#include "image/file_flaws.hpp"
#include "system/text.hpp"

namespace swapgate::harness::wasm {
namespace {

using namespace std::string_view_literals;
using wabt::Index;

constexpr std::size_t header_bytes = 8;
constexpr auto go_on = wabt::Result::Ok;

std::string list_of(const wabt::Type* types, Index count) {
  std::vector<std::string> names;
  for (const wabt::Type& type : std::span(types, count)) names.push_back(type.GetName());
  return fmt::format("{}", fmt::join(names, ", "));
}

Limits limits_of(const wabt::Limits& limits) {
  return {.initial = limits.initial, .maximum = limits.has_max ? std::optional(limits.max) : std::nullopt};
}

Item table_with(wabt::Type element, const wabt::Limits& limits) {
  return {.kind = Kind::table, .type = "table of " + element.GetName(), .limits = limits_of(limits)};
}

Item memory_with(const wabt::Limits& limits) {
  return {.kind = Kind::memory,
          .type = concat(limits.is_shared ? "shared " : "", limits.is_64 ? "64-bit " : "", "memory"),
          .limits = limits_of(limits)};
}

Item global_with(wabt::Type type, bool is_mutable) {
  return {.kind = Kind::global, .type = (is_mutable ? "mutable " : "constant ") + type.GetName()};
}

// Gathers what the reader meets. The reader checks no index, so nothing here trusts one.
class ModuleBuilder final : public wabt::BinaryReaderNop {
 public:
  Module module;
  std::string flaw;  // The first outside the instructions.

  // The linker may export a wrapper, which calls constructors and destructors around the function itself.
  void unwrap_exports() {
    for (const auto& [index, callee] : calls_of_exports_) {
      Item& wrapper = module.items.at({Kind::function, index});
      const Item* wrapped = module.item(Kind::function, callee);
      if (wrapped == nullptr || wrapped->name.starts_with("__wasm_call_")) continue;
      if (contains(wrapper.name, ".command_export")) wrapper.code = wrapped->code;
    }
  }

  bool OnError(const wabt::Error& error) override {
    const bool is_in_a_body = section_ == wabt::BinarySection::Code && function_.has_value();
    std::string& reason = is_in_a_body ? module.undecoded : flaw;
    if (error.error_level == wabt::ErrorLevel::Error && reason.empty()) {
      reason = fmt::format("{} at offset {:#x}", error.message, error.loc.offset);
    }
    return true;
  }

  wabt::Result BeginSection(Index /*index*/, wabt::BinarySection section, wabt::Offset size) override {
    section_ = section;
    section_start_ = state->offset;
    section_end_ = state->offset + size;
    function_.reset();
    if (section == wabt::BinarySection::Code) module.code = bytes_at(state->data + state->offset, size);
    return go_on;
  }

  wabt::Result BeginCustomSection(Index /*index*/, wabt::Offset /*size*/, std::string_view name) override {
    module.custom_sections.emplace(name, bytes_at(state->data + state->offset, section_end_ - state->offset));
    return go_on;
  }

  wabt::Result OnFuncType(Index index, Index parameter_count, wabt::Type* parameters, Index result_count,
                          wabt::Type* results) override {
    signatures_[index] = concat("(", list_of(parameters, parameter_count), ")", result_count > 0 ? " -> " : "",
                                list_of(results, result_count));
    return go_on;
  }

  wabt::Result OnImportFunc(Index /*import*/, std::string_view from, std::string_view name, Index index,
                            Index signature) override {
    return add_import(from, name, index, {.kind = Kind::function, .type = signatures_[signature]});
  }

  wabt::Result OnImportTable(Index /*import*/, std::string_view from, std::string_view name, Index index,
                             wabt::Type element, const wabt::Limits* limits) override {
    return add_import(from, name, index, table_with(element, *limits));
  }

  wabt::Result OnImportMemory(Index /*import*/, std::string_view from, std::string_view name, Index index,
                              const wabt::Limits* limits) override {
    return add_import(from, name, index, memory_with(*limits));
  }

  wabt::Result OnImportGlobal(Index /*import*/, std::string_view from, std::string_view name, Index index,
                              wabt::Type type, bool is_mutable) override {
    return add_import(from, name, index, global_with(type, is_mutable));
  }

  wabt::Result OnImportTag(Index /*import*/, std::string_view from, std::string_view name, Index index,
                           Index signature) override {
    return add_import(from, name, index, {.kind = Kind::tag, .type = "tag " + signatures_[signature]});
  }

  wabt::Result OnFunction(Index index, Index signature) override {
    return add(index, {.kind = Kind::function, .type = signatures_[signature]});
  }

  wabt::Result OnTable(Index index, wabt::Type element, const wabt::Limits* limits) override {
    return add(index, table_with(element, *limits));
  }

  wabt::Result OnMemory(Index index, const wabt::Limits* limits) override { return add(index, memory_with(*limits)); }

  wabt::Result OnTagType(Index index, Index signature) override {
    return add(index, {.kind = Kind::tag, .type = "tag " + signatures_[signature]});
  }

  wabt::Result BeginGlobal(Index index, wabt::Type type, bool is_mutable) override {
    operands_ = {};
    return add(index, global_with(type, is_mutable));
  }

  wabt::Result EndGlobal(Index index) override {
    module.items[{Kind::global, index}].value = operands_.back();
    return go_on;
  }

  wabt::Result OnExport(Index /*export*/, wabt::ExternalKind kind, Index index, std::string_view name) override {
    const auto item = module.items.find({static_cast<Kind>(kind), index});  // Both follow the format's numbers.
    if (item == module.items.end()) return wabt::Result::Error;
    module.exports.emplace(name, item->first);
    if (item->second.kind == Kind::function) exported_functions_.insert(index);
    if (item->second.name.empty()) item->second.name = name;
    return go_on;
  }

  wabt::Result OnStartFunction(Index index) override {
    module.start_function = index;
    return go_on;
  }

  wabt::Result BeginElemSegment(Index /*index*/, Index table, std::uint8_t flags) override {
    operands_ = {};
    is_active_ = table == 0 && (flags & wabt::SegPassive) == 0;
    return go_on;
  }

  wabt::Result OnElemSegmentElemExprCount(Index /*index*/, Index /*count*/) override {
    next_slot_ = operands_.back().value_or(0);
    return go_on;
  }

#ifdef SWAPGATE_WABT_HAS_ELEM_EXPR  // It reports an element as it does an instruction.
  wabt::Result OnRefNullExpr(wabt::Type /*type*/) override {
    if (section_ != wabt::BinarySection::Elem) return go_on;
    return skip_slot();
  }

  wabt::Result OnRefFuncExpr(Index function) override {
    if (section_ != wabt::BinarySection::Elem) return go_on;
    return fill_slot(function);
  }
#else
  wabt::Result OnElemSegmentElemExpr_RefNull(Index /*segment*/, wabt::Type /*type*/) override { return skip_slot(); }
  wabt::Result OnElemSegmentElemExpr_RefFunc(Index /*segment*/, Index function) override { return fill_slot(function); }
#endif

  wabt::Result BeginFunctionBody(Index index, wabt::Offset size) override {
    function_ = index;
    if (size > section_end_ - state->offset) return wabt::Result::Error;
    const std::uint64_t start = state->offset - section_start_;
    module.items[{Kind::function, index}].code = {start, start + size};
    return go_on;
  }

  wabt::Result OnI32ConstExpr(std::uint32_t value) override { return push(value); }
  wabt::Result OnI64ConstExpr(std::uint64_t value) override { return push(value); }
  wabt::Result OnLocalGetExpr(Index /*index*/) override { return push(std::nullopt); }

  // A side module's bases count as 0.
  wabt::Result OnGlobalGetExpr(Index index) override {
    const Item* global = module.item(Kind::global, index);
    if (global == nullptr) return wabt::Result::Error;
    return push(global->is_imported && global->name.ends_with("_base") ? 0 : global->value);
  }

  wabt::Result OnBinaryExpr(wabt::Opcode opcode) override {
    const auto [earlier, left, right] = operands_;
    const bool is_sum = left && right && (opcode == wabt::Opcode::I32Add || opcode == wabt::Opcode::I64Add);
    operands_ = {std::nullopt, earlier, is_sum ? std::optional(*left + *right) : std::nullopt};
    return go_on;
  }

  wabt::Result OnCallExpr(Index callee) override {
    if (function_ && exported_functions_.contains(*function_)) calls_of_exports_.emplace_back(*function_, callee);
    return go_on;
  }

  wabt::Result OnMemoryGrowExpr(Index /*memory*/) override {
    module.grows_memory = true;
    return go_on;
  }

  // With bulk memory, the linker leaves the zeros to a start function; with threads, all of the data.
  wabt::Result OnMemoryFillExpr(Index /*memory*/) override {
    if (const auto range = range_written_at_start()) module.writes.push_back({.name = ".bss", .range = *range});
    return go_on;
  }

  wabt::Result OnMemoryInitExpr(Index segment, Index /*memory*/) override {
    if (const auto range = range_written_at_start()) copied_at_start_[segment] = range->begin;
    return go_on;
  }

  wabt::Result OnAtomicRmwCmpxchgExpr(wabt::Opcode /*opcode*/, Index /*memory*/, wabt::Address /*alignment*/,
                                      wabt::Address /*offset*/) override {
    if (is_in_start_function()) module.initialised_flag = operands_.front();
    return go_on;
  }

  wabt::Result BeginDataSegment(Index /*index*/, Index memory, std::uint8_t flags) override {
    operands_ = {};
    is_active_ = memory == 0 && (flags & wabt::SegPassive) == 0;
    return go_on;
  }

  wabt::Result OnDataSegmentData(Index index, const void* data, wabt::Address size) override {
    const std::optional<std::uint64_t> address = is_active_ ? operands_.back() : copied_at_start_[index];
    if (!address || size == 0) return go_on;
    write_of_segment_[index] = module.writes.size();
    module.writes.push_back({.range = {*address, *address + size}, .bytes = bytes_at(data, size)});
    return go_on;
  }

  wabt::Result OnFunctionName(Index index, std::string_view name) override {
    module.has_function_names = true;
    return rename({Kind::function, index}, name);
  }

  wabt::Result OnNameEntry(wabt::NameSectionSubsection kind, Index index, std::string_view name) override {
    if (kind == wabt::NameSectionSubsection::Global) return rename({Kind::global, index}, name);
    if (kind == wabt::NameSectionSubsection::DataSegment && write_of_segment_.contains(index)) {
      module.writes[write_of_segment_[index]].name = name;
    }
    return go_on;
  }

  wabt::Result BeginDylinkSection(wabt::Offset /*size*/) override {
    module.is_side_module = true;
    return go_on;
  }

 private:
  static std::string_view bytes_at(const void* data, std::size_t size) {
    return {static_cast<const char*>(data), size};
  }

  wabt::Result add(Index index, Item item) {
    const ItemId id(item.kind, index);
    module.items[id] = std::move(item);
    return go_on;
  }

  wabt::Result add_import(std::string_view from, std::string_view name, Index index, Item item) {
    module.imports.emplace(concat(from, ".", name), ItemId(item.kind, index));
    item.name = name;
    item.is_imported = true;
    return add(index, std::move(item));
  }

  wabt::Result rename(ItemId id, std::string_view name) {
    if (const auto item = module.items.find(id); item != module.items.end()) item->second.name = name;
    return go_on;
  }

  wabt::Result skip_slot() {
    ++next_slot_;
    return go_on;
  }

  wabt::Result fill_slot(Index function) {
    if (module.item(Kind::function, function) == nullptr) return wabt::Result::Error;
    if (is_active_) module.table[next_slot_++] = function;
    return go_on;
  }

  wabt::Result push(std::optional<std::uint64_t> value) {
    operands_ = {operands_[1], operands_[2], value};
    return go_on;
  }

  [[nodiscard]] bool is_in_start_function() const { return function_ && function_ == module.start_function; }

  // The operands of a fill or a copy are an address, a value or an offset, and a size.
  [[nodiscard]] std::optional<os::AddressRange> range_written_at_start() const {
    const auto [address, middle, size] = operands_;
    if (!is_in_start_function() || !address || middle != 0 || !size) return std::nullopt;
    return os::AddressRange{*address, *address + *size};
  }

  wabt::BinarySection section_ = wabt::BinarySection::Invalid;
  std::size_t section_start_ = 0;
  std::size_t section_end_ = 0;
  std::map<Index, std::string> signatures_;
  std::optional<Index> function_;
  std::set<Index> exported_functions_;
  std::vector<std::pair<Index, Index>> calls_of_exports_;
  // The top of the stack, as far as offsets and the linker's start function need it. Nothing stands for no constant.
  std::array<std::optional<std::uint64_t>, 3> operands_;
  bool is_active_ = false;  // Of the segment that is being read.
  std::uint64_t next_slot_ = 0;
  std::map<Index, std::optional<std::uint64_t>> copied_at_start_;  // The address of each passive segment.
  std::map<Index, std::size_t> write_of_segment_;
};

// The format has no total length, but each section states its own.
bool ends_within_a_section(std::string_view bytes) {
  const auto* end = reinterpret_cast<const std::uint8_t*>(bytes.data() + bytes.size());
  for (const auto* next = end - (bytes.size() - header_bytes); next != end;) {
    std::uint32_t size = 0;
    const std::size_t size_bytes = wabt::ReadU32Leb128(++next, end, &size);
    if (size_bytes == 0 || size > static_cast<std::size_t>(end - next) - size_bytes) return true;
    next += size_bytes + size;
  }
  return false;
}

tl::unexpected<Obstacle> no_module(std::string_view why, std::string cure) {
  return tl::unexpected(Obstacle{.rule = "not-a-library",
                                 .cause = concat("the file is not a WebAssembly module: ", why),
                                 .cure = std::move(cure)});
}

}  // namespace

tl::expected<Module, Obstacle> parse(std::string_view bytes) {
  if (bytes.size() <= header_bytes) return cut_short("the file is truncated: it ends before its first section");
  if (bytes.substr(4, 4) != "\1\0\0\0"sv) {
    return no_module("it is a component, or has an unknown version", "inspect the core module that the linker made");
  }
  if (ends_within_a_section(bytes)) {
    return cut_short(concat("the file is truncated: it ends within a section, after ", bytes.size(), " bytes"));
  }

  wabt::ReadBinaryOptions options;
  options.features.EnableAll();
  options.features.disable_code_metadata();
  options.read_debug_names = true;
  options.stop_on_first_error = false;           // An instruction that is too new must not hide the data after it.
  options.fail_on_custom_section_error = false;  // An engine ignores such errors too.
  ModuleBuilder builder;
  wabt::ReadBinary(bytes.data(), bytes.size(), &builder, options);

  if (contains(builder.flaw, "signature count != function body count") ||
      contains(builder.flaw, "Data section missing")) {
    return cut_short("the file is truncated: it declares functions or data, and ends before them");
  }
  if (!builder.flaw.empty()) {
    return tl::unexpected(Obstacle{.rule = std::string(undecodable),
                                   .cause = concat("the file is damaged, or uses a feature that wabt ",
                                                   WABT_VERSION_STRING, " lacks: ", builder.flaw),
                                   .cure = "link it again, without garbage-collected types or 64-bit tables"});
  }
  if (builder.module.imports.contains("env.__linear_memory")) return no_module("it is an object file", "link it");
  builder.unwrap_exports();
  return std::move(builder.module);
}

}  // namespace swapgate::harness::wasm

#else

tl::expected<swapgate::harness::wasm::Module, swapgate::Obstacle> swapgate::harness::wasm::parse(std::string_view) {
  throw ToolError("this build cannot read WebAssembly: {}, and build Swapgate again", how_to_install({Software::wabt}));
}

#endif
