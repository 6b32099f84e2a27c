// Reloads that bring no new code, or no fresh statics.
#include <dlfcn.h>

#include <algorithm>

#include "system/text.hpp"
#include "tools/inspect/hazards.hpp"
#include "tools/trace/event_checks.hpp"

namespace swapgate::harness {
namespace {

constexpr std::size_t rises_that_count = 4;

// Why a closed image is still there. The cure is empty if it was meant to stay.
Obstacle reason_for_staying(const TracedProcess& process, const TracedImage& image) {
  if ((image.flags & RTLD_NODELETE) != 0) return {.cause = "it was opened with RTLD_NODELETE"};
  for (const TracedImage& other : process.loaded) {
    const auto is_it = [&](const std::string& name) { return image.names.contains(name); };
    if (other.facts() != nullptr && std::ranges::any_of(other.facts()->needed, is_it))
      return {.cause = other.label + " needs it"};
  }
  if (image.facts() == nullptr) return {};
  for (const Obstacle& obstacle : unload_obstacles(*image.facts())) {
    if (obstacle.rule != "static-tls") return obstacle;
  }
  const Hazard& hazard = *std::ranges::find(hazards(), "thread-local-destructor", &Hazard::rule);
  if (std::ranges::any_of(hazard.calls, [&](std::string_view call) { return image.facts()->imports.contains(call); })) {
    return {.cause = "a thread has touched a thread_local of it that has a destructor",
            .cure = std::string(hazard.cure)};
  }
  return {.cause = "another library has bound to one of its symbols"};
}

std::set<std::string> statics_of(const TracedImage& image) {
  std::set<std::string> names;
  if (image.file->library() == nullptr) return names;
  const Inspected module{*image.file->library(), image.file->debug()};
  for (const auto* variables : {&module.debug.symbols(), &module.debug.thread_variables()}) {
    for (const DefinedSymbol& variable : *variables) {
      if (is_own_static(module, variable)) names.insert(variable_name(variable));
    }
  }
  return names;
}

bool differs(const TracedImage& image, const Path& file) {
  const auto status = os::status_of(file);
  return status && *status != image.status && image.file->library() != nullptr &&
         os::read_file(file, SIZE_MAX).value_or("") != image.file->library()->bytes();
}

std::size_t count_entries(int process, const char* folder) {
  return os::list_folder(concat("/proc/", process, "/", folder)).value_or(std::vector<std::string>()).size();
}

}  // namespace

void EventChecks::on_reopen(const TracedProcess& process, const TracedImage& image, const Path& file,
                            const Registers& registers) {
  const bool has_changed = differs(image, file);
  const std::string name = image.file->path().filename();
  reports::Finding finding{.rule = image.was_closed ? "stays-mapped" : "stale-reopen", .name = name};
  if (image.was_closed) {
    const Obstacle reason = reason_for_staying(process, image);
    const auto statics = has_changed || reason.cure.empty() || is_system_library(image.file->path())
                             ? std::set<std::string>()
                             : statics_of(image);
    if (!has_changed && statics.empty()) return;
    finding.message = concat(
        image.label, " stayed mapped after its last close: ", reason.cause, "\nso dlopen returned ",
        has_changed ? "its old code, though the file has changed" : "it with the old values of " + some_of(statics));
    finding.cure = reason.cure.empty() ? "open a copy under a new name" : reason.cure;
  } else {
    if (!has_changed) return;
    finding.message =
        concat("the file has changed, but dlopen returned the old code of ", image.label, ", which is still open");
    finding.cure = "open a copy under a name that was never used, or close the old one first";
  }
  if (!is_new(finding.rule, image.stem())) return;
  const Stack stack = AddressSpace(process, files_).unwind(registers);
  finding.message += ", in:" + describe(stack);
  finding.source = own_line_in(stack);
  review_.error("trace/" + image.stem(), finding);
}

// All libraries share the first copy of a unique symbol, whatever their paths.
void EventChecks::check_shared_statics(const TracedProcess& process) {
  for (const TracedImage& closed : process.loaded) {
    if (!closed.was_closed || closed.facts() == nullptr || is_system_library(closed.file->path())) continue;
    for (const Obstacle& obstacle : unload_obstacles(*closed.facts())) {
      const auto heir = std::ranges::find_if(process.loaded, [&](const TracedImage& each) {
        return each.loaded_at > closed.loaded_at && each.facts() != nullptr &&
               each.facts()->exports.contains(obstacle.symbol) && each.is_related_to(closed);
      });
      const std::string name = readable_name(obstacle.symbol);
      if (heir == process.loaded.end() || !statics_of(closed).contains(name) || !is_new("stays-mapped", name)) continue;
      const Spot variable{closed, closed.bias + closed.facts()->exports.find(obstacle.symbol)->second.address};
      review_.error("trace/" + name, {.rule = "stays-mapped",
                                      .message = concat(closed.label, " stayed mapped after its last close: ",
                                                        obstacle.cause, "\nso ", heir->label, " has its old value"),
                                      .name = name,
                                      .source = variable.source(),
                                      .cure = obstacle.cure});
    }
  }
}

// The loader gives a new module the copy of a library that it has already.
void EventChecks::check_dependencies(const TracedProcess& process, const TracedImage& arriving,
                                     const Registers& registers) {
  for (const std::string& name : arriving.facts()->needed) {
    for (const TracedImage& each : process.loaded) {
      if (each.names.contains(name) && !each.is_closing && !is_system_library(each.file->path()) &&
          differs(each, each.file->path()))
        on_reopen(process, each, each.file->path(), registers);
    }
  }
}

// With RTLD_GLOBAL, the new generation's calls of its own functions go to the old one's.
void EventChecks::check_bindings(const TracedProcess& process, const TracedImage& closed) {
  if ((closed.flags & RTLD_GLOBAL) == 0) return;
  for (const TracedImage& heir : process.loaded) {
    if (heir.loaded_at <= closed.loaded_at || heir.stem() != closed.stem()) continue;
    for (const std::uint64_t word : read_words(process.id, heir.range.begin, (heir.range.end - heir.range.begin) / 8)) {
      if (!closed.range.contains(word)) continue;
      const DefinedSymbol* bound = closed.file->debug().symbol_at(word - closed.bias);
      if (bound == nullptr) continue;
      const auto own = heir.facts()->exports.find(bound->name);
      if (own == heir.facts()->exports.end() || own->second.binding != SymbolBinding::strong ||
          !is_new("stays-mapped", closed.stem()))
        continue;
      const Spot old{closed, word};
      review_.error(
          "trace/" + closed.stem(),
          {.rule = "stays-mapped",
           .message = concat(closed.label, " stayed mapped after its last close: it was opened with RTLD_GLOBAL\nso ",
                             heir.label, " uses the old ", old.describe()),
           .name = old.symbol(),
           .source = old.source(),
           .cure = "open modules with RTLD_LOCAL, or link them with -Wl,-Bsymbolic"});
    }
  }
}

void EventChecks::on_write(const TracedImage& image, bool is_certain) {
  const bool is_at_its_path = os::status_of(image.file->path()).value_or(os::FileStatus()).inode == image.status.inode;
  if (!is_certain && !(is_at_its_path && differs(image, image.file->path()))) return;
  if (!is_new("overwritten", image.stem())) return;
  review_.error(
      "trace/" + image.stem(),
      {.rule = "overwritten",
       .message = concat(image.file->path().native(), " was overwritten in place while it was loaded as ", image.label),
       .name = image.file->path().filename(),
       .cure = "load a copy, or write a new file and rename it over the old one"});
}

void EventChecks::check_growth(TracedProcess& process, const TracedImage& arriving) {
  if (is_system_library(arriving.file->path())) return;
  for (const auto& [what, count] : {std::pair{"images", process.loaded.size()},
                                    {"threads", count_entries(process.id, "task")},
                                    {"descriptors", count_entries(process.id, "fd")}}) {
    Growth& growth = process.growth[arriving.stem()][what];
    if (count > growth.last && growth.last != 0) {
      growth.last = count;
      ++growth.rises;
    } else {
      growth = {.first = count, .last = count};
    }
    if (growth.rises < rises_that_count || !is_new("growth", what)) continue;
    review_.warn(concat("trace/", what),
                 {.rule = "growth",
                  .message = concat(what, " grew with each of ", growth.rises, " reloads of ",
                                    arriving.file->path().filename().native(), ", from ", growth.first, " to ", count),
                  .name = what});
  }
}

}  // namespace swapgate::harness
