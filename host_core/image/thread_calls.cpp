#include "image/thread_calls.hpp"

namespace swapgate {

std::vector<std::string_view> calls_with(ThreadEffect effect) {
  switch (effect) {
    case ThreadEffect::starts_thread:
      return {"pthread_create", "thrd_create",
              "_ZNSt6thread15_M_start_threadESt10unique_ptrINS_6_StateESt14default_deleteIS1_EEPFvvE"};
    case ThreadEffect::may_start_thread:
      return {"clone", "_ZNSt6thread15_M_start_thread", "CreateThread", "CreateRemoteThread", "_beginthread", "_Thrd_"};
    case ThreadEffect::creates_key: return {"pthread_key_create", "__pthread_key_create", "tss_create", "FlsAlloc"};
  }
  return {};
}

}  // namespace swapgate
