// What the harness does to module files: hands them over whole or cut short, and damages published ones.
#pragma once

#include "generator/generator.hpp"

namespace swapgate::harness {

// Hands modules over in the subject's own way, unless an action says how.
class Deliverer {
 public:
  Deliverer(const Subject& subject, Path folder)
      : way_(subject.delivery), folder_(std::move(folder)), name_(subject.module_name) {}

  Path deliver(const Artifact& artifact, const Action& action);

 private:
  Delivery way_;
  Path folder_;
  Path name_;
  int serial_ = 0;
};

// Finds a generation in a store by its stamp.
void damage(const Path& store, const GenerationPlan& generation, const std::string& how);

}  // namespace swapgate::harness
