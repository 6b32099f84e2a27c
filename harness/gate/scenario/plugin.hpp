// A plug-in adds a family of steps to the gate, with the driving and the judging of them. The gate knows it only by
// this row.
#pragma once

#include <memory>

#include "gate/scenario/scenario.hpp"

namespace swapgate::harness {

class Dice;
class Findings;
class Generator;
class Play;
class Requester;
class Session;
class SubjectRun;
struct Evidence;

// Carries out a plug-in's steps in one scenario.
class PluginSteps {
 public:
  PluginSteps() = default;
  PluginSteps(const PluginSteps&) = delete;
  PluginSteps& operator=(const PluginSteps&) = delete;
  virtual ~PluginSteps() = default;

  // Before the first load.
  virtual void begin(Session& session, const Scenario& scenario) = 0;
  virtual void perform(Session& session, const Action& action) = 0;
  // After each step of the scenario, its own or not.
  virtual void after_step(Session& session) = 0;
};

// It takes part in the scenarios that need its feature.
struct Plugin {
  std::string_view feature;
  std::span<const VerbForm> verbs;
  std::unique_ptr<PluginSteps> (*make_steps)(SubjectRun& run, Requester& requester, const Generator& generator);
  void (*check)(const Evidence& evidence, const Play& play, Findings& findings);
  Action (*random_step)(Dice& dice);
};

// gate/plugins/plugins.cpp lists them.
std::span<const Plugin> plugins();
const Plugin& plugin_with(std::string_view verb);

}  // namespace swapgate::harness
