#include "support/os/memory.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/os/block.hpp"
#include "system_call.hpp"

namespace swapgate::os {
namespace {

void advise(std::span<const std::byte> bytes, int advice) noexcept {
  const auto begin = reinterpret_cast<std::uintptr_t>(bytes.data());
  const std::uintptr_t slack = begin % static_cast<std::uintptr_t>(::getpagesize());
  ::madvise(reinterpret_cast<void*>(begin - slack), bytes.size() + slack, advice);
}

}  // namespace

Result<Mapping> Mapping::map(std::uintptr_t address, std::size_t size, int protection, int flags, int file) {
  void* start =
      intercepted("mmap") ? MAP_FAILED : ::mmap(reinterpret_cast<void*>(address), size, protection, flags, file, 0);
  if (start == MAP_FAILED) return failure("map", "memory");
  Mapping mapping;
  mapping.bytes_ = {static_cast<std::byte*>(start), size};
  return mapping;
}

Result<Mapping> Mapping::anonymous(std::size_t size) {
  return map(0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1);
}

Result<Mapping> Mapping::shared(const OwnedHandle& memory) {
  struct stat status{};
  if (system_call("fstat", [&] { return ::fstat(descriptor_of(memory), &status); }) != 0)
    return failure("map", "shared memory");
  return map(0, static_cast<std::size_t>(status.st_size), PROT_READ | PROT_WRITE, MAP_SHARED, descriptor_of(memory));
}

Result<Mapping> Mapping::guard(AddressRange range) {
  return map(range.begin, range.end - range.begin, PROT_NONE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1);
}

Mapping::~Mapping() {
  if (!bytes_.empty()) ::munmap(bytes_.data(), bytes_.size());
}

Result<OwnedHandle> create_shared_memory(const char* name, std::size_t size) {
  OwnedHandle memory =
      own(system_call("memfd_create", [&] { return ::memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING); }));
  // Sealed, so that one side cannot make the other's mapping fault.
  if (!memory ||
      system_call("ftruncate", [&] { return ::ftruncate(descriptor_of(memory), static_cast<off_t>(size)); }) != 0 ||
      system_call("seal", [&] { return ::fcntl(descriptor_of(memory), F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_SEAL); }) !=
          0) {
    return failure("create", "shared memory");
  }
  return memory;
}

// Linux has these since 5.14.
void touch(std::span<const std::byte> bytes, Access access) noexcept {
  advise(bytes, access == Access::write ? MADV_POPULATE_WRITE : MADV_POPULATE_READ);
}

void prefer_huge_pages(std::span<const std::byte> bytes) noexcept { advise(bytes, MADV_HUGEPAGE); }

bool address_sanitizer_present() {
  static const bool present = ::dlsym(RTLD_DEFAULT, "__asan_init") != nullptr;
  return present;
}

}  // namespace swapgate::os
