// The options that several commands share.
#pragma once

#include "cli/command_line.hpp"
#include "subjects/engine/options.hpp"
#include "system/installation.hpp"

namespace swapgate::harness {

struct OutputArguments {
  std::string out;
  std::string preset{own_preset()};

  void add_to(Command& command);
};

struct BaselineArguments {
  std::string file;  // Optional.
  bool updates = false;

  void add_to(Command& command);
};

// Of the commands that put a subject through scenarios.
struct BatchArguments {
  std::string subject;  // Empty: the default.
  EngineOptions engine;
  OutputArguments output{.out = "swapgate-out"};
  std::string cache;  // Empty: the default.
  bool keep = false;
  bool trace = false;
  BaselineArguments baseline;
  std::uint64_t jobs = 0;  // 0: one per core.

  void add_to(Command& command);
  // For a command that runs many.
  void add_baseline_and_jobs_to(Command& command);
};

// --module and those that go with it. Returns --module.
Option add_engine_options(Command& command, EngineOptions& engine);
// --host and --subject, which exclude each other and `module`.
void add_host_or_subject(Command& command, std::string& host, std::string& subject, Option module);
// `about` says what is written there.
void add_output_folder(Command& command, std::string& folder, const std::string& about);
// "Write the reports to this folder: results.json, junit.xml, ..."
std::string about_reports();
// The built-in subjects, with what each is.
std::vector<Term> subject_terms();

}  // namespace swapgate::harness
