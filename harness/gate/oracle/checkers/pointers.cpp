// A pointer that the state keeps must not outlive its image, nor lead into old code.
#include "gate/oracle/checkers.hpp"

namespace swapgate::harness {
namespace {

// WebAssembly shows no unload, so the specimen has looked at what the pointer now means.
void report_wasm_pointer(const Evidence& evidence, const Seen<event::Frame>& frame, Findings& findings) {
  const std::string name = evidence.label(frame.by.generation);
  const std::string& target = evidence.scenario.generation(frame.by.generation).schema.pointer;
  const std::uint64_t address = frame.event.pointer->address;
  if (target == "function") {
    findings.add({Rule::state_carried, Cause::table_index_kept, frame.position},
                 "{} was given a state with the table index {}, which no longer means that function", name, address);
  } else {
    findings.add({Rule::state_carried, Cause::pointer_kept, frame.position, {.name = "dangles"}},
                 "{} was given a state that points to {:#x}, where its {} no longer is", name, address, target);
  }
}

}  // namespace

void check_pointers(const Evidence& evidence, const Play& play, Findings& findings) {
  std::map<std::uint64_t, const Witnessed*> owners;  // By address: the frame that first kept it.
  for (const auto& frame : play.events<event::Frame>()) {
    if (!frame.event.pointer) continue;
    const event::Frame::Pointer& pointer = *frame.event.pointer;
    if (pointer.reaches == frame.by.generation) {
      owners.emplace(pointer.address, &frame.by);
      continue;
    }
    if (evidence.subject.target == "wasm") return report_wasm_pointer(evidence, frame, findings);
    const Witnessed* owner = owners.contains(pointer.address) ? owners.at(pointer.address) : nullptr;
    const auto is_owner = [&](const auto& unload) { return unload.by.image == owner->image; };
    const bool dangles = owner == nullptr || owner->process != frame.by.process ||
                         std::ranges::any_of(play.events<event::Unloaded>({.end = frame.position}), is_owner);
    const std::string& target = evidence.scenario.generation(frame.by.generation).schema.pointer;
    const std::string whose = owner != nullptr ? evidence.label(owner->generation) : "no generation";
    if (dangles) {
      findings.add({Rule::state_carried, Cause::pointer_kept, frame.position, {.name = "dangles"}},
                   "{} was given a state that points to a {} of {}, which is unloaded",
                   evidence.label(frame.by.generation), target, whose);
    } else if (target != "literal") {
      findings.add({Rule::fresh_code, Cause::pointer_kept, frame.position, {.name = "old code"}},
                   "{} was given a state whose {} still leads into the code of {}", evidence.label(frame.by.generation),
                   target, whose);
    }
  }
}

}  // namespace swapgate::harness
