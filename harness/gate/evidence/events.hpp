// What the specimen, or the wrapper around the compiler, witnesses.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>

#include "gate/scenario/vocabulary.hpp"
#include "results/rules.hpp"
#include "swapgate/outcome.hpp"
#include "system/text.hpp"

namespace swapgate::harness {
namespace event {

// An image's constructor ran.
struct Loaded {
  std::uint64_t base = 0;
  std::uint64_t inode = 0;
  std::string path;
};

struct Unloaded {};
struct Created {};
struct Destroyed {};

// One frame, with every field of the state before and after it.
struct Frame {
  // What a dialect holds of its host's services.
  struct Resource {
    std::string handle;
    std::uint64_t recipe = 0;
    std::uint64_t written = 0;
  };
  struct Pointer {
    std::uint64_t address = 0;
    int reaches = 0;  // The generation whose code or data is there, or 0 if it is not this one's and was not followed.
  };

  std::uint64_t frames_before = 0;
  Pairs before;
  Pairs after;
  std::uint64_t heap_bytes = 0;
  std::uint64_t thread_keys = 0;
  std::optional<std::uint64_t> handles;  // Of a Windows process.
  std::uint64_t callbacks = 0;           // How many are due before the next frame.
  std::optional<Resource> resource;
  std::optional<Pointer> pointer;
  Pairs properties;  // What else the dialect shows, for a plug-in.
};

// A planted fault is being committed.
struct Fault {
  const FaultKind* kind = nullptr;
  const Place* place = nullptr;

  [[nodiscard]] bool is_in_frame() const { return place->time == Place::Time::in_frame; }
  [[nodiscard]] bool is_before_commit() const { return place->time == Place::Time::before_commit; }
  [[nodiscard]] bool has_effect() const { return kind->effect != FaultKind::Effect::none; }
  // An error from a frame leaves the state as untrustworthy as a crash does.
  [[nodiscard]] bool ends_play() const {
    return kind->ends_process() || (kind->effect == FaultKind::Effect::rejection && is_in_frame());
  }
};

// The fault that was announced last did not come about.
struct FaultMissed {};
// Another thread could not take stdout's lock.
struct StdioStuck {};

// A WebAssembly module was instantiated over a memory that another had used.
struct Overlaid {};
// One has found that its "statics" or its "heap" are no longer its own. Nothing after this can be believed.
struct Overwritten {
  std::string what;
};

// A thread waits at a hold point.
struct Held {
  std::string name;
};

// A dialect saw something that its host must never allow.
struct Breach {
  Rule rule = Rule::survives;
  std::string what;
};

// Something outside the image can now call into it.
struct Anchored {
  std::string by;
};

struct Callback {};
struct JobStarted {};
struct JobEnded {};
struct AwaitsDebugger {};
struct BuildStarted {};
struct BuildOverlapped {};
struct BuildHung {};
struct BuildEnded {};

// An unmodified engine has read the generation's file, or passed its name to dlopen.
struct Attempted {};
struct Opened {};

// It has crashed at an address that belonged to this generation's image.
struct ReachedUnloaded {
  std::string place;
};

}  // namespace event

using WitnessEvent =
    std::variant<event::Loaded, event::Unloaded, event::Created, event::Destroyed, event::Frame, event::Fault,
                 event::FaultMissed, event::StdioStuck, event::Overlaid, event::Overwritten, event::Held, event::Breach,
                 event::Anchored, event::Callback, event::JobStarted, event::JobEnded, event::AwaitsDebugger,
                 event::BuildStarted, event::BuildOverlapped, event::BuildHung, event::BuildEnded, event::Attempted,
                 event::Opened, event::ReachedUnloaded>;

// An event, and who saw it.
struct Witnessed {
  int process = 0;
  int thread = 0;
  int generation = 0;
  std::uint64_t image = 0;  // One load of one file; 0 for the compiler's wrapper.
  std::uint64_t instance = 0;
  WitnessEvent event;

  template <class Kind>
  [[nodiscard]] const Kind* as() const {
    return std::get_if<Kind>(&event);
  }
  template <class... Kinds>
  [[nodiscard]] bool is() const {
    return (std::holds_alternative<Kinds>(event) || ...);
  }
};

// One line of the witness file. Its image is still an address.
struct WitnessLine {
  std::size_t play = 0;
  Witnessed seen;
};

// Fails for an event that is unknown or incomplete.
Result<WitnessLine> parse_witness_line(std::string_view line);
// As the witness file has it.
std::string_view name_of(const WitnessEvent& event);
// For a log.
std::string details_of(const WitnessEvent& event);

}  // namespace swapgate::harness
