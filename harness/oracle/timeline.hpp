// All that was asked, answered and seen in one play, in order. The oracle reads nothing else.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <variant>
#include <vector>

#include "scenario/scenario.hpp"
#include "subject/protocol.hpp"
#include "swapgate/reports/results.hpp"

namespace swapgate::harness {

// By the specimen, or by the wrapper around the compiler.
struct Witnessed {
  int process = 0;
  int thread = 0;
  int generation = 0;
  std::uint64_t image = 0;  // One load of one file.
  std::uint64_t instance = 0;
  std::string event;
  std::string details;
};

struct Requested {
  std::uint64_t tag = 0;
  Verb verb = Verb::step;
  int generation = 0;  // Not 0 exactly if this is an attempt to activate one.
  std::uint64_t frames = 0;
  bool truncated = false;
  Expectation expect;
  bool tentative = false;  // A step that is to show whether anything was loaded at all.
  std::string argument;    // Of a step of live editing.
};

// Something that the harness did behind the subject's back.
struct Acted {
  enum class Deed : std::uint8_t { killed_host, killed_subject, edited, damaged, dropped_expectation, tampered };

  Deed deed;
  int generation = 0;
};

// What the next frame, or the notices so far, should show.
struct Expected {
  Expectation expect;
  std::string topic;
};

// The subject ended, or fell silent.
struct Lost {
  std::string what;
};

struct MappedImage {
  int process = 0;
  int generation = 0;
  std::uint64_t image = 0;
  std::string path;
  std::string digest;  // Of the file now. Empty if it has been deleted.
};

struct Usage {
  std::size_t threads = 0;
  std::size_t descriptors = 0;
  std::size_t mappings = 0;
  std::size_t resident_kib = 0;  // Anonymous memory.
};

// What the OS shows.
struct Sampled {
  enum class Moment : std::uint8_t { greeted, busy, settled, stopped, ended };

  Moment moment = Moment::settled;
  int host = 0;  // The process that ran the last frame.
  Usage host_usage;
  Usage subject_usage;
  std::size_t processes = 0;
  std::size_t files = 0;    // Only when greeted and stopped.
  std::size_t zombies = 0;  // Likewise.
  std::vector<MappedImage> images;
  std::map<std::string, std::string> published;  // Entry of the store to the digest of its files.
  std::vector<std::string> made_in_place;        // Entries that appeared other than by a rename.
  std::map<std::string, bool> leases;            // Entries that were leased from outside: is the holder alive?
};

// A project's files, after a step of live editing.
struct Surveyed {
  std::map<std::string, std::string> documents;  // Each tuning document's values, as NAME=VALUE words.
  bool is_image_intact = true;
  std::size_t children = 0;  // The subject's processes.
};

using Observation = std::variant<Witnessed, Requested, Answered, Noticed, Acted, Expected, Lost, Sampled, Surveyed>;
using Timeline = std::vector<Observation>;

struct Evidence {
  Scenario scenario;  // With the closing generation added.
  bool exact = false;
  bool sanitized = false;
  bool has_store = false;
  std::size_t keeps_generations = 1;
  std::vector<Timeline> plays;  // One per copy of the subject.
  std::vector<std::string> sanitizer_reports;
  std::map<int, Path> modules;  // For their symbols.
  std::vector<reports::Finding> traced;
};

// One line, for a failure's log.
std::string describe(const Observation& observation);

}  // namespace swapgate::harness
