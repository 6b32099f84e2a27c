#include "gate/generator/parts.hpp"

#include <algorithm>

#include "gate/generator/cache_entry.hpp"
#include "gate/generator/program.hpp"
#include "system/text.hpp"

namespace swapgate::harness {
namespace {

constexpr const char* behaviour_macro = "SPECIMEN_BEHAVIOUR";

}  // namespace

// A macro may bring in a file that mentions another, so this goes on until there is none to add.
const CompiledPart& PartCompiler::compile(const PartRecipe& recipe) {
  Words offered = recipe.macros;
  if (recipe.source != recipe.source_without_behaviour) offered.emplace_back(behaviour_macro);
  for (std::set<std::string> given;;) {
    const CompiledPart& part = compile_with(recipe, given);
    const std::size_t count = given.size();
    for (const std::string& macro : offered) {
      // The start of a name counts, since the preprocessor can paste the rest to it.
      if (std::ranges::any_of(part.mentioned, [&](const std::string& start) { return macro.starts_with(start); }))
        given.insert(macro);
    }
    if (given.size() == count) return part;
  }
}

const CompiledPart& PartCompiler::compile_with(const PartRecipe& recipe, const std::set<std::string>& macros) {
  const std::string file_name = recipe.name + ".o";
  const std::string& source = macros.contains(behaviour_macro) ? recipe.source : recipe.source_without_behaviour;
  Words command = recipe.command;
  for (const std::string& macro : macros) {
    if (macro != behaviour_macro) command.push_back("-D" + macro);
  }
  command += {"-MD", "-MF", "part.d", "-c", recipe.source_name, "-o", file_name};
  const std::string key = digest_of(concat(settings_, source, quote(command)));
  if (const auto known = compiled_.find(key); known != compiled_.end()) return known->second;

  const CacheEntry entry(cache_, key, [&](const Path& folder) {
    write_bytes(folder / recipe.source_name, source);
    run_compiler(command, folder, concat("the specimen's part '", recipe.name, "'"));
    return prerequisites(read_bytes(folder / "part.d")) + Words{file_name};
  });
  CompiledPart part{.file_name = file_name, .bytes = read_bytes(entry.folder() / file_name), .inputs = entry.inputs()};
  for (const std::string& file : part.inputs) part.mentioned.insert(macros_in(file).begin(), macros_in(file).end());
  return compiled_[key] = std::move(part);
}

const std::set<std::string>& PartCompiler::macros_in(const std::string& file) {
  const auto [known, is_new] = mentioned_.try_emplace(file);
  if (!is_new) return known->second;
  const std::string text = os::read_file(file, SIZE_MAX).value_or("");
  if (contains(text, "#define SPECIMEN_GENERATION_H")) return known->second;  // It has only the defaults.
  constexpr std::string_view prefix = "SPECIMEN_";
  for (std::size_t at = text.find(prefix); at != std::string::npos; at = text.find(prefix, at + 1))
    known->second.insert(text.substr(at, text.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789", at) - at));
  return known->second;
}

}  // namespace swapgate::harness
