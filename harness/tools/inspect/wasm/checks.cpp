#include "tools/inspect/wasm/checks.hpp"

#include "tools/inspect/wasm/parts.hpp"

namespace swapgate::harness::wasm {
namespace {

// Only a module that imports its memory can be instantiated over another's.
MemoryUse memory_use_of(const InspectionRequest& request, const Module& module) {
  if (request.memory == "fresh") return MemoryUse::fresh;
  if (request.memory == "copied") return MemoryUse::copied;
  const Item* memory = module.item(Kind::memory, 0);
  if (memory == nullptr) return MemoryUse::fresh;
  return memory->is_imported ? MemoryUse::same : MemoryUse::copied;
}

}  // namespace

// A module for threads writes its data only once. A side module's statics lie wherever the host puts them.
bool keeps_statics(const Inspection& inspection) {
  const Module* module = inspection.module.file.wasm_module();
  if (module == nullptr || module->is_side_module) return false;
  const bool is_written_once =
      memory_use_of(inspection.request, *module) == MemoryUse::same && module->initialised_flag;
  return inspection.request.memory == "copied" || is_written_once;
}

void check_interface(const Inspection& inspection) {
  const Module& module = *inspection.module.file.wasm_module();
  describe_interface(module, inspection.review);
  if (inspection.host != nullptr)
    check_imports_against_host(module, *inspection.host->wasm_module(), inspection.review);
}

void check_reload(const Inspection& inspection, const Inspected& old) {
  const InspectionRequest& request = inspection.request;
  if (request.against.empty() && request.memory.empty()) return;
  const Build before{*old.file.wasm_module(), old.debug};
  const Build next{*inspection.module.file.wasm_module(), inspection.module.debug};
  const MemoryUse use = memory_use_of(request, next.module);
  const bool is_a_guess = request.memory.empty() && use != MemoryUse::same;
  const Reload reload{.old = before,
                      .next = next,
                      .use = use,
                      .severity = is_a_guess ? reports::Severity::warning : reports::Severity::error,
                      .request = request,
                      .authors = inspection.authors,
                      .review = inspection.review};
  compare_imports(reload);
  compare_exports(reload);
  if (request.memory == "same" && use != MemoryUse::same) {
    inspection.review.error("limits/memory",
                            {.rule = "memory-limits",
                             .message = "the module imports no memory, so it cannot be instantiated over the old one",
                             .name = "memory",
                             .cure = "link it with --import-memory"});
    return;
  }
  compare_limits(reload);
  if (use == MemoryUse::fresh) return;
  if (next.module.is_side_module) {
    inspection.review.note("memory", {.rule = "moved-statics",
                                      .message = "it is a side module, so the host chooses where its statics and "
                                                 "table slots lie, and they are not compared"});
    return;
  }
  check_table_slots(reload);
  check_linear_memory(reload);
}

}  // namespace swapgate::harness::wasm
