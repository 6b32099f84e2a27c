#pragma once

#include <optional>
#include <set>

#include "runtime/module_code.hpp"

namespace swapgate {

// Finds the threads and thread keys that a module left behind. Either would call into its image after an unload.
// Nothing says who made them, so a module answers for all that appeared in its time, unless another one was staging.
class LeftoverWatch {
 public:
  struct Census {
    std::set<int> threads;
    std::set<int> keys;
  };

  // Before the image is loaded.
  explicit LeftoverWatch(const ModuleFile& file);

  // Of the kinds that this module can make.
  [[nodiscard]] Census take_census() noexcept;
  // What appeared since `before` is not this module's.
  void excuse_since(const Census& before) noexcept;
  // The same for what appears between these two calls, descriptors included.
  void begin_excusing() noexcept;
  void end_excusing() noexcept;
  // Numbers are reused, so one that is free now may next be this module's.
  void forget_ended() noexcept;
  // After the instance's end: whatever appears later is not this module's.
  void close() noexcept;
  // Why the image must stay, if it must.
  [[nodiscard]] Reason remaining() noexcept;

  std::optional<std::set<int>> descriptors_before;  // Kept by the unloader.

 private:
  bool watches_threads_;
  bool watches_keys_;
  bool uncertain_ = false;
  Census foreign_;
  std::optional<Census> suspects_;
  std::optional<std::pair<Census, std::set<int>>> before_excusing_;
};

}  // namespace swapgate
