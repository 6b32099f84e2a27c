// Runs `trace` on an engine that tells one story of a reload.
#pragma once

#include "workshop.hpp"

namespace swapgate::harness {

class Trace : public Workshop {
 protected:
  // The engine finds the modules by its RUNPATH alone.
  void build_engine(const std::string& module_flags = "", const std::string& engine_flags = "") {
    shell(engine_flags.empty() ? "cp " TRACED_ENGINE " engine"
                               : "g++ -g $FIXTURES/traced_engine.cpp -o engine '-Wl,-rpath,$ORIGIN' " + engine_flags);
    shell(module_flags.empty() ? "cp " TRACED_GAMES "1.so one.so; cp " TRACED_GAMES "2.so two.so"
                               : concat("game() { g++ -g -shared -fPIC $FIXTURES/traced_game.cpp ", module_flags,
                                        " \"$@\"; }; game -o one.so; game -DGENERATION=2 -o two.so"));
  }

  int trace(const std::string& command) { return run({"trace", "--strict", "--", "bash", "-ec", command}); }
};

}  // namespace swapgate::harness
