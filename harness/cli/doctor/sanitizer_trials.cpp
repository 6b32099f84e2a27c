#include "cli/doctor/sanitizer_trials.hpp"

#include <array>

#include "gate/generator/toolchain.hpp"
#include "gate/runner/sanitized_start.hpp"
#include "system/text.hpp"
#include "targets/linux/processes.hpp"
#include "targets/linux/sanitizer_trouble.hpp"

namespace swapgate::harness {
namespace {

// A relaxed flag puts the two writes in order, and is no synchronisation.
constexpr std::string_view program_with_a_race = R"(
#include <pthread.h>
int shared, is_written;
void* write_it(void* unused) { shared = 1; __atomic_store_n(&is_written, 1, __ATOMIC_RELAXED); return unused; }
int main(void) {
  pthread_t other;
  if (pthread_create(&other, 0, write_it, 0) != 0) return 1;
  while (!__atomic_load_n(&is_written, __ATOMIC_RELAXED)) continue;
  shared = 2;
  return pthread_join(other, 0);
})";

constexpr auto trials_of_sanitizers = std::to_array<SanitizerTrial>({
    {.name = "AddressSanitizer",
     .flag = "address",
     .runtime_of_gcc = Software::gcc_address_sanitizer,
     .bug = "int main(void) { char* volatile block = __builtin_malloc(8); block[8] = 1; return 0; }",
     .report = "heap-buffer-overflow"},
    {.name = "LeakSanitizer, within AddressSanitizer",
     .flag = "address",
     .runtime_of_gcc = Software::gcc_address_sanitizer,
     .bug = "void* volatile last; int main(void) { for (int n = 0; n < 8; ++n) last = __builtin_malloc(8); return 0; }",
     .report = "detected memory leaks"},
    {.name = "UndefinedBehaviorSanitizer",
     .flag = "undefined",
     .runtime_of_gcc = Software::gcc_undefined_sanitizer,
     .bug = "int main(void) { volatile int largest = __INT_MAX__; largest = largest + 1; return 0; }",
     .report = "signed integer overflow"},
    {.name = "ThreadSanitizer",
     .flag = "thread",
     .runtime_of_gcc = Software::gcc_thread_sanitizer,
     .bug = program_with_a_race,
     .report = "data race"},
});

}  // namespace

std::span<const SanitizerTrial> sanitizer_trials() { return trials_of_sanitizers; }

Trial try_sanitizer(const SanitizerTrial& trial, const Path& folder) {
  const Path program = folder / "buggy";
  write_bytes(folder / "buggy.c", trial.bug);
  const Words build =
      Toolchain::usual().c + Words{concat("-fsanitize=", trial.flag), "-pthread", "buggy.c", "-o", program};
  const Finished built = run_to_end({.arguments = build, .folder = folder});
  if (!built.exit.succeeded()) return {Trial::State::missing, built.output};
  try {
    prepare_for_sanitizers({program}, true);
    const Finished ran = run_to_end({.arguments = {program}, .folder = folder});
    require_working_sanitizers(ran.output);
    if (contains(ran.output, trial.report)) return {};
    return {Trial::State::blocked,
            concat("it missed a planted bug, and ended with ", ran.exit.describe(), "\n", ran.output.substr(0, 500))};
  } catch (const SanitizerTrouble& trouble) {
    return {Trial::State::blocked, trouble.what()};
  }
}

}  // namespace swapgate::harness
