#include <cstdio>

#include "debug_info/pdb/converter/program.hpp"

namespace swapgate::harness::pdb {
namespace {

// Such types would be taken for namesakes.
bool is_unnamed_in_zig(const Type& type) {
  if (!type.is_zig || type.is_standard) return false;
  return type.name.ends_with("__struct") || type.name.ends_with("__union") || type.name.ends_with("__enum") ||
         type.name.ends_with(":Payload");
}

// Lays a program out in rows, in which no type stands for another.
class TableWriter {
 public:
  explicit TableWriter(const Program& program) : program_(program) {
    types_.reserve(program.types.size());
    for (const Type& type : program.types) types_.push_back(type.stands_for ? TypeRow{} : row_for(type));
    for (const Symbol& symbol : program.symbols) {
      SymbolRow& row = symbols_.emplace_back(SymbolRow{symbol, add_text(symbol.name), add_file(symbol.file)});
      row.facts.type = program.plain(symbol.type);
    }
    for (const std::string& file : program.files) files_.push_back(add_file(file));
    for (const std::string& folder : program.folders) folders_.push_back(add_text(folder));
  }

  void write() const {
    const TablesHeader header{.types = types_.size(),
                              .parts = parts_.size(),
                              .symbols = symbols_.size(),
                              .lines = program_.lines.size(),
                              .files = files_.size(),
                              .folders = folders_.size(),
                              .letters = letters_.size()};
    write_rows(std::vector{header});
    write_rows(types_);
    write_rows(parts_);
    write_rows(symbols_);
    write_rows(program_.lines);
    write_rows(files_);
    write_rows(folders_);
    write_rows(letters_);
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) give_up("there is no room for its tables");
  }

 private:
  template <class Rows>
  static void write_rows(const Rows& rows) {
    if (!rows.empty()) std::fwrite(rows.data(), sizeof rows.front(), rows.size(), stdout);
  }

  Range add_text(std::string_view text) {
    if (letters_.size() + text.size() > UINT32_MAX) give_up("it has over 4 GB of names");
    const Range range{static_cast<std::uint32_t>(letters_.size()), static_cast<std::uint32_t>(text.size())};
    letters_ += text;
    return range;
  }

  Range add_file(std::string_view file) {
    const auto [known, is_new] = file_names_.try_emplace(file);
    if (is_new) known->second = add_text(file);
    return known->second;
  }

  TypeRow row_for(const Type& type) {
    TypeRow row{.facts = type, .file = add_file(type.file)};
    row.facts.inner = program_.plain(type.inner);
    row.facts.owner = program_.plain(type.owner);
    if (const auto own_size = static_cast<std::uint32_t>(own_name_of(type).size()); own_size != 0) {
      const Range name = add_text(type.name);
      row.own_name = {name.first + name.count - own_size, own_size};
      if (type.is_tagged() && !is_unnamed_in_zig(type)) row.name = name;
    }
    row.parts = {static_cast<std::uint32_t>(parts_.size()), static_cast<std::uint32_t>(type.parts.size())};
    for (const Part& part : type.parts) {
      parts_.push_back({part, add_text(part.name), add_text(part.signature), static_cast<TypeId>(types_.size())});
      parts_.back().facts.type = program_.plain(part.type);
    }
    return row;
  }

  const Program& program_;
  std::vector<TypeRow> types_;
  std::vector<PartRow> parts_;
  std::vector<SymbolRow> symbols_;
  std::vector<Range> files_;
  std::vector<Range> folders_;
  std::string letters_;
  std::unordered_map<std::string_view, Range> file_names_;
};

}  // namespace

void write_tables(const Program& program) { TableWriter(program).write(); }

}  // namespace swapgate::harness::pdb
