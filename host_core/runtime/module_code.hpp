// Where a module's code comes from. The rest of the runtime does not know.
#pragma once

#include <functional>
#include <memory>

#include "support/attempt.hpp"
#include "support/os/memory.hpp"
#include "swapgate/module.h"

namespace swapgate {

using ModuleEntry = decltype(&swg_module_entry);

// What a runtime is told of a module that it is to load.
struct ModuleFile {
  os::Path path;  // A verified private copy that was never loaded before. Empty for code that is linked in.
  GenerationId generation = 0;
  // False only if its imports show that it cannot; that spares the frame thread a census.
  bool may_start_threads = true;
  bool may_create_thread_keys = true;
  Step last_step = Step::none;  // Of a dry run, which is refused after it.
  bool is_restart = false;      // It is loaded even if an earlier destroy has failed.
  bool will_play = true;        // Otherwise its pages need not be touched ahead of a first frame.
};

// One generation's code, in this process.
class ModuleCode {
 public:
  ModuleCode() = default;
  ModuleCode(const ModuleCode&) = delete;
  ModuleCode& operator=(const ModuleCode&) = delete;
  virtual ~ModuleCode() = default;

  // Null if it exports none.
  [[nodiscard]] virtual ModuleEntry entry() const = 0;
  // The addresses that an unload would free. Empty for code that never goes.
  [[nodiscard]] virtual os::AddressRange range() const = 0;
  // What its debug info says of its state's types, as encoded shapes. It may be empty.
  [[nodiscard]] virtual std::string_view debug_types() const { return {}; }
  // True if the code is gone.
  virtual bool unload() noexcept = 0;
  // Leaves it where it is until the process ends.
  virtual void abandon() noexcept = 0;
};

// Runs the module's static constructors, if they have not run.
using Loader = std::function<Result<std::unique_ptr<ModuleCode>>(const ModuleFile& file)>;

// Loads each file as a shared library.
Loader native_loader();
// Gives the one module that is linked into the program. A program that uses only this imports no dynamic loader.
Loader linked_loader(ModuleEntry entry);

}  // namespace swapgate
