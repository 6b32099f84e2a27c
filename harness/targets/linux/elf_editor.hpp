// Changes an ELF library in small ways that keep its size, its sections and its debug info.
#pragma once

#include <elf.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace swapgate::harness {

// The entry point in an ELF header, or 0 if the bytes end before it.
std::uint64_t entry_point_in(std::string_view bytes);
// Whether the bytes are an ELF file that reaches the end of its segments and of its section table.
bool is_whole_elf(std::string_view bytes);
// The offset of the last byte that the loader maps.
std::size_t last_loaded_byte(std::string_view bytes);

// One library's bytes. A change that this library gives no room for returns false.
class ElfEditor {
 public:
  // Throws unless it is a whole x86-64 library whose headers are mapped at its base.
  explicit ElfEditor(std::string bytes);

  [[nodiscard]] const std::string& bytes() const { return bytes_; }
  std::string take_bytes() { return std::move(bytes_); }
  // Where it tells the loader to look for other libraries.
  [[nodiscard]] std::string search_path() const;

  void set_entry_point(std::uint64_t address);
  void set_machine(std::uint16_t machine);
  bool add_loader_flags(std::uint64_t flags);
  bool hide_exports();
  bool add_unresolved_import();
  bool add_missing_library();
  // Writes over some of its code, and has the loader run that before any other.
  bool set_first_constructor(std::string_view code);
  bool overwrite_code(std::uint64_t address, std::string_view code);

 private:
  // A record, and where in the file it is.
  template <class Record>
  struct Placed {
    std::size_t offset = 0;
    Record value;
  };

  template <class Record>
  [[nodiscard]] std::vector<Placed<Record>> table(std::size_t offset, std::size_t count) const;
  template <class Record>
  void write(const Placed<Record>& record);

  [[nodiscard]] std::vector<Placed<Elf64_Dyn>> dynamic_entries() const;
  [[nodiscard]] std::vector<Placed<Elf64_Sym>> dynamic_symbols() const;
  [[nodiscard]] std::uint64_t dynamic_value(std::int64_t tag) const;
  [[nodiscard]] std::string_view dynamic_text(std::uint64_t index) const;
  // The size of the file if that address is not in it.
  [[nodiscard]] std::size_t offset_of(std::uint64_t address) const;
  bool add_dynamic_entry(std::int64_t tag, std::uint64_t value);
  bool set_dynamic_entry(std::int64_t tag, std::uint64_t value);

  std::string bytes_;
  Elf64_Ehdr header_{};
  std::vector<Placed<Elf64_Phdr>> segments_;
  std::vector<Placed<Elf64_Shdr>> sections_;
};

}  // namespace swapgate::harness
