#include "debug_info/pdb/conversion.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/mman.h>

#include <cstdlib>

#include "support/os/process.hpp"
#include "system/installation.hpp"
#include "system/packages.hpp"
#include "system/text.hpp"
#include "system/tool_error.hpp"

namespace swapgate::harness::pdb {
namespace {

// A file with no name, so that nothing is left behind however this process ends.
class MemoryFile {
 public:
  MemoryFile() : file_(os::own(::memfd_create("swapgate-pdb", MFD_CLOEXEC))) {
    if (!file_) throw ToolError("cannot make a file in memory");
  }

  [[nodiscard]] os::Handle handle() const { return file_.get(); }
  [[nodiscard]] Path path() const { return concat("/proc/self/fd/", os::descriptor_of(file_)); }

 private:
  os::OwnedHandle file_;
};

Path converter_path() {
  if (const char* chosen = std::getenv("SWAPGATE_PDB_PROGRAM")) return chosen;
  return Installation::of_this_program().programs / "swapgate-pdb";
}

// Takes the next table off the bytes.
template <class Row>
std::span<const Row> take_rows(std::string_view& bytes, std::uint64_t count) {
  static_assert(sizeof(Row) == 1 || sizeof(Row) % 4 == 0);
  if (count > bytes.size() / sizeof(Row)) throw ToolError("swapgate-pdb wrote too little");
  const std::span rows(reinterpret_cast<const Row*>(bytes.data()), count);
  bytes.remove_prefix(rows.size_bytes());
  return rows;
}

template <class Row>
std::span<const Row> rows_in(std::span<const Row> table, Range range) {
  if (std::uint64_t{range.first} + range.count > table.size()) throw Unreadable("the PDB is damaged");
  return table.subspan(range.first, range.count);
}

}  // namespace

Tables::Tables(MappedFile file) : file_(std::move(file)) {
  std::string_view bytes = file_.bytes();
  const TablesHeader& header = take_rows<TablesHeader>(bytes, 1).front();
  if (header.version != tables_version) throw ToolError("swapgate-pdb is from another version; build it again");
  types = take_rows<TypeRow>(bytes, header.types);
  parts = take_rows<PartRow>(bytes, header.parts);
  symbols = take_rows<SymbolRow>(bytes, header.symbols);
  lines = take_rows<LineRow>(bytes, header.lines);
  files = take_rows<Range>(bytes, header.files);
  folders = take_rows<Range>(bytes, header.folders);
  letters_ = take_rows<char>(bytes, header.letters);
}

const TypeRow& Tables::type(TypeId id) const { return rows_in(types, {id, 1}).front(); }

std::span<const PartRow> Tables::parts_of(const TypeRow& row) const { return rows_in(parts, row.parts); }

std::string_view Tables::text(Range range) const { return {rows_in(letters_, range).data(), range.count}; }

tl::expected<Tables, std::string> convert(const Path& file, const PdbReference& wanted) {
  const Path program = converter_path();
  if (!fs::exists(program)) {
    throw ToolError(
        "reading {} needs the program swapgate-pdb, which is built only where LLVM is installed: {}, and then run "
        "./dev build",
        file.native(), how_to_install({Software::llvm}));
  }
  const MemoryFile output;
  const MemoryFile errors;
  const std::string guid = fmt::format("{:02x}", fmt::join(wanted.guid, ""));
  const os::Exit exit = must(os::Child::spawn({.arguments = {program, "tables", file, guid, concat(wanted.age)},
                                               .output = output.handle(),
                                               .errors = errors.handle()}))
                            .wait();
  if (exit.succeeded()) return Tables(MappedFile(output.path()));
  const auto has_code = [&](ConverterExit code) {
    return exit.cause == os::Exit::Cause::exited && exit.code == static_cast<int>(code);
  };
  if (has_code(ConverterExit::other_build)) return tl::unexpected<std::string>("is from another build");
  const std::string said = read_bytes(errors.path());
  const std::string reason = has_code(ConverterExit::unreadable) ? said.substr(0, said.find('\n'))
                                                                 : "its reader ended with " + exit.describe();
  return tl::unexpected(concat("cannot be read (", replace_all(reason, ".  ", ": "), ")"));
}

std::map<std::string, std::string> demangle_all(const std::vector<std::string_view>& names) {
  if (names.empty() || !fs::exists(converter_path())) return {};
  const MemoryFile input;
  const MemoryFile output;
  write_bytes(input.path(), fmt::format("{}\n", fmt::join(names, "\n")));
  const os::Command command{
      .arguments = {converter_path(), "demangle"}, .output = output.handle(), .input = input.handle()};
  if (!must(os::Child::spawn(command)).wait().succeeded()) return {};
  const std::vector<std::string> lines = split(read_bytes(output.path()), "\n");
  if (lines.size() != names.size()) return {};  // A name has a line break in it.
  std::map<std::string, std::string> readable;
  for (std::size_t index = 0; index < names.size(); ++index) readable.emplace(names[index], lines[index]);
  return readable;
}

}  // namespace swapgate::harness::pdb
