#include "tools/inspect/inspection.hpp"

#include "debug_info/wasm/module.hpp"
#include "system/tool_error.hpp"
#include "tools/inspect/carried_sections.hpp"
#include "tools/inspect/formats.hpp"
#include "tools/inspect/parts.hpp"
#include "tools/inspect/restarts.hpp"
#include "tools/inspect/rules.hpp"

namespace swapgate::harness {
namespace {

// Damaged debug info leaves the other parts their say.
void attempt(Review& review, const std::string& part, const std::function<void()>& check) {
  try {
    check();
  } catch (const Unreadable& error) {
    review.unchecked("debug-info/" + part, error.what());
  }
}

void require_member_and_type(const std::string& text) {
  const std::size_t equals = text.find('=');
  if (equals == std::string::npos || equals == 0 || equals + 1 == text.size()) {
    throw ToolError("--behind takes MEMBER=TYPE, such as World::user_data=Body, and not '{}'", text);
  }
}

// The files around the module say what it should be, even if it is empty.
const InspectedFormat& expected_format(const LibraryFile& module, const std::optional<LibraryFile>& host,
                                       const std::optional<LibraryFile>& old) {
  if (host) return inspected_format(host->facts().format);
  const LibraryFile& model = old && old->flaw() == nullptr ? *old : module;
  return inspected_format(format_of(model.bytes()).value_or(ImageFormat::elf));
}

// With no old file, the module is its own old build.
void compare_builds(const Inspection& inspection, const InspectedFormat& format, const LibraryFile* old_file) {
  std::optional<DebugInfo> old_debug;
  std::optional<Inspected> old_build;
  attempt(inspection.review, "types", [&] {
    if (old_file != nullptr) old_build.emplace(Inspected{*old_file, old_debug.emplace(old_file->path())});
    const bool shows_carried_statics =
        inspection.module.debug.has_entries() && !carried_ranges(inspection.module.file, inspection.request).empty();
    if (old_file == nullptr && inspection.request.states.empty() && !shows_carried_statics) return;
    check_types(old_build ? *old_build : inspection.module, inspection.module, inspection.request, inspection.authors,
                inspection.review);
  });
  if (format.check_reload == nullptr) return;
  attempt(inspection.review, "reload",
          [&] { format.check_reload(inspection, old_build ? *old_build : inspection.module); });
}

}  // namespace

std::string module_name(const Path& module) {
  const std::string name = module.filename();
  const std::size_t version = name.find(".so.");
  return version == std::string::npos ? name : name.substr(0, version) + ".so";
}

std::string Inspection::name_of(const LinkMap::Library& loaded) const {
  return loaded.file == &module.file ? "the module" : loaded.file->name();
}

std::string Inspection::id_of(const LinkMap::Library& loaded) const {
  return is_dependency(loaded) ? "library/" + loaded.file->name() : "file";
}

bool Inspection::is_dependency(const LinkMap::Library& loaded) const {
  return !loaded.is_hosts && loaded.file != &module.file;
}

reports::SourceLine Inspection::line_of(const DynamicSymbol& symbol) const {
  if (symbol.kind != SymbolKind::function) {
    return module.debug.declaration_of({.address = symbol.address, .kind = symbol.kind}).declared_at();
  }
  const auto lines = module.debug.lines_at(symbol.address);
  return lines.empty() ? reports::SourceLine{} : lines.back();
}

std::vector<const LinkMap::Library*> Inspection::neighbours() const {
  std::vector<const LinkMap::Library*> found;
  for (const LinkMap::Library& loaded : map.libraries()) {
    if (fs::equivalent(loaded.file->path(), module.file.path())) continue;
    if (loaded.file == host || !is_system_file(loaded.file->path())) found.push_back(&loaded);
  }
  return found;
}

Review inspect(const InspectionRequest& request) {
  for (const std::string& each : request.behind) require_member_and_type(each);
  Review review(request.module, inspection_rules());
  const LibraryFile file(request.module);
  std::optional<LibraryFile> host;
  std::optional<LibraryFile> old_file;
  if (!request.host.empty() && host.emplace(request.host).flaw() != nullptr) {
    throw ToolError("the host {} is unusable: {}", request.host, host->flaw()->cause);
  }
  if (!request.against.empty()) old_file.emplace(request.against);
  const InspectedFormat& format = expected_format(file, host, old_file);
  if (!request.memory.empty() && format.format != ImageFormat::wasm) {
    throw ToolError("--memory is for WebAssembly modules, and {} is none", request.module);
  }
  if (old_file) {
    if (const auto obstacle = old_file->load_obstacle(format.format, format.architecture)) {
      throw ToolError("{} cannot be compared with: {}", request.against, obstacle->cause);
    }
  }
  if (const auto obstacle = file.load_obstacle(format.format, format.architecture)) {
    if (obstacle->rule == wasm::undecodable) {
      review.unchecked("file", concat(obstacle->cause, "; ", obstacle->cure));
    } else {
      review.error("file", {.rule = obstacle->rule, .message = obstacle->cause, .cure = obstacle->cure});
    }
    return review;
  }
  review.checked({"truncated", "not-a-library", "wrong-architecture"});

  const bool is_compared_with_itself = old_file && fs::equivalent(old_file->path(), file.path());
  const bool lacks_old_build = !old_file && !request.states.empty();
  if (is_compared_with_itself || lacks_old_build) {
    review.note("comparison",
                {.rule = "not-a-library",
                 .message = "nothing is compared without an older build: give --against the one that is loaded now"});
  }

  const DebugInfo debug(file.path());
  const Inspected module{file, debug};
  const LinkMap map(file, host ? &*host : nullptr);
  std::optional<Authorship> authors;
  attempt(review, "sources", [&] { authors.emplace(debug, request); });
  if (!authors) return review;
  for (const LinkMap::Library& loaded : map.libraries()) {
    if (loaded.file != &file) authors->add_loaded(*loaded.file);
  }
  const Inspection inspection{.request = request,
                              .module = module,
                              .host = host ? &*host : nullptr,
                              .map = map,
                              .authors = *authors,
                              .review = review};
  for (const Part& part : format.parts) attempt(review, part.name, [&] { part.check(inspection); });
  compare_builds(inspection, format, old_file ? &*old_file : nullptr);
  settle_restart(module_name(request.module), request.restarts, review);
  return review;
}

}  // namespace swapgate::harness
