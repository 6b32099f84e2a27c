#include "images.hpp"

// After windows.h.
#include <psapi.h>

namespace swapgate::os {
namespace {

template <class Item>
Item* part_of(HMODULE image, std::uintptr_t offset) {
  return reinterpret_cast<Item*>(reinterpret_cast<std::uintptr_t>(image) + offset);
}

const IMAGE_OPTIONAL_HEADER& header_of(HMODULE image) {
  const auto start = static_cast<std::uintptr_t>(part_of<IMAGE_DOS_HEADER>(image, 0)->e_lfanew);
  return part_of<IMAGE_NT_HEADERS>(image, start)->OptionalHeader;
}

}  // namespace

// Another thread may load or unload one between two calls.
std::vector<HMODULE> loaded_images() {
  std::vector<HMODULE> images;
  for (DWORD needed = sizeof(HMODULE); needed != images.size() * sizeof(HMODULE);) {
    images.resize(needed / sizeof(HMODULE));
    if (!::K32EnumProcessModules(::GetCurrentProcess(), images.data(), needed, &needed)) return {};
  }
  return images;
}

AddressRange range_of(HMODULE image) noexcept {
  const auto begin = reinterpret_cast<std::uintptr_t>(image);
  return {begin, begin + header_of(image).SizeOfImage};
}

void for_each_import(HMODULE image, const std::function<void(const ImportSlot&)>& visit) {
  const DWORD table = header_of(image).DataDirectory[IMAGE_DIRECTORY_ENTRY_IMPORT].VirtualAddress;
  if (table == 0) return;
  for (const auto* library = part_of<IMAGE_IMPORT_DESCRIPTOR>(image, table); library->Name != 0; ++library) {
    if (library->OriginalFirstThunk == 0) continue;  // The loader has written over its only list of names.
    void** slot = part_of<void*>(image, library->FirstThunk);
    for (const auto* entry = part_of<ULONGLONG>(image, library->OriginalFirstThunk); *entry != 0; ++entry, ++slot) {
      const char* name = IMAGE_SNAP_BY_ORDINAL(*entry) ? "" : part_of<char>(image, *entry + sizeof(WORD));
      visit({.library = part_of<char>(image, library->Name), .name = name, .slot = slot});
    }
  }
}

void redirect(const ImportSlot& import, void* function) noexcept {
  void* const slot = static_cast<void*>(import.slot);
  DWORD protection = 0;
  if (!::VirtualProtect(slot, sizeof function, PAGE_READWRITE, &protection)) return;
  *import.slot = function;
  ::VirtualProtect(slot, sizeof function, protection, &protection);
}

}  // namespace swapgate::os
