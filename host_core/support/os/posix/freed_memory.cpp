#include "support/os/freed_memory.hpp"

#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <string_view>

#include "support/os/watched_imports.hpp"

namespace swapgate::os {
namespace {

// The marks of each GiB are mapped when it is first freed in, and cost nothing until they are touched.
constexpr unsigned region_bits = 30;
constexpr std::size_t marks_in_region = std::size_t{1} << (region_bits - granule_bits);

using Region = std::atomic<std::uint8_t*>;
std::atomic<Region*> freed_regions;

void* map_zeros(std::size_t size) {
  void* memory = ::mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return memory != MAP_FAILED ? memory : nullptr;
}

template <class Item>
[[gnu::noinline]] Item* map_once(std::atomic<Item*>& slot, std::size_t count) {
  Item* present = nullptr;
  auto* made = static_cast<Item*>(map_zeros(count * sizeof(Item)));
  if (made == nullptr || slot.compare_exchange_strong(present, made)) return made;
  ::munmap(static_cast<void*>(made), count * sizeof(Item));
  return present;
}

// Null if there are none.
[[gnu::always_inline]] inline std::uint8_t* marks_at(std::uintptr_t address, bool makes_them) {
  Region* regions = freed_regions.load(std::memory_order_acquire);
  if (regions == nullptr || address >> address_bits != 0) return nullptr;
  Region& region = regions[address >> region_bits];
  std::uint8_t* marks = region.load(std::memory_order_acquire);
  if (marks == nullptr && makes_them) marks = map_once(region, marks_in_region);
  return marks != nullptr ? marks + ((address >> granule_bits) % marks_in_region) : nullptr;
}

const WatchedImport* watched_import(std::string_view name) {
  using Word = std::uintptr_t;
  static const std::array imports{
      import_row<0>("_Znwm", watched_new<0>),
      import_row<1>("_Znam", watched_new<1>),
      import_row<2>("_ZnwmRKSt9nothrow_t", watched_new<2, Word>),
      import_row<3>("_ZnamRKSt9nothrow_t", watched_new<3, Word>),
      import_row<4>("_ZnwmSt11align_val_t", watched_new<4, Word>),
      import_row<5>("_ZnamSt11align_val_t", watched_new<5, Word>),
      import_row<6>("malloc", watched_new<6>),
      import_row<7>("calloc", watched_calloc<7>),
      import_row<8>("_ZdlPv", watched_delete<8>),
      import_row<9>("_ZdlPvSt11align_val_t", watched_delete<9, Word>),
      import_row<10>("_ZdlPvm", watched_sized_delete<10>),
      import_row<11>("_ZdlPvmSt11align_val_t", watched_sized_delete<11, Word>),
  };
  const auto* const found = std::ranges::find(imports, name, &WatchedImport::name);
  return found != imports.end() ? found : nullptr;
}

// The tables through which the loader has bound one library.
class BoundImports {
 public:
  explicit BoundImports(const dl_phdr_info& image) : base_(image.dlpi_addr) {
    const auto page = static_cast<std::uintptr_t>(::getpagesize());
    for (const auto& segment : std::span(image.dlpi_phdr, image.dlpi_phnum)) {
      const std::uintptr_t begin = base_ + segment.p_vaddr;
      if (segment.p_type == PT_DYNAMIC) dynamic_ = reinterpret_cast<const ElfW(Dyn)*>(begin);
      if (segment.p_type == PT_GNU_RELRO) sealed_ = {begin / page * page, (begin + segment.p_memsz) / page * page};
    }
  }

  void redirect() const {
    const auto protect = [&](int protection) {
      return sealed_.begin == sealed_.end ||
             ::mprotect(reinterpret_cast<void*>(sealed_.begin), sealed_.end - sealed_.begin, protection) == 0;
    };
    if (dynamic_ == nullptr || !protect(PROT_READ | PROT_WRITE)) return;
    redirect(DT_JMPREL, DT_PLTRELSZ);
    redirect(DT_RELA, DT_RELASZ);
    protect(PROT_READ);
  }

 private:
  [[nodiscard]] std::uintptr_t entry(int tag) const {
    const ElfW(Dyn)* each = dynamic_;
    while (each->d_tag != DT_NULL && each->d_tag != tag) ++each;
    return each->d_tag == tag ? each->d_un.d_val : 0;
  }
  // The loader makes these absolute where it can write them.
  template <class Item>
  [[nodiscard]] const Item* table(int tag) const {
    return reinterpret_cast<const Item*>(entry(tag) + (entry(tag) < base_ ? base_ : 0));
  }

  void redirect(int table_tag, int size_tag) const {
    for (const auto& relocation : std::span(table<ElfW(Rela)>(table_tag), entry(size_tag) / sizeof(ElfW(Rela)))) {
      const auto type = ELF64_R_TYPE(relocation.r_info);
      if (type != R_X86_64_JUMP_SLOT && type != R_X86_64_GLOB_DAT) continue;
      const auto& symbol = table<ElfW(Sym)>(DT_SYMTAB)[ELF64_R_SYM(relocation.r_info)];
      const WatchedImport* import =
          symbol.st_shndx == SHN_UNDEF ? watched_import(table<char>(DT_STRTAB) + symbol.st_name) : nullptr;
      if (import == nullptr) continue;
      auto* slot = reinterpret_cast<void**>(base_ + relocation.r_offset);
      if (import->wrap(*slot)) *slot = import->wrapper;
    }
  }

  std::uintptr_t base_;
  const ElfW(Dyn) * dynamic_ = nullptr;
  AddressRange sealed_;
};

template <class Visit>
void for_each_image(Visit visit) {
  const auto call = [](dl_phdr_info* image, std::size_t, void* visitor) {
    (*static_cast<Visit*>(visitor))(*image);
    return 0;
  };
  ::dl_iterate_phdr(call, &visit);
}

std::string_view folder_of(const dl_phdr_info& image) {
  const std::string_view path = image.dlpi_name;
  return path.substr(0, path.rfind('/') + 1);
}

}  // namespace

// The allocator orders the threads that have one block in turn.
__attribute__((no_sanitize("thread"))) void mark_block(const void* block, std::size_t size, bool is_freed) {
  const auto address = reinterpret_cast<std::uintptr_t>(block);
  std::uint8_t* marks = address != 0 ? marks_at(address, is_freed) : nullptr;
  if (marks == nullptr) return;
  const std::uint8_t mark = is_freed ? 1 : 0;
  const std::size_t room = marks_in_region - ((address >> granule_bits) % marks_in_region);
  const std::size_t count = (size + (1U << granule_bits) - 1) >> granule_bits;
  if (count - 1 < 3 && count <= room) {  // Most blocks are that small.
    if (is_freed || (marks[0] | marks[count / 2] | marks[count - 1]) != 0)
      marks[0] = marks[count / 2] = marks[count - 1] = mark;
    return;
  }
  std::memset(marks, mark, std::min(count, room));
  if (count > room)
    mark_block(static_cast<const char*>(block) + (room << granule_bits), size - (room << granule_bits), is_freed);
}

void watch_allocations(AddressRange library) noexcept {
  if (library.begin == library.end) return;
  if (freed_regions == nullptr) map_once(freed_regions, std::size_t{1} << (address_bits - region_bits));
  std::string_view folder;
  for_each_image([&](const dl_phdr_info& image) {
    if (library.contains(image.dlpi_addr)) folder = folder_of(image);
  });
  for_each_image([&](const dl_phdr_info& image) {
    if (!folder.empty() && folder_of(image) == folder) BoundImports(image).redirect();
  });
}

__attribute__((no_sanitize("thread"))) bool was_freed(const void* address) noexcept {
  const std::uint8_t* mark = marks_at(reinterpret_cast<std::uintptr_t>(address), false);
  return mark != nullptr && *mark != 0;
}

}  // namespace swapgate::os
