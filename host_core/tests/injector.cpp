#include "injector.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <new>

#include "support/os/interception.hpp"

namespace swapgate::testing {
namespace {

std::atomic<long> points;
std::atomic<long> fatal_point;  // 0 while disarmed.
std::atomic<Manner> manner;
std::atomic<Points> counted;
std::atomic<const char*> marker_file;

bool strikes() {
  const long point = ++points;
  const long fatal = fatal_point;
  if (fatal == 0 || point < fatal || (point > fatal && manner == Manner::once)) return false;
  if (const char* marker = marker_file.exchange(nullptr)) ::close(::creat(marker, 0666));
  if (manner == Manner::kill) std::raise(SIGKILL);
  return true;
}

[[maybe_unused]] const bool seam_is_watched =
    (os::set_interceptor([](const char*) { return strikes() ? ENOSPC : 0; }), true);

}  // namespace

void arm(Manner failure, int nth, const char* marker, Points which) {
  counted = which;
  manner = failure;
  marker_file = marker;
  fatal_point = points + nth;
}

bool disarm() {
  counted = Points::all;
  return fatal_point.exchange(0) <= points;
}

long points_passed() { return points; }

}  // namespace swapgate::testing

void* operator new(std::size_t size, const std::nothrow_t&) noexcept {
  using namespace swapgate::testing;
  return counted == Points::all && strikes() ? nullptr : std::malloc(size);
}
void* operator new(std::size_t size) {
  if (void* block = operator new(size, std::nothrow)) return block;
  throw std::bad_alloc();
}
void* operator new[](std::size_t size) { return operator new(size); }
void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, std::size_t) noexcept { std::free(block); }
void operator delete[](void* block) noexcept { std::free(block); }
void operator delete[](void* block, std::size_t) noexcept { std::free(block); }
