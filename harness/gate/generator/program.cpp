#include "gate/generator/program.hpp"

#include "gate/generator/cache.hpp"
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
  const Path entry = cache / "modules" / digest_of(concat(version, recipe.folder.native(), quote(recipe.command)));
  Path program = entry / recipe.name;
  // A word of the command may be a library.
  const auto digest_of_inputs = [&] {
    std::string digests;
    for (const std::string& file : prerequisites(read_bytes(entry / "inputs")) + recipe.command + Words{program})
      digests += os::read_file(recipe.folder / file, SIZE_MAX).map(digest_of).value_or("gone");
    return digest_of(digests);
  };
  must(os::make_folders(entry));
  const os::ProcessLock lock = must(os::ProcessLock::acquire(entry / "lock"));
  if (!fs::exists(entry / "made-from") || read_bytes(entry / "made-from") != digest_of_inputs()) {
    fs::remove(entry / "made-from");
    const std::string what = "the program in " + recipe.folder.native();
    write_bytes(entry / "inputs", run_compiler(recipe.command + Words{"-MM"}, recipe.folder, what));
    run_compiler(recipe.command + Words{"-o", entry / "new.exe"}, recipe.folder, what);
    fs::rename(entry / "new.exe", program);  // Another run may be using the old one.
    write_bytes(entry / "made-from", digest_of_inputs());
  }
  note_use(entry);
  return program;
}

}  // namespace swapgate::harness
