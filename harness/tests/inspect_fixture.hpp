// Inspects small libraries, and asks the loader what it really does with them.
#pragma once

#include "workshop.hpp"

namespace swapgate::harness {

inline constexpr const char* plain_game = "int tick(void) { return 1; }";

class Inspect : public Workshop {
 protected:
  // "refused", "pinned" or "unloaded".
  std::string what_the_loader_does(const std::string& link_flags = "") {
    scratch.write("engine.c", R"(
      #include <dlfcn.h>
      #include <stdio.h>
      int engine_log(void) { return 0; }
      int main(void) {
        void* module = dlopen("./game.so", RTLD_NOW);
        if (module) dlclose(module);
        fputs(!module ? "refused" : dlopen("./game.so", RTLD_NOW | RTLD_NOLOAD) ? "pinned" : "unloaded", stdout);
      })");
    shell("gcc engine.c -o engine -Wl,--no-as-needed " + link_flags + " && ./engine");
    return output;
  }

  void expect_as_the_loader(const char* fate, const std::string& words, const std::string& link_flags = "") {
    EXPECT_EQ(what_the_loader_does(link_flags), fate);
    EXPECT_EQ(run_line("inspect game.so --host engine"), fate == std::string("unloaded") ? 0 : 1) << output;
    EXPECT_THAT(output, HasSubstr(words));
  }

  // The rule is broken, and is the only one.
  void expect_only(const std::string& rule, const std::string& arguments, const std::string& words) {
    EXPECT_EQ(run_line("inspect --strict " + arguments), 1) << output;
    EXPECT_THAT(output, AllOf(HasSubstr("[" + rule + "]"), HasSubstr(words), HasSubstr(": 1 errors")));
  }

  void expect_silence(const std::string& arguments) {
    EXPECT_EQ(run_line("inspect --strict " + arguments), 0) << output;
  }

  // Builds old.so and new.so from one source, in which EDIT(OLD, NEW) stands for either.
  void build_both(const std::string& file, const std::string& source, const std::string& compiler = "") {
    scratch.write(file, source);
    const std::string usual = file.ends_with(".c") ? "gcc -g" : "g++ -g -fno-gnu-unique";
    const std::string command = concat(compiler.empty() ? usual : compiler, " -shared -fPIC ", file);
    shell(concat(command, " '-DEDIT(a,b)=a' -o old.so; ", command, " '-DEDIT(a,b)=b' -o new.so"));
  }

  int compare(const std::string& options = "") { return run_line("inspect new.so --against old.so " + options); }
};

}  // namespace swapgate::harness
