// Reads the functions, variables and lines of each object file, and the symbols that they all share.
#include <llvm/DebugInfo/CodeView/DebugChecksumsSubsection.h>
#include <llvm/DebugInfo/CodeView/DebugLinesSubsection.h>
#include <llvm/DebugInfo/CodeView/SymbolDeserializer.h>
#include <llvm/DebugInfo/CodeView/SymbolRecordHelpers.h>
#include <llvm/DebugInfo/MSF/MappedBlockStream.h>
#include <llvm/DebugInfo/PDB/Native/DbiStream.h>
#include <llvm/DebugInfo/PDB/Native/ISectionContribVisitor.h>
#include <llvm/DebugInfo/PDB/Native/ModuleDebugStream.h>
#include <llvm/DebugInfo/PDB/Native/PDBStringTable.h>
#include <llvm/DebugInfo/PDB/Native/SymbolStream.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/Object/COFF.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "debug_info/pdb/converter/reading.hpp"

namespace swapgate::harness::pdb {
namespace {

namespace codeview = llvm::codeview;

constexpr std::uint32_t line_number_mask = 0xffffff;
constexpr std::uint32_t first_hidden_line = 0xf00f00;  // Such numbers mark code that a debugger steps over.

template <class Record>
Record decode_symbol(const codeview::CVSymbol& raw) {
  return require(codeview::SymbolDeserializer::deserializeAs<Record>(raw));
}

// "frames(void)::count" for Microsoft's "`int __cdecl frames(void)'::`2'::count".
std::string plain_static_name(llvm::StringRef full, const std::string& own) {
  if (!full.starts_with("`")) return full.str();
  const llvm::StringRef function = full.rsplit("'::`").first.drop_front();
  return (function.contains("__cdecl ") ? function.split("__cdecl ").second : function).str() + "::" + own;
}

// A function, until its last record has been read.
struct OpenFunction {
  codeview::ProcSym symbol;
  bool is_global = false;
  std::vector<std::string> parameters;
  // Unoptimised code from MSVC does not mark its parameters. They are the first of these.
  std::vector<std::string> stack_variables;
};

class SymbolReader final : private llvm::pdb::ISectionContribVisitor {
 public:
  SymbolReader(llvm::pdb::PDBFile& file, Program& program)
      : file_(file), objects_(require(file.getPDBDbiStream())), program_(program) {
    for (const llvm::object::coff_section& each : objects_.getSectionHeaders())
      sections_.push_back(each.VirtualAddress);
  }

  void read() {
    objects_.visitSectionContributions(*this);
    for (std::uint32_t index = 0; index < objects_.modules().getModuleCount(); ++index) {
      sources_.push_back(main_source_of(index));
    }
    for (std::uint32_t index = 0; index < sources_.size(); ++index) read_object(index);
    if (file_.hasPDBSymbolStream()) {
      bool is_damaged = false;
      for (const codeview::CVSymbol& raw : require(file_.getPDBSymbolStream()).getSymbols(&is_damaged))
        add_data(raw, "");
      if (is_damaged) give_up("its stream of global symbols is damaged");
    }
    std::ranges::stable_sort(program_.lines, {}, &LineRow::address);
    place_functions();
    qualify_shared_statics();
  }

 private:
  void visit(const llvm::pdb::SectionContrib2& piece) override { visit(piece.Base); }
  void visit(const llvm::pdb::SectionContrib& piece) override {
    if (piece.Size > 0)
      objects_by_address_[address_of(piece.ISect, static_cast<std::uint32_t>(piece.Off))] = piece.Imod;
  }

  // 0 for what the linker has left out.
  [[nodiscard]] std::uint32_t address_of(std::size_t section, std::uint32_t offset) const {
    return section == 0 || section > sections_.size() ? 0 : sections_[section - 1] + offset;
  }

  // The file that was compiled, and not one of the headers. Empty for what the linker has made, and for Rust and Zig,
  // which make one object of many files.
  [[nodiscard]] std::string main_source_of(std::uint32_t object) const {
    std::string first;
    for (const llvm::StringRef name : objects_.modules().source_files(object)) {
      const std::string ending = name.rsplit('.').second.lower();
      if (ending == "c" || ending == "cc" || ending == "cpp" || ending == "cxx") return with_slashes(name);
      if (ending == "rs" || is_own_zig_source(with_slashes(name))) return {};
      if (first.empty()) first = with_slashes(name);
    }
    return first;
  }

  [[nodiscard]] std::string source_at(std::uint32_t address) const {
    const auto after = objects_by_address_.upper_bound(address);
    if (after == objects_by_address_.begin() || std::prev(after)->second >= sources_.size()) return {};
    return sources_[std::prev(after)->second];
  }

  void read_object(std::uint32_t index) {
    const llvm::pdb::DbiModuleDescriptor descriptor = objects_.modules().getModuleDescriptor(index);
    if (descriptor.getModuleStreamIndex() == llvm::pdb::kInvalidStreamIndex) return;
    llvm::pdb::ModuleDebugStreamRef stream(descriptor,
                                           require(file_.safelyCreateIndexedStream(descriptor.getModuleStreamIndex())));
    require(stream.reload());
    read_records(stream);
    read_lines(stream);
  }

  void read_records(const llvm::pdb::ModuleDebugStreamRef& stream) {
    std::optional<OpenFunction> function;
    int depth = 0;
    bool is_damaged = false;
    for (const codeview::CVSymbol& raw : stream.symbols(&is_damaged)) {
      if (depth == 0 && (raw.kind() == codeview::S_GPROC32 || raw.kind() == codeview::S_LPROC32)) {
        function = {.symbol = decode_symbol<codeview::ProcSym>(raw), .is_global = raw.kind() == codeview::S_GPROC32};
      }
      if (function && depth == 1) add_local(raw, *function);
      if (raw.kind() != codeview::S_UDT || !function) add_data(raw, function ? function->symbol.Name : "");
      if (codeview::symbolOpensScope(raw.kind())) ++depth;
      if (codeview::symbolEndsScope(raw.kind()) && depth > 0) --depth;
      if (function && depth == 0) add_function(*std::exchange(function, std::nullopt));
    }
    if (is_damaged) give_up("the symbols of an object file are damaged");
  }

  static void add_local(const codeview::CVSymbol& raw, OpenFunction& function) {
    if (raw.kind() == codeview::S_LOCAL) {
      const auto local = decode_symbol<codeview::LocalSym>(raw);
      const bool is_parameter = (local.Flags & codeview::LocalSymFlags::IsParameter) != codeview::LocalSymFlags::None;
      if (is_parameter && !local.Name.starts_with("__$")) function.parameters.push_back(local.Name.str());
    } else if (raw.kind() == codeview::S_REGREL32) {
      const auto local = decode_symbol<codeview::RegRelativeSym>(raw);
      if (!local.Name.starts_with("__$")) function.stack_variables.push_back(local.Name.str());
    }
  }

  void add_function(const OpenFunction& function) {
    const codeview::ProcSym& record = function.symbol;
    Symbol symbol{{.address = address_of(record.Segment, record.CodeOffset),
                   .size = record.CodeSize,
                   .is_global = function.is_global},
                  plain_type_name(record.Name.str())};
    if (symbol.address == 0) return;
    if (Type type = program_[record.FunctionType.getIndex()]; type.shape == Shape::function && function.is_global) {
      const auto count =
          type.parts.size() - static_cast<std::size_t>(std::ranges::count(type.parts, PartKind::ellipsis, &Part::kind));
      const auto& names = function.parameters.size() == count ? function.parameters : function.stack_variables;
      for (std::size_t index = 0; index < count && count <= names.size(); ++index)
        type.parts[index].name = names[index];
      type.name = symbol.name;
      symbol.type = program_.add(std::move(type));
    }
    program_.symbols.push_back(std::move(symbol));
  }

  // Both an object file and the shared stream may list a variable.
  void add_variable(SymbolFacts facts, llvm::StringRef name, llvm::StringRef function) {
    if (facts.address == 0 || !variables_.emplace(facts.address, name.str()).second) return;
    name = name.split("::constant$").first;  // What follows is the machinery of Rust's thread_local.
    const std::string scope = function.empty() || name.contains("::") ? "" : function.str() + "()::";
    program_.symbols.push_back({facts, plain_type_name(scope + name.str()), source_at(facts.address)});
  }

  void add_data(const codeview::CVSymbol& raw, llvm::StringRef function) {
    const bool is_global = raw.kind() == codeview::S_GDATA32 || raw.kind() == codeview::S_GTHREAD32;
    if (raw.kind() == codeview::S_GDATA32 || raw.kind() == codeview::S_LDATA32) {
      const auto data = decode_symbol<codeview::DataSym>(raw);
      add_variable({.role = SymbolRole::variable,
                    .type = data.Type.getIndex(),
                    .address = address_of(data.Segment, data.DataOffset),
                    .is_global = is_global},
                   data.Name, function);
    } else if (raw.kind() == codeview::S_GTHREAD32 || raw.kind() == codeview::S_LTHREAD32) {
      const auto data = decode_symbol<codeview::ThreadLocalDataSym>(raw);
      add_variable({.role = SymbolRole::thread_variable,
                    .type = data.Type.getIndex(),
                    .address = address_of(data.Segment, data.DataOffset),
                    .is_global = is_global},
                   data.Name, function);
    } else if (raw.kind() == codeview::S_PUB32) {
      const auto name = decode_symbol<codeview::PublicSym32>(raw);
      const std::uint32_t address = address_of(name.Segment, name.Offset);
      if (address == 0) return;
      program_.symbols.push_back(
          {{.role = SymbolRole::linker_name, .address = address, .is_global = true}, name.Name.str()});
    } else if (raw.kind() == codeview::S_UDT) {
      const auto alias = decode_symbol<codeview::UDTSym>(raw);
      if (!aliases_.emplace(alias.Type.getIndex(), alias.Name).second) return;
      program_.symbols.push_back(
          {{.role = SymbolRole::alias, .type = alias.Type.getIndex()}, plain_type_name(alias.Name.str())});
    } else if (raw.kind() == codeview::S_CONSTANT) {
      const auto constant = decode_symbol<codeview::ConstantSym>(raw);
      if (!constant.Name.contains("::DISCR")) return;
      program_.discriminants[plain_type_name(constant.Name.str())] = constant.Value.extOrTrunc(64).getZExtValue();
    }
  }

  std::uint32_t file_numbered(std::uint32_t string_id) {
    const auto [known, is_new] = files_.try_emplace(string_id, static_cast<std::uint32_t>(program_.files.size()));
    if (is_new)
      program_.files.push_back(with_slashes(require(require(file_.getStringTable()).getStringForID(string_id))));
    return known->second;
  }

  // Code that is inlined has the line of its call.
  void read_lines(const llvm::pdb::ModuleDebugStreamRef& stream) {
    const codeview::DebugChecksumsSubsectionRef sources = require(stream.findChecksumsSubsection());
    for (const codeview::DebugSubsectionRecord& subsection : stream.subsections()) {
      if (subsection.kind() != codeview::DebugSubsectionKind::Lines) continue;
      codeview::DebugLinesSubsectionRef lines;
      require(lines.initialize(llvm::BinaryStreamReader(subsection.getRecordData())));
      const std::uint32_t start = address_of(lines.header()->RelocSegment, lines.header()->RelocOffset);
      if (start == 0) continue;
      for (const codeview::LineColumnEntry& block : lines) {
        const auto source = sources.getArray().at(block.NameIndex);
        if (source == sources.end()) give_up("a line is in a file that it does not list");
        add_lines(
            block,
            {.address = start, .end = start + lines.header()->CodeSize, .file = file_numbered(source->FileNameOffset)});
      }
    }
  }

  void add_lines(const codeview::LineColumnEntry& block, const LineRow& whole) {
    for (const codeview::LineNumberEntry& entry : block.LineNumbers) {
      const std::uint32_t line = entry.Flags & line_number_mask;
      if (line == 0 || line >= first_hidden_line) continue;
      program_.lines.push_back(
          {.address = whole.address + entry.Offset, .end = whole.end, .line = line, .file = whole.file});
    }
  }

  void place_functions() {
    for (const Symbol& symbol : program_.symbols) {
      if (symbol.role != SymbolRole::function || symbol.type == no_type) continue;
      const auto first = std::ranges::lower_bound(program_.lines, symbol.address, {}, &LineRow::address);
      if (first == program_.lines.end() || first->address - symbol.address >= symbol.size) continue;
      program_.types[symbol.type].file = program_.files[first->file];
      program_.types[symbol.type].line = first->line;
    }
  }

  // A static of an inline function is listed outside of that, under its own name. The linker's name has the function.
  void qualify_shared_statics() {
    std::unordered_map<std::uint32_t, std::string> linker_names;
    for (const Symbol& symbol : program_.symbols) {
      if (symbol.role == SymbolRole::linker_name) linker_names.emplace(symbol.address, symbol.name);
    }
    for (Symbol& symbol : program_.symbols) {
      const bool is_variable = symbol.role == SymbolRole::variable || symbol.role == SymbolRole::thread_variable;
      const auto known = linker_names.find(symbol.address);
      if (!is_variable || known == linker_names.end() || symbol.name.find("::") != std::string::npos) continue;
      const std::string full = demangled(known->second);
      if (!full.ends_with("::" + symbol.name)) continue;
      symbol.name = plain_static_name(full, symbol.name);
    }
  }

  llvm::pdb::PDBFile& file_;
  llvm::pdb::DbiStream& objects_;
  Program& program_;
  std::vector<std::uint32_t> sections_;  // Their addresses.
  std::vector<std::string> sources_;     // Of each object file.
  std::map<std::uint32_t, std::uint32_t> objects_by_address_;
  std::unordered_map<std::uint32_t, std::uint32_t> files_;  // Their numbers, by their ids among the strings.
  std::set<std::pair<std::uint32_t, std::string>> variables_;
  std::set<std::pair<TypeId, std::string>> aliases_;
};

}  // namespace

std::string demangled(const std::string& symbol) {
  if (!symbol.starts_with('?')) return llvm::demangle(symbol);
  constexpr int omissions = llvm::MSDF_NoAccessSpecifier | llvm::MSDF_NoCallingConvention | llvm::MSDF_NoReturnType |
                            llvm::MSDF_NoMemberType | llvm::MSDF_NoVariableType;
  const std::unique_ptr<char, decltype(&std::free)> text(
      llvm::microsoftDemangle(symbol, nullptr, nullptr, static_cast<llvm::MSDemangleFlags>(omissions)), std::free);
  return text ? text.get() : symbol;
}

void read_symbols(llvm::pdb::PDBFile& file, Program& program) { SymbolReader(file, program).read(); }

}  // namespace swapgate::harness::pdb
