#include "targets/linux/sanitizer_trouble.hpp"

#include <sys/personality.h>
#include <sys/resource.h>

#include <algorithm>
#include <array>

#include "system/text.hpp"
#include "targets/linux/process_rights.hpp"
#include "targets/linux/processes.hpp"

namespace swapgate::harness {
namespace {

// What the runtimes of GCC and Clang print when the addresses that they need are taken or refused.
constexpr auto address_complaints = std::to_array<std::string_view>({
    "Shadow memory range interleaves with an existing memory mapping",
    "ReserveShadowMemoryRange failed",
    "Failed to protect the shadow gap",
    "FATAL: ThreadSanitizer: unexpected memory mapping",
    "FATAL: ThreadSanitizer: memory layout is incompatible",
    "FATAL: ThreadSanitizer: unexpectedly found incompatible memory layout",
    "FATAL: ThreadSanitizer can not mmap the shadow memory",
    "FATAL: ThreadSanitizer can not protect",
    "FATAL: MemorySanitizer can not mmap the shadow memory",
    "ThreadSanitizer setrlimit() failed",
    "was unable to disable ASLR",
    "((personality(old_personality | ADDR_NO_RANDOMIZE))) != ((-1))",
    "((kSpaceBeg)) == ((address_range.Init(",
});

constexpr std::string_view deadly_signal_line = "Sanitizer:DEADLYSIGNAL";

unsigned long own_personality() {
  constexpr unsigned long only_asks = 0xffffffff;
  return static_cast<unsigned long>(std::max(::personality(only_asks), 0));
}

bool has_random_addresses() { return (own_personality() & ADDR_NO_RANDOMIZE) == 0; }

bool could_turn_off_randomisation() {
  const unsigned long before = own_personality();
  const bool could = turn_off_address_randomisation();
  ::personality(before);
  return could;
}

template <class Resource>
rlim_t soft_limit_of(Resource resource) {
  rlimit limit{};
  ::getrlimit(resource, &limit);
  return limit.rlim_cur;
}

std::string_view cure_for_addresses() {
  // Linux leaves room for the whole stack above the libraries, which moves them.
  constexpr rlim_t large_stack_bytes = rlim_t{1} << 36U;
  if (soft_limit_of(RLIMIT_AS) != RLIM_INFINITY || soft_limit_of(RLIMIT_DATA) != RLIM_INFINITY)
    return "It reserves terabytes of addresses, and they are limited here: run `ulimit -v unlimited -d unlimited`";
  if (soft_limit_of(RLIMIT_STACK) >= large_stack_bytes)
    return "The limit of the stack is so large that Linux puts the libraries there: run `ulimit -s 8192`";
  if (!has_random_addresses()) {
    return "Address randomisation is already off, so look for a preloaded library, a fixed link address, an emulator "
           "or a wrapper that turns it on again";
  }
  if (could_turn_off_randomisation()) {
    return "The usual reason is vm.mmap_rnd_bits=32, as on Ubuntu 24.04: put `setarch -R` before `swapgate`, or run "
           "`sudo sysctl vm.mmap_rnd_bits=28`";
  }
  return "The usual reason is vm.mmap_rnd_bits=32, as on Ubuntu 24.04, and this container does not let Swapgate turn "
         "address randomisation off. Run `sudo sysctl vm.mmap_rnd_bits=28` on its host, or start it with "
         "`--security-opt seccomp=unconfined`";
}

[[noreturn]] void refuse_for_addresses(std::string_view sign) {
  throw SanitizerTrouble(
      "a sanitizer cannot start on this machine, since it cannot have the addresses that it needs "
      "({}). {}.",
      sign, cure_for_addresses());
}

std::string_view line_around(std::string_view text, std::size_t position) {
  text.remove_prefix(text.rfind('\n', position) + 1);
  return take_word(text, '\n');
}

std::size_t count_of(std::string_view part, std::string_view text) {
  std::size_t count = 0;
  for (auto at = text.find(part); at != std::string_view::npos; at = text.find(part, at + part.size())) ++count;
  return count;
}

// An old AddressSanitizer maps its heap over a program that Linux has put there. Its signal handler then faults without
// end. A real crash gives that line once, and then a report.
bool faults_without_end(std::string_view output) {
  constexpr std::size_t unexplained_lines = 1000;
  return count_of(deadly_signal_line, output) > count_of("ERROR: ", output) + unexplained_lines;
}

// If its tracer crashed, it could attach, and the subject may have damaged what it read.
bool cannot_stop_threads(std::string_view output) {
  return contains(output, "ptrace appears to be blocked") ||
         (contains(output, "LeakSanitizer has encountered a fatal error") && !contains(output, "Tracer caught signal"));
}

}  // namespace

bool turn_off_address_randomisation() { return ::personality(own_personality() | ADDR_NO_RANDOMIZE) != -1; }

void require_working_sanitizers(std::string_view output) {
  for (const std::string_view complaint : address_complaints) {
    const std::size_t position = output.find(complaint);
    if (position != std::string_view::npos) refuse_for_addresses(line_around(output, position));
  }
  if (faults_without_end(output)) refuse_for_addresses("it prints DEADLYSIGNAL without end");
  if (cannot_stop_threads(output)) {
    throw SanitizerTrouble(
        "LeakSanitizer cannot look for leaks on this machine, since it may not stop the program's threads with ptrace: "
        "{}.",
        cure_for_denied_ptrace);
  }
}

// A runtime reads its suppressions once its memory is in place, and gives up if it cannot.
void require_sanitizer_starts(const Path& program) {
  const std::string options = "=handle_segv=0:verify_asan_link_order=0:suppressions=/dev/null/none";
  // With 32 random bits, GCC 12's AddressSanitizer dies in one start of four. All of 40 then live once in 100,000 runs.
  const int starts = has_random_addresses() ? 40 : 1;
  for (int start = 0; start < starts; ++start) {
    const Finished finished = run_to_end(
        {.arguments = {program},
         .environment = {"ASAN_OPTIONS" + options, "TSAN_OPTIONS" + options, "LSAN_OPTIONS=", "UBSAN_OPTIONS="}});
    require_working_sanitizers(finished.output);
    if (finished.exit.cause == os::Exit::Cause::crashed && !contains(finished.output, "suppressions"))
      refuse_for_addresses(concat(program.filename().native(), " ends with ", finished.exit.describe(), " at once"));
  }
}

}  // namespace swapgate::harness
