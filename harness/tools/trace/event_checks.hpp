#pragma once

#include "results/review.hpp"
#include "tools/trace/address_space.hpp"

namespace swapgate::harness {

// Judges what a traced process does. The thread that told of an event waits meanwhile.
class EventChecks {
 public:
  explicit EventChecks(Review& review) : review_(review) {}

  // use_after_unload.cpp
  // True if the process keeps making the same fault.
  bool on_fault(const TracedProcess& process, std::uint64_t address, std::uint64_t error_code,
                const Registers& registers);
  void on_unload(TracedProcess& process, TracedImage& image, int thread, const Registers& registers);
  void check_handlers(const TracedProcess& process, const std::vector<std::uint64_t>& signal_handlers,
                      const std::vector<std::uint64_t>& key_destructors);

  // stale_code.cpp
  // `file` is what the name leads to now.
  void on_reopen(const TracedProcess& process, const TracedImage& image, const Path& file, const Registers& registers);
  void check_shared_statics(const TracedProcess& process);
  void check_dependencies(const TracedProcess& process, const TracedImage& arriving, const Registers& registers);
  void check_bindings(const TracedProcess& process, const TracedImage& closed);
  // A write through a mapping is not certain: it shows only as the close of a file that was open for writing.
  void on_write(const TracedImage& image, bool is_certain);
  void check_growth(TracedProcess& process, const TracedImage& arriving);

 private:
  void check_threads(const AddressSpace& space, const TracedImage& image, int unloading_thread);
  void check_pointers(TracedProcess& process, const AddressSpace& space, const TracedImage& leaving);
  // Once for each rule and name, however many generations repeat it.
  bool is_new(std::string_view rule, const std::string& name) { return said_.insert(concat(rule, " ", name)).second; }

  Review& review_;
  FileCache files_;
  std::set<std::string> said_;
  std::pair<int, Registers> last_fault_;
};

}  // namespace swapgate::harness
