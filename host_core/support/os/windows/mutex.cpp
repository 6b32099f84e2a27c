#include "support/os/mutex.hpp"

#include <algorithm>

#include "win32.hpp"

namespace swapgate::os {
namespace {

// Each is one pointer, which starts as null.
static_assert(sizeof(SRWLOCK) == sizeof(void*) && sizeof(CONDITION_VARIABLE) == sizeof(void*));
SRWLOCK* as_lock(void*& state) { return reinterpret_cast<SRWLOCK*>(&state); }
CONDITION_VARIABLE* as_condition(void*& state) { return reinterpret_cast<CONDITION_VARIABLE*>(&state); }

}  // namespace

void Mutex::lock() noexcept { ::AcquireSRWLockExclusive(as_lock(state_)); }
void Mutex::unlock() noexcept { ::ReleaseSRWLockExclusive(as_lock(state_)); }

void Condition::notify_one() noexcept { ::WakeConditionVariable(as_condition(state_)); }
void Condition::notify_all() noexcept { ::WakeAllConditionVariable(as_condition(state_)); }

void Condition::sleep(Mutex& mutex, Clock::duration longest) noexcept {
  const auto patience =
      std::chrono::ceil<std::chrono::milliseconds>(std::min<Clock::duration>(longest, std::chrono::hours(1)));
  ::SleepConditionVariableSRW(as_condition(state_), as_lock(mutex.state_), static_cast<DWORD>(patience.count()), 0);
}

}  // namespace swapgate::os
