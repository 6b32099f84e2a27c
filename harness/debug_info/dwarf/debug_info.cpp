#include "debug_info/dwarf/debug_info.hpp"

#include <dwarf.h>
#include <elfutils/libdwfl.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#define HAVE_DECL_BASENAME 1  // Or libiberty declares its own.
#include <libiberty/demangle.h>

#include "system/text.hpp"

namespace swapgate::harness {
namespace {

constexpr int scope_depth_limit = 200;

// The standard search checks a separate file's build id or checksum, so that a stale one is not used.
constexpr Dwfl_Callbacks callbacks{::dwfl_build_id_find_elf, ::dwfl_standard_find_debuginfo,
                                   ::dwfl_offline_section_address, nullptr};

std::optional<std::pair<bool, std::uint64_t>> fixed_place(const Die& variable) {
  Dwarf_Attribute location;
  Dwarf_Op* steps = nullptr;
  std::size_t count = 0;
  if (::dwarf_attr(variable.raw(), DW_AT_location, &location) == nullptr) return std::nullopt;
  // Most are locals, and libdw would keep each expression that it decodes.
  Dwarf_Block block;
  if (::dwarf_formblock(&location, &block) != 0 || block.length < 2 || *block.data == DW_OP_fbreg) return std::nullopt;
  if (::dwarf_getlocation(&location, &steps, &count) != 0 || count == 0 || count > 2) return std::nullopt;
  const bool is_threads =
      count == 2 && (steps[1].atom == DW_OP_form_tls_address || steps[1].atom == DW_OP_GNU_push_tls_address);
  const std::uint8_t atom = steps[0].atom;
  const bool is_indexed =
      atom == DW_OP_addrx || atom == DW_OP_GNU_addr_index || atom == DW_OP_constx || atom == DW_OP_GNU_const_index;
  if (!is_threads && (count == 2 || (atom != DW_OP_addr && !is_indexed))) return std::nullopt;
  Dwarf_Addr address = steps[0].number;
  Dwarf_Attribute entry;
  if (is_indexed && (::dwarf_getlocation_attr(&location, steps, &entry) != 0 ||
                     (::dwarf_formaddr(&entry, &address) != 0 && ::dwarf_formudata(&entry, &address) != 0))) {
    return std::nullopt;
  }
  return std::pair(is_threads, address);
}

// Innermost first. False if no function under this scope has the address.
bool find_inlined_calls(const Die& scope, std::uint64_t address, int depth, std::vector<reports::SourceLine>& lines) {
  for (const Die& child : depth < scope_depth_limit ? scope : Die()) {
    const int tag = child.tag();
    const bool is_code = tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block;
    if (tag == DW_TAG_namespace && find_inlined_calls(child, address, depth + 1, lines)) return true;
    if (!is_code || ::dwarf_haspc(child.raw(), address) <= 0) continue;
    find_inlined_calls(child, address, depth + 1, lines);
    if (tag == DW_TAG_inlined_subroutine) lines.push_back(child.called_at());
    return true;
  }
  return false;
}

}  // namespace

DebugInfo::DebugInfo(const Path& library) : path_(library), session_(::dwfl_begin(&callbacks), ::dwfl_end) {
  ::unsetenv("DEBUGINFOD_URLS");  // Or libdw would tell a server about the user's files.
  const Path file = fs::absolute(library);
  Dwfl_Module* image = ::dwfl_report_elf(session_.get(), file.c_str(), file.c_str(), -1, 0, true);
  ::dwfl_report_end(session_.get(), nullptr, nullptr);
  if (image != nullptr) read_symbols(image);
  Dwarf_Addr bias = 0;
  if (Dwarf* dwarf = ::dwfl_module_getdwarf(image, &bias)) {
    read_units(dwarf);
    if (Dwarf* shared = ::dwarf_getalt(dwarf)) read_units(shared);
  }
  if (units_.empty() && gap_.empty()) {
    gap_ = concat(library.native(),
                  " has no debug info that can be read; build it with -g, and keep any separate debug file beside it");
  }
}

void DebugInfo::read_symbols(Dwfl_Module* image) {
  Dwarf_Addr bias = 0;
  GElf_Phdr segment;
  for (int index = 0; ::gelf_getphdr(::dwfl_module_getelf(image, &bias), index, &segment) != nullptr; ++index) {
    if (segment.p_type == PT_TLS) tls_start_ = segment.p_vaddr;
  }
  const int count = ::dwfl_module_getsymtab(image);
  for (int index = 1; index < count; ++index) {
    GElf_Sym symbol;
    GElf_Addr address = 0;
    GElf_Word section = 0;
    const char* name = ::dwfl_module_getsym_info(image, index, &symbol, &address, &section, nullptr, nullptr);
    if (name == nullptr || *name == '\0' || section == SHN_UNDEF || section == SHN_ABS) continue;
    const int type = GELF_ST_TYPE(symbol.st_info);
    if (type != STT_FUNC && type != STT_OBJECT && type != STT_TLS) continue;
    if (GELF_ST_BIND(symbol.st_info) == STB_LOCAL) is_stripped_ = false;
    (type == STT_TLS ? thread_variables_ : symbols_).push_back({name, symbol.st_value, symbol.st_size, type});
  }
  std::ranges::sort(symbols_, {}, [](const DefinedSymbol& each) { return std::pair(each.address, each.size); });
}

void DebugInfo::read_units(Dwarf* dwarf) {
  std::uint8_t kind = 0;
  Dwarf_Die unit;
  Dwarf_Die split;
  int status = 0;
  for (Dwarf_CU* next = nullptr;
       (status = ::dwarf_get_units(dwarf, next, &next, nullptr, &kind, &unit, &split)) == 0;) {
    if (unit.addr == nullptr) continue;
    if (kind == DW_UT_skeleton && split.addr == nullptr) {
      gap_ = concat("a .dwo file of ", path_.native(),
                    " is missing or from another build; keep each where the compiler wrote it (.dwp is not read)");
    }
    const Die entries(kind == DW_UT_skeleton ? split : unit);
    if (kind == DW_UT_skeleton || kind == DW_UT_compile) code_units_.emplace_back(unit, entries);
    if (entries) units_.push_back(entries);
    if (kind != DW_UT_skeleton || !entries) continue;
    Dwarf* own_file = ::dwarf_cu_getdwarf(split.cu);
    for (Dwarf_CU* other = nullptr; ::dwarf_get_units(own_file, other, &other, nullptr, &kind, &unit, nullptr) == 0;) {
      if (Die(unit).tag() == DW_TAG_type_unit) units_.emplace_back(unit);
    }
  }
  if (status < 0) gap_ = concat("the debug info of ", path_.native(), " is damaged: ", ::dwarf_errmsg(-1));
}

const DefinedSymbol* DebugInfo::symbol_at(std::uint64_t address) const {
  const auto after = std::ranges::upper_bound(symbols_, address, {}, &DefinedSymbol::address);
  if (after == symbols_.begin()) return nullptr;
  const DefinedSymbol& symbol = *std::prev(after);
  return address - symbol.address < std::max<std::uint64_t>(symbol.size, 1) ? &symbol : nullptr;
}

// Unit by unit, because libdw's own lookup needs .debug_aranges, which Clang leaves out.
std::vector<reports::SourceLine> DebugInfo::lines_at(std::uint64_t address) const {
  for (const auto& [unit, entries] : code_units_) {
    if (::dwarf_haspc(unit.raw(), address) <= 0) continue;
    Dwarf_Line* line = ::dwarf_getsrc_die(unit.raw(), address);
    int number = 0;
    if (::dwarf_lineno(line, &number) != 0) continue;
    std::vector lines{source_line_in(unit, ::dwarf_linesrc(line, nullptr, nullptr), static_cast<unsigned>(number))};
    find_inlined_calls(entries, address, 0, lines);
    return lines;
  }
  return {};
}

void DebugInfo::find_variables(const Die& scope, int depth) const {
  for (const Die& child : depth < scope_depth_limit ? scope : Die()) {
    const int tag = child.tag();
    if (tag == DW_TAG_variable) {
      if (const auto place = fixed_place(child)) variables_->emplace(*place, child);
    } else if (tag == DW_TAG_namespace || tag == DW_TAG_lexical_block ||
               (tag == DW_TAG_subprogram && !child.has(DW_AT_declaration))) {
      find_variables(child, depth + 1);
    }
  }
}

Die DebugInfo::declaration_of(const DefinedSymbol& variable) const {
  if (!variables_) {
    variables_.emplace();
    for (const auto& [unit, entries] : code_units_) find_variables(entries, 0);
  }
  auto found = variables_->find({variable.type == STT_TLS, variable.address});
  // In split DWARF, GCC gives an address in the TLS segment in place of the offset.
  if (found == variables_->end() && variable.type == STT_TLS)
    found = variables_->find({true, tls_start_ + variable.address});
  return found != variables_->end() ? found->second : Die();
}

std::string readable_name(std::string_view symbol) {
  std::string name(symbol);
  if (!name.starts_with("_Z") && !name.starts_with("_R")) return name;
  const std::unique_ptr<char, decltype(&std::free)> text(::cplus_demangle(name.c_str(), DMGL_AUTO | DMGL_PARAMS),
                                                         std::free);
  return text ? replace_all(text.get(), "[abi:cxx11]", "") : name;
}

std::string variable_name(const DefinedSymbol& variable) {
  const std::string name = readable_name(variable.name);
  const std::size_t dot = name.find_last_not_of("0123456789");
  return dot != std::string::npos && name[dot] == '.' ? name.substr(0, dot) : name;
}

bool is_runtime_name(std::string_view name) {
  static constexpr auto prefixes = std::to_array<std::string_view>(
      {"std::", "core::", "alloc::", "compiler_builtins::", "memchr::", "_rust_", "__", "_Unwind_", "DW.ref.", "asan.",
       "tsan.", "_sub_I_", "swapgate::", "guard variable ", "reference temporary ",
       "(anonymous namespace)::emergency_pool"});
  if (name.starts_with('<')) name.remove_prefix(1);  // Rust's `<Type as Trait>::function`.
  return std::ranges::any_of(prefixes, [&](std::string_view prefix) { return name.starts_with(prefix); });
}

bool is_runtime_source(std::string_view file) {
  return file.empty() || file.starts_with("/usr/include/") || contains(file, "/include/c++/") ||
         file.starts_with("/rustc/") || contains(file, "/rustc-") || contains(file, "/rustlib/");
}

}  // namespace swapgate::harness
