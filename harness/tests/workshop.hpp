// Builds small libraries from source, and runs the program on them.
#pragma once

#include "program.hpp"

namespace swapgate::harness {

using ::testing::AllOf;
using ::testing::Not;

// Text for a shell, which gives "libx.so.2" for "libx", in whichever version the distribution has.
inline std::string soname_of(std::string_view library) {
  return concat("$(/sbin/ldconfig -p | grep -o '", library, R"(\.so\.[0-9]*' | head -n 1))");
}

class Workshop : public Program {
 protected:
  void shell(const std::string& script) {
    const Finished finished = run_to_end({.arguments = {"bash", "-ec", script},
                                          .environment = {"FIXTURES=" FIXTURES, "INCLUDE=" BUILD_PREFIX "/include",
                                                          "SHARE=" BUILD_PREFIX "/share/swapgate"},
                                          .folder = scratch.path()});
    ASSERT_TRUE(finished.exit.succeeded()) << script << "\n" << finished.output;
    output = finished.output;
  }

  // The file's ending chooses the language.
  void build(const std::string& file, std::string_view source, const std::string& flags = "") {
    scratch.write(file, source);
    shell(concat(file.ends_with(".c") ? "gcc" : "g++", " -g -shared -fPIC ", file, " -o ", Path(file).stem().native(),
                 ".so ", flags));
  }

  int run_line(const std::string& arguments) { return run(split(arguments)); }
};

}  // namespace swapgate::harness
