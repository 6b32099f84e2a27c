// Compiles a module's parts one by one, so that generations share those in which they do not differ.
#pragma once

#include <map>

#include "gate/generator/toolchain.hpp"

namespace swapgate::harness {

// How to compile one part of one generation.
struct PartRecipe {
  std::string name;
  Words command;  // The compiler with its flags, but no trait's macro and no file.
  std::string source_name;
  std::string source;
  std::string source_without_behaviour;  // The same, with the first behaviour.
  Words macros;                          // Those of the generation's traits.
};

struct CompiledPart {
  std::string file_name;
  std::string bytes;
  Words inputs;                     // What it was made from.
  std::set<std::string> mentioned;  // The names of the specimen's macros in those files.
};

// A part gets a macro, or a behaviour, only if a file that it includes mentions that. Most traits thus cost no new
// compilation of the dialect.
class PartCompiler {
 public:
  // `settings` stands for all about the compiler that its command does not show.
  PartCompiler(Path cache, std::string settings) : cache_(std::move(cache)), settings_(std::move(settings)) {}

  // Throws if it does not compile.
  const CompiledPart& compile(const PartRecipe& recipe);

 private:
  const CompiledPart& compile_with(const PartRecipe& recipe, const std::set<std::string>& macros);
  const std::set<std::string>& macros_in(const std::string& file);

  Path cache_;
  std::string settings_;
  std::map<std::string, CompiledPart> compiled_;            // By the digest of its recipe.
  std::map<std::string, std::set<std::string>> mentioned_;  // By file.
};

}  // namespace swapgate::harness
