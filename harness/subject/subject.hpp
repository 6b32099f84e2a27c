// A reloader under test, as its subject file describes it.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "system/installation.hpp"

namespace swapgate::harness {

inline constexpr std::string_view default_subject = "host-core";

struct Subject {
  std::string name;  // As given on the command line: a built-in name or a file.
  bool is_built_in = false;
  std::string about;
  std::vector<std::string> command;
  Path dialect;
  std::vector<std::string> compile_flags;
  Path version_script;  // Optional.
  std::set<std::string> supports;
  Path store;  // Optional: the folder, in its workspace, in which each entry is one published generation.
  std::size_t keeps_generations = 1;
  bool exact = false;  // Whether the scenarios' own expectations bind it.
};

std::vector<std::string> built_in_subjects(const Installation& installation);
Subject find_subject(const Installation& installation, const std::string& name_or_file);

}  // namespace swapgate::harness
