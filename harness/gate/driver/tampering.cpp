#include "gate/driver/tampering.hpp"

#include "system/text.hpp"

namespace swapgate::harness {

void damage(const Path& store, const GenerationPlan& generation, const std::string& how) {
  const std::string stamp = stamp_bytes(stamp_of(generation));
  const std::vector<Path> files = files_under(store);
  const auto module = std::ranges::find_if(files, [&](const Path& file) { return contains(read_bytes(file), stamp); });
  if (module == files.end())
    throw ToolError("generation '{}' is not in the store, so it cannot be damaged", generation.name);
  if (how == "deleting") {
    fs::remove(*module);
  } else if (how == "manifest") {
    const Path manifest = module->parent_path() / "manifest";
    must(os::replace_file(manifest, replace_all(read_bytes(manifest), "sdk=", "sdk=not-")));
  } else {
    std::string bytes = read_bytes(*module);
    bytes[bytes.size() / 2] ^= 1;
    must(os::replace_file(*module, bytes));
  }
}

void save_source(const Generator& generator, const Scenario& scenario, const GenerationPlan& plan, const Path& project,
                 const Path& scratch, const std::string& way) {
  if (way == "saving") {
    generator.write_project(project, plan, scenario.generations);
    return;
  }
  generator.write_project(scratch, plan, scenario.generations);
  const auto move_in = [&](const char* name) { fs::rename(scratch / name, project / name); };
  if (read_bytes(scratch / "generation.cmake") != read_bytes(project / "generation.cmake")) move_in("generation.cmake");
  if (way == "renaming") {
    move_in("plan");
    move_in("module.c");
    return;
  }

  // The top folder only points into the new one, so that a second save there touches nothing above it.
  fs::create_directories(project / "new/folder");
  for (const char* name : {"plan", "module.c"}) write_bytes(project / "new/folder" / name, read_bytes(scratch / name));
  if (fs::is_symlink(project / "plan")) return;
  fs::remove(scratch / "plan");
  fs::create_symlink("new/folder/plan", scratch / "plan");
  move_in("plan");
  write_bytes(project / "module.c", "#include \"new/folder/module.c\"\n");
}

}  // namespace swapgate::harness
