#include "gate/generator/program.hpp"

#include "gate/generator/cache_entry.hpp"
#include "system/text.hpp"
#include "system/tool_error.hpp"
#include "targets/linux/processes.hpp"

namespace swapgate::harness {

// A Make rule escapes a space and '#' with a backslash, and doubles '$'.
Words prerequisites(const std::string& rules) {
  std::string text =
      replace_all(replace_all(rules.substr(rules.find(':') + 1), "\\\n", " "), "\\ ", std::string(1, '\0'));
  Words files = split(replace_all(replace_all(std::move(text), "\\#", "#"), "$$", "$"), " \n");
  for (std::string& file : files) std::ranges::replace(file, '\0', ' ');
  return files;
}

std::string run_compiler(const Words& command, const Path& folder, std::string_view what) {
  Finished finished =
      run_to_end({.arguments = command, .environment = {std::string(generator_mark)}, .folder = folder});
  if (!finished.exit.succeeded())
    throw ToolError("{} does not compile:\n{}\n{}", what, quote(command), finished.output);
  return std::move(finished.output);
}

Path compile_program(const ProgramRecipe& recipe, const Path& cache) {
  const std::string version = Toolchain::version_of({recipe.command.front()});
  const auto make = [&](const Path& entry) {
    const std::string what = "the program in " + recipe.folder.native();
    // A word of the command may be a library.
    Words files = prerequisites(run_compiler(recipe.command + Words{"-MM"}, recipe.folder, what)) + recipe.command;
    for (std::string& file : files) file = recipe.folder / file;
    run_compiler(recipe.command + Words{"-o", entry / "new.exe"}, recipe.folder, what);
    fs::rename(entry / "new.exe", entry / recipe.name);  // Another run may be using the old one.
    return files + Words{recipe.name};
  };
  const CacheEntry entry(cache / "modules", concat(version, recipe.folder.native(), quote(recipe.command)), make);
  return entry.folder() / recipe.name;
}

}  // namespace swapgate::harness
