// Builds fixtures/scripted_game.c, and hosts for it.
#pragma once

#include "workshop.hpp"

namespace swapgate::harness {

class ScriptedGame : public Workshop {
 protected:
  // The statement has `self` and the frame's `number`.
  void build_game(const std::string& frame, const std::string& flags = "") {
    shell(concat("gcc -g -shared -fPIC -I\"$INCLUDE\" \"$FIXTURES/scripted_game.c\" -o game.so ",
                 quote("-DFRAME=" + frame), " ", flags));
  }

  // Its `main` runs a host with the options that `source` defines.
  void compile_host(const std::string& source) {
    scratch.write("host.cpp", concat(R"(
      #include "swapgate/host.hpp"
      #include "swapgate/module.h"
      #include "swapgate/runtime.hpp"
      SWG_IDENTITY("scripted", 0);
      )",
                                     source, "\nint main() { return swapgate::run_headless_host(options); }"));
    shell("g++ -std=c++20 -I\"$INCLUDE\" -c host.cpp");
  }
  void link_host(const std::string& libraries = "") {
    shell(concat("g++ -fuse-ld=lld host.o -o host ", quote(BUILD_PREFIX "/lib/libswapgate_runtime.a"),
                 " -Wl,--no-as-needed ", libraries));
  }
};

}  // namespace swapgate::harness
