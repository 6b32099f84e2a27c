// A reloader under test, as its subject file describes it.
#pragma once

#include <chrono>
#include <cstdint>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "system/installation.hpp"

namespace swapgate::harness {

inline constexpr std::string_view default_subject = "host-core";

inline constexpr std::string_view default_target = "linux";

// A system that subjects can be built for.
struct TargetForm {
  std::string_view name;
  std::string_view module_name;  // Of a delivered file, unless the subject chooses another.
  std::string_view built_name;   // Of the file that a subject's own build makes.
};
std::span<const TargetForm> target_forms();

enum class Delivery : std::uint8_t { path, rename, overwrite, source };
// A loader swaps one library for another. A patcher redirects functions, keeps the statics and never unloads.
// One process is a loader that rehearses elsewhere, and ends with a crash of its live code.
// Of an unmodified engine nothing is known but what it does with its own module.
enum class Design : std::uint8_t { loader, one_process, patcher, unmodified };

struct Subject {
  std::string name;  // As given on the command line: a built-in name or a file.
  bool is_built_in = false;
  std::string about;
  std::string target{default_target};
  std::vector<std::string> command;
  std::vector<std::string> prepare;  // Runs once, before any scenario.
  std::vector<std::string> program;  // What a compiler makes the adapter from, for a command with {program}.
  Path file;
  Path folder;  // Of the subject file.

  Path dialect;                       // Empty if `build` adds one, or if it serves only `check`.
  std::vector<std::string> compiler;  // Empty: the default.
  std::vector<std::string> compile_flags;
  std::vector<std::string> link_flags;
  Path version_script;             // Optional.
  std::vector<std::string> build;  // Makes {output} from {source} or {object}, in place of the link.
  bool allows_restamping = false;  // Of what `build` makes.

  Delivery delivery = Delivery::rename;
  std::string module_name = "libgame.so";
  bool watches = false;                         // It is not told of a new file.
  std::chrono::milliseconds reloads_within{0};  // How long to watch for a reload that is never reported.

  Design design = Design::loader;
  std::set<std::string> promises;  // Rules.
  std::set<std::string> waives;    // Causes.
  std::set<std::string> supports;
  bool implies_large_state = false;  // Its dialect seems to take a state of any size, though it does not say so.
  Path store;  // Optional: the folder, in its workspace, in which each entry is one published generation.
  std::size_t keeps_generations = 1;
  bool exact = false;  // Whether it is held to the rules with no allowance for other designs.
};

// Everything that a subject can list under `supports`.
std::vector<std::string> features();

std::vector<std::string> built_in_subjects(const Installation& installation);
// Runs its `prepare` command.
void prepare(const Subject& subject);
Subject built_in_subject(const Installation& installation, const std::string& name);
// Throws if the name is both a built-in subject's and that of a subject in the current folder. An empty one
// means the default.
Subject find_subject(const Installation& installation, const std::string& name_or_file);
// The same, for a command that knows no other target.
Subject find_linux_subject(const Installation& installation, const std::string& name_or_file);

}  // namespace swapgate::harness
