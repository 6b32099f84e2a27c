// libdw gives a unit's files only with all of its lines, and rejects the padding that Zig's own back end puts between
// those. So the header of such a table is read here, as section 6.2.4 of DWARF 5 describes it.
#include "debug_info/dwarf/zig/file_table.hpp"

#include <dwarf.h>
#include <gelf.h>

#include <algorithm>

#include "system/text.hpp"

namespace swapgate::harness::dwarf::zig {
namespace {

std::string_view section_named(const Die& unit, std::string_view name) {
  Elf* file = ::dwarf_getelf(::dwarf_cu_getdwarf(unit.raw()->cu));
  std::size_t names = 0;
  if (::elf_getshdrstrndx(file, &names) != 0) return {};
  for (Elf_Scn* section = nullptr; (section = ::elf_nextscn(file, section)) != nullptr;) {
    GElf_Shdr header;
    const char* its_name = ::gelf_getshdr(section, &header) != nullptr ? ::elf_strptr(file, names, header.sh_name) : "";
    const Elf_Data* data = its_name != nullptr && name == its_name ? ::elf_getdata(section, nullptr) : nullptr;
    if (data != nullptr && data->d_buf != nullptr) return {static_cast<const char*>(data->d_buf), data->d_size};
  }
  return {};
}

// Reads the header of a 32-bit table of lines, with the forms that Zig uses.
class FileTableReader {
 public:
  explicit FileTableReader(const Die& unit)
      : rest_(section_named(unit, ".debug_line")), strings_(section_named(unit, ".debug_line_str")) {
    take(unit.number(DW_AT_stmt_list).value_or(UINT64_MAX));
  }

  std::vector<Path> read() {
    constexpr std::size_t bytes_before_opcode_base = 11;
    take(4);
    if (fixed(2) != 5) return {};
    take(bytes_before_opcode_base);
    take(fixed(1) - 1);  // The number of operands of each standard opcode.
    const std::vector<Path> folders = read_paths({});
    return read_paths(folders);
  }

 private:
  std::string_view take(std::uint64_t count) {
    if (count > rest_.size()) throw Unreadable("the debug info is damaged: a table of files is cut short");
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  std::uint64_t fixed(std::size_t size) {
    std::uint64_t number = 0;
    for (std::size_t index = 0; index < size; ++index) {
      number |= std::uint64_t{static_cast<std::uint8_t>(take(1).front())} << (8 * index);
    }
    return number;
  }

  std::uint64_t leb128() {
    std::uint64_t number = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      const std::uint64_t byte = fixed(1);
      number |= (byte & 0x7fU) << shift;
      if (byte < 0x80) break;
    }
    return number;
  }

  std::uint64_t value_in(std::uint64_t form) {
    switch (form) {
      case DW_FORM_data1: return fixed(1);
      case DW_FORM_data2: return fixed(2);
      case DW_FORM_line_strp: return fixed(4);
      case DW_FORM_udata: return leb128();
      default: throw Unreadable(concat("a table of files has the unknown DWARF form ", form));
    }
  }

  // The folders and the files are listed alike: first what each entry has, and then the entries.
  std::vector<Path> read_paths(const std::vector<Path>& folders) {
    std::vector<std::pair<std::uint64_t, std::uint64_t>> columns(fixed(1));
    for (auto& [content, form] : columns) {
      content = leb128();
      form = leb128();
    }
    std::vector<Path> paths;
    for (std::uint64_t left = leb128(); left > 0 && !columns.empty(); --left) {
      Path folder;
      std::string_view name;
      for (const auto& [content, form] : columns) {
        const std::uint64_t value = value_in(form);
        if (content == DW_LNCT_directory_index && value < folders.size()) folder = folders[value];
        if (content == DW_LNCT_path) name = strings_.substr(std::min<std::uint64_t>(value, strings_.size()));
      }
      paths.push_back(folder / take_word(name, '\0'));
    }
    return paths;
  }

  std::string_view rest_;
  std::string_view strings_;
};

}  // namespace

std::vector<Path> files_of(const Die& unit) {
  std::vector<Path> paths;
  Dwarf_Files* files = nullptr;
  std::size_t count = 0;
  if (unit.number(DW_AT_language) != DW_LANG_C99) {
    paths = FileTableReader(unit).read();
  } else if (::dwarf_getsrcfiles(unit.raw(), &files, &count) != 0) {
    return paths;
  }
  for (std::size_t index = 0; index < count; ++index) {
    const char* file = ::dwarf_filesrc(files, index, nullptr, nullptr);
    paths.emplace_back(file != nullptr ? file : "");
  }
  for (Path& path : paths) path = (Path(unit.text(DW_AT_comp_dir)) / path).lexically_normal();
  return paths;
}

}  // namespace swapgate::harness::dwarf::zig
