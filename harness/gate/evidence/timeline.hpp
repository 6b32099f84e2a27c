// All that was asked, answered and seen in one play, in order. The oracle reads nothing else.
#pragma once

#include <any>

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "gate/evidence/events.hpp"
#include "gate/scenario/scenario.hpp"
#include "results/causes.hpp"
#include "subjects/protocol.hpp"
#include "subjects/subject.hpp"
#include "swapgate/reports/results.hpp"

namespace swapgate::harness {

// The harness asks for something.
struct Requested {
  std::uint64_t tag = 0;
  Verb verb = Verb::step;
  int generation = 0;  // Not 0 exactly if this is an attempt to activate one.
  std::uint64_t frames = 0;
  bool is_cut_short = false;
  bool is_deleted = false;     // That counts as cut short too.
  bool is_held = false;        // The linker has its file open.
  bool has_same_time = false;  // As the file before it.
  bool is_unspoken = false;    // The subject is to notice a new file by itself, and will not answer.
  bool must_run = false;       // A good generation that an unmodified engine was given, and given time for.
  bool is_watched = false;     // A build that the subject's watcher is to start.
  Expectation expect;

  // Of a plug-in's request.
  std::string plugin_verb;
  std::string argument;
  bool must_succeed = false;
  bool ends_play = false;  // If it succeeds.

  [[nodiscard]] std::string_view name() const { return verb == Verb::of_plugin ? plugin_verb : form_of(verb).name; }
};

// The harness has run as many frames as it will for an attempt whose outcome the subject does not tell.
struct Watched {
  std::uint64_t tag = 0;
  bool has_timed_out = false;  // The generation never ran alone, whichever ran last.
};

// Something that the harness did behind the subject's back.
struct Acted {
  enum class Deed : std::uint8_t {
    killed_host,
    killed_subject,
    edited,
    overwrote_loaded_file,
    damaged,
    dropped_expectation,
    tampered,
    found_output_locked,
    found_symbols_locked,
    opened_symbols,
    found_no_symbols,
  };

  Deed deed;
  int generation = 0;
};

// What the next frame, or the notices so far, should show.
struct Expected {
  Expectation expect;
  std::optional<NoticeTopic> topic;

  [[nodiscard]] bool is_met_by(const Noticed& notice) const {
    return notice.topic == topic && contains(notice.text, expect.cause) &&
           (expect.reason.empty() || notice.reason == expect.reason);
  }
};

// The subject cannot go on.
struct Lost {
  enum class Way : std::uint8_t { died, hung };

  Way way = Way::died;
  std::string what;
  bool is_a_clean_exit = false;  // An unmodified engine may have come to its own end.
};

// The harness could not see something that a verdict depends on.
struct Unseen {
  std::string what;
};

// A generation's file in a process's memory.
struct MappedImage {
  int process = 0;
  int generation = 0;
  std::uint64_t image = 0;
  std::string path;
  std::string file;    // Where that is now.
  std::string digest;  // Of the file now. Empty if it has been deleted.
};

// How many things there are of each name.
using Inventory = std::map<std::string, std::size_t>;
std::size_t total_of(const Inventory& inventory);

// What one process holds.
struct Usage {
  std::size_t threads = 0;
  Inventory descriptors;
  Inventory mappings;  // Apart from address space that is only reserved.
  std::size_t mapped_kib = 0;
  std::size_t resident_kib = 0;  // Anonymous and shared memory.
  bool catches_crashes = false;
};

// What the OS shows at one moment.
struct Sampled {
  enum class Moment : std::uint8_t { greeted, busy, settled, idle, stopped, ended };

  Moment moment = Moment::settled;
  int host = 0;  // The process that ran the last frame.
  Usage host_usage;
  Usage subject_usage;
  Inventory processes;
  std::size_t zombies = 0;             // Only when greeted and stopped.
  std::optional<Inventory> files;      // Then too, and in a long scenario. A folder's name ends with a slash.
  std::set<std::string> shared_files;  // In /tmp and /dev/shm: new since the last sample; when stopped, all that last.
  std::vector<MappedImage> images;
  std::map<std::string, std::string> published;  // Entry of the store to the digest of its files.
  std::vector<std::string> made_in_place;        // Entries that appeared other than by a rename.
  std::map<std::string, bool> leases;            // Entries that were leased from outside: is the holder alive?
};

// What a plug-in has seen, for its own checker.
struct PluginRecord {
  std::any content;
  std::string summary;  // For the log.
};

using Observation = std::variant<Witnessed, Requested, Answered, Noticed, Watched, Acted, Expected, Lost, Unseen,
                                 Sampled, PluginRecord>;
using Timeline = std::vector<Observation>;

// Everything that one scenario's verdict rests on.
struct Evidence {
  Scenario scenario;  // With the closing generation added.
  Subject subject;
  std::map<Rule, std::string> unobservable;  // On its target, and why.
  std::map<Cause, std::string_view> cures;   // Those that differ on its target.
  bool is_sanitized = false;
  bool is_traced = false;
  bool has_lost_events = false;
  std::vector<Timeline> plays;  // One per copy of the subject.
  std::vector<std::string> sanitizer_reports;
  std::map<int, Path> modules;  // For their symbols.
  std::vector<reports::Finding> traced;

  // Otherwise the frames show only which generation ran, and nothing is answered.
  [[nodiscard]] bool has_specimen() const { return subject.design != Design::unmodified; }
  // "generation 2 (broken)"
  [[nodiscard]] std::string label(int generation) const;
};

std::string_view describe(Acted::Deed deed);
// One line, for a failure's log.
std::string describe(const Observation& observation);

}  // namespace swapgate::harness
