#pragma once

#include "results/review.hpp"
#include "targets/linux/activity.hpp"
#include "tools/trace/memory_survey.hpp"

namespace swapgate::harness {

// The thread that told of an event. It waits meanwhile.
struct Caller {
  int thread = 0;
  Registers registers{};

  [[nodiscard]] std::uint64_t stack_pointer() const { return registers[7]; }
};

// Judges what a traced process does.
class EventChecks {
 public:
  explicit EventChecks(Review& review) : review_(review) {}

  // Notes what could not be seen of a process, unless that is only because it was killed meanwhile.
  void note_gap(int process, const std::string& topic, const std::function<std::string()>& reason) {
    if (!review_.has_gap("unchecked/" + topic) && is_still_running(process)) review_.unchecked(topic, reason());
  }

  // use_after_unload.cpp
  // True if the process keeps making the same fault.
  bool on_fault(TracedProcess& process, std::uint64_t address, std::uint64_t error_code, const Caller& caller);
  void on_refusal(const TracedProcess& process, const std::string& call, std::uint64_t refusal, const Caller& caller);
  void on_stale_handle(const TracedProcess& process, const std::string& call, std::uint64_t handle,
                       const Caller& caller);

  // left_behind.cpp
  // Its destructors have run, and it is still mapped.
  void before_unload(const TracedProcess& process, TracedImage& image, const Caller& caller);
  void on_unload(TracedProcess& process, TracedImage& image, const Caller& caller);
  void check_slots(const TracedProcess& process, const std::vector<std::uint64_t>& signal_handlers);
  // By a destructor. The two are return addresses.
  void on_key_deleted(const TracedProcess& process, std::uint64_t creator, std::uint64_t deleter, const Caller& caller);

  // stale_code.cpp
  // `file` is what the name leads to now. True if that has changed.
  bool on_reopen(const TracedProcess& process, const TracedImage& image, const Path& file, const Caller& caller);
  // The handle is 0 for the global scope.
  void on_lookup(TracedProcess& process, std::uint64_t handle, const std::string& symbol, const Caller& caller);
  void check_shared_statics(const TracedProcess& process);
  void check_dependencies(const TracedProcess& process, const TracedImage& arriving, const Caller& caller);
  void check_bindings(const TracedProcess& process);
  // A write through a mapping is not certain: it shows only as the close of a file that was open for writing.
  void on_write(const TracedImage& image, bool is_certain);

  // old_generations.cpp
  // True if it had old generations to look for.
  bool check_old_generations(const TracedProcess& process, const TracedImage& arriving, const Caller& caller);

  // growth.cpp
  void check_counts(TracedProcess& process, const TracedImage& arriving);

  // crashes.cpp
  // The signal is 0 for a call of exit.
  void on_crash(const TracedProcess& process, int signal, bool is_fatal, const Caller& caller);
  // False if the thread has left the loader.
  bool look_for_holdup(const TracedProcess& process, int thread, const LoaderCall& call);
  void forget_holdup(int thread) { mishaps_.erase(thread); }
  // Where threads crashed or were held, which may be why a command failed. Each starts on a new line.
  [[nodiscard]] std::string mishaps() const;

 private:
  void report_use(const AddressSpace& space, const TracedProcess& process, const std::string& access,
                  std::uint64_t address, const Stack& stack);
  void report_thread(const TracedImage& image, const Stack& stack);
  std::map<int, Stack> other_threads_inside(const AddressSpace& space, os::AddressRange range, int calling_thread);
  std::map<int, Stack> threads_inside(const AddressSpace& space, const TracedImage& image, int unloading_thread);
  // stale_pointers.cpp
  void check_memory(TracedProcess& process, const TracedImage& leaving, const Caller& caller);
  void note_gaps_of(const TracedProcess& process, const MemorySurvey& survey);
  void report_stale_pointers(const AddressSpace& space, MemorySurvey& survey, TracedImage& image);

  void check_allocations(TracedProcess& process, const AddressSpace& space, MemorySurvey& survey,
                         const TracedImage& leaving);
  // Once for each rule and name, however many generations repeat it.
  bool is_new(std::string_view rule, const std::string& name) { return said_.insert(concat(rule, " ", name)).second; }

  Review& review_;
  FileCache files_;
  std::set<std::string> said_;
  std::pair<int, Registers> last_fault_;
  std::map<int, std::string> mishaps_;  // By thread.
};

// "game.so (generation 1) was unloaded by:" and the stack, on new lines.
std::string unloading_of(const TracedImage& image);
// Why a closed image is still there. The cure is empty if it was meant to stay.
Obstacle reason_for_staying(const TracedProcess& process, const TracedImage& image);

}  // namespace swapgate::harness
