#include "support/os/memory.hpp"

#include <cstring>

#include "support/os/block.hpp"
#include "win32.hpp"

namespace swapgate::os {
namespace {

// Windows knows the size of shared memory only in whole pages, so its first page says how much follows.
constexpr std::size_t page_bytes = 4096;

}  // namespace

Result<Mapping> Mapping::map(std::uintptr_t address, std::size_t size, int protection, int flags, int /*file*/) {
  void* start =
      ::VirtualAlloc(reinterpret_cast<void*>(address), size, static_cast<DWORD>(flags), static_cast<DWORD>(protection));
  if (start == nullptr) return failure("map", "memory");
  Mapping mapping;
  mapping.bytes_ = {static_cast<std::byte*>(start), size};
  return mapping;
}

Result<Mapping> Mapping::anonymous(std::size_t size) {
  return map(0, size, PAGE_READWRITE, MEM_RESERVE | MEM_COMMIT, -1);
}

Result<Mapping> Mapping::guard(AddressRange range) {
  return map(range.begin, range.end - range.begin, PAGE_NOACCESS, MEM_RESERVE, -1);
}

Result<Mapping> Mapping::shared(const OwnedHandle& memory) {
  auto* view = static_cast<std::byte*>(::MapViewOfFile(object_of(memory.get()).native(), FILE_MAP_WRITE, 0, 0, 0));
  if (view == nullptr) return failure("map", "shared memory");
  std::size_t size = 0;
  std::memcpy(&size, view, sizeof size);
  Mapping mapping;
  mapping.bytes_ = {view + page_bytes, size};
  return mapping;
}

Mapping::~Mapping() {
  MEMORY_BASIC_INFORMATION region{};
  if (bytes_.data() == nullptr || ::VirtualQuery(bytes_.data(), &region, sizeof region) == 0) return;
  if (region.Type == MEM_MAPPED) {
    ::UnmapViewOfFile(region.AllocationBase);
  } else {
    ::VirtualFree(region.AllocationBase, 0, MEM_RELEASE);
  }
}

// It has no name, so that only a process which is given the handle can reach it.
Result<OwnedHandle> create_shared_memory(const char* /*name*/, std::size_t size) {
  const std::size_t whole = page_bytes + size;
  NativeHandle memory =
      own_native(::CreateFileMappingW(INVALID_HANDLE_VALUE, nullptr, PAGE_READWRITE, static_cast<DWORD>(whole >> 32U),
                                      static_cast<DWORD>(whole), nullptr));
  void* view = memory ? ::MapViewOfFile(memory.get(), FILE_MAP_WRITE, 0, 0, page_bytes) : nullptr;
  if (view == nullptr) return failure("create", "shared memory");
  std::memcpy(view, &size, sizeof size);
  ::UnmapViewOfFile(view);
  return make_object(std::move(memory));
}

// It only reads, since another thread may be writing there.
void touch(std::span<const std::byte> bytes, Access /*access*/) noexcept {
  for (std::size_t offset = 0; offset < bytes.size(); offset += page_bytes) {
    [[maybe_unused]] const char touched = *reinterpret_cast<const volatile char*>(&bytes[offset]);
  }
}

// Large pages take a privilege here.
void prefer_huge_pages(std::span<const std::byte> /*bytes*/) noexcept {}

bool address_sanitizer_present() {
  static const bool present = ::GetModuleHandleW(L"clang_rt.asan_dynamic-x86_64.dll") != nullptr ||
                              ::GetModuleHandleW(L"libclang_rt.asan_dynamic-x86_64.dll") != nullptr;
  return present;
}

}  // namespace swapgate::os
