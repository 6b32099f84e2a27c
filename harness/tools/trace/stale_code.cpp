// Reloads that bring no new code, or no fresh statics.
#include <dlfcn.h>

#include <algorithm>

#include "system/text.hpp"
#include "tools/inspect/hazards.hpp"
#include "tools/trace/event_checks.hpp"

namespace swapgate::harness {
namespace {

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

bool exports(const Mapped& image, const std::string& symbol) {
  return image.facts() != nullptr && image.facts()->exports.contains(symbol);
}

bool differs(const TracedImage& image, const Path& file) {
  const auto status = os::status_of(file);
  return status && *status != image.status && image.file->library() != nullptr &&
         os::read_file(file, SIZE_MAX).value_or("") != image.file->library()->bytes();
}

// A symbol that the heir defines itself, but has got from the old generation.
std::optional<Spot> binding_of(const TracedProcess& process, const TracedImage& heir, const TracedImage& old) {
  for (const auto& [name, symbol] : heir.facts()->exports) {
    if (symbol.binding != SymbolBinding::strong) continue;
    for (const std::uint64_t slot : symbol.slots) {
      const std::vector<std::uint64_t> bound = read_words(process.id, heir.bias + slot, 1);
      if (!bound.empty() && old.range.contains(bound.front())) return Spot{old, bound.front()};
    }
  }
  return std::nullopt;
}

// The statics that a reload should have reset. There are none if the image was meant to stay.
std::set<std::string> statics_kept_by(const TracedProcess& process, const TracedImage& image) {
  if (!image.is_own()) return {};
  const Obstacle reason = reason_for_staying(process, image);
  if (reason.cure.empty() || reason.rule == "nodelete") return {};
  return statics_of(image);
}

}  // namespace

Obstacle reason_for_staying(const TracedProcess& process, const TracedImage& image) {
  if ((image.flags & RTLD_NODELETE) != 0) return {.cause = "it was opened with RTLD_NODELETE"};
  if (const TracedImage* user = process.user_of(image)) return {.cause = user->label + " needs it"};
  if (image.facts() == nullptr) return {};
  for (const Obstacle& obstacle : unload_obstacles(*image.facts())) {
    if (obstacle.rule != "static-tls") return obstacle;
  }
  if (image.was_looked_up_globally) {
    return {.cause = "a lookup in the global scope found one of its symbols, which pins it",
            .cure = "open modules with RTLD_LOCAL, and give dlsym the module's own handle"};
  }
  if (!image.pinning_variables.empty()) {
    return {.cause = concat("a thread has touched its thread_local ", some_of(image.pinning_variables),
                            ", which has a destructor"),
            .cure = "keep that variable in the host, give it a type with no destructor, or end the thread first"};
  }
  return {.cause = "another library has bound to one of its symbols"};
}

bool EventChecks::on_reopen(const TracedProcess& process, const TracedImage& image, const Path& file,
                            const Caller& caller) {
  const bool has_changed = differs(image, file);
  const std::string name = image.file->path().filename();
  reports::Finding finding{.rule = image.was_closed ? "stays-mapped" : "stale-reopen", .name = name};
  if (image.was_closed) {
    const auto statics = has_changed ? std::set<std::string>() : statics_kept_by(process, image);
    if (!has_changed && statics.empty()) return false;
    const Obstacle reason = reason_for_staying(process, image);
    finding.message = concat(
        image.label, " stayed mapped after its last close: ", reason.cause, "\nso dlopen returned ",
        has_changed ? "its old code, though the file has changed" : "it with the old values of " + some_of(statics));
    finding.cure = reason.cure.empty() ? "open a copy under a new name" : reason.cure;
  } else {
    if (!has_changed) return false;
    finding.message =
        concat("the file has changed, but dlopen returned the old code of ", image.label, ", which is still open");
    finding.cure = "open a copy under a name that was never used, or close the old one first";
  }
  if (!is_new(finding.rule, image.family_name)) return has_changed;
  const Stack stack = AddressSpace(process, files_).unwind(caller.registers);
  finding.message += ", in:" + describe(stack);
  finding.source = own_line_in(stack);
  review_.error("trace/" + image.stem(), finding);
  return has_changed;
}

// The global scope is searched in the order of loading, so the oldest generation in it answers.
void EventChecks::on_lookup(TracedProcess& process, std::uint64_t handle, const std::string& symbol,
                            const Caller& caller) {
  const bool is_global = handle == 0;
  const auto answering = std::ranges::find_if(process.loaded, [&](const TracedImage& each) {
    const bool is_in_scope = is_global ? (each.flags & RTLD_GLOBAL) != 0 : each.handle == handle && each.was_closed;
    return is_in_scope && !each.is_closing && exports(each, symbol);
  });
  if (answering == process.loaded.end() || !answering->is_own()) return;
  const AddressSpace space(process, files_);
  const auto comes_first = [&](const Mapped& each) {
    return process.image_at(each.range.begin) == nullptr && exports(each, symbol);
  };
  if (is_global && std::ranges::any_of(space.images(), comes_first)) return;

  TracedImage& image = *answering;
  image.was_looked_up_globally |= is_global;
  const TracedImage* heir = process.newest([&](const TracedImage& each) {
    const bool is_open = !each.was_closed && !each.is_closing;
    return each.loaded_at > image.loaded_at && each.family == image.family && (is_open || image.was_closed) &&
           exports(each, symbol);
  });
  const char* rule = image.was_closed ? "stays-mapped" : "old-generation";
  if (heir == nullptr || !is_new(rule, image.family_name)) return;

  const Stack stack = space.unwind(caller.registers);
  reports::Finding finding{.rule = rule,
                           .severity = image.was_closed ? reports::Severity::error : reports::Severity::warning,
                           .message = concat("dlsym returned ", symbol, " of ", image.label, ", though ", heir->label,
                                             " has replaced it, in:", describe(stack)),
                           .name = symbol,
                           .source = own_line_in(stack),
                           .cure = "open modules with RTLD_LOCAL, and give dlsym the handle of the newest"};
  if (image.was_closed) {
    finding.message +=
        concat("\n", image.label, " stayed mapped after its last close: ", reason_for_staying(process, image).cause);
  }
  review_.add("trace/" + image.stem(), finding);
}

// All libraries share the first copy of a unique symbol, whatever their paths.
void EventChecks::check_shared_statics(const TracedProcess& process) {
  for (const TracedImage& closed : process.loaded) {
    if (!closed.was_closed || closed.facts() == nullptr || closed.file->is_of_the_system()) continue;
    for (const Obstacle& obstacle : unload_obstacles(*closed.facts())) {
      const auto heir = std::ranges::find_if(process.loaded, [&](const TracedImage& each) {
        return each.loaded_at > closed.loaded_at && each.facts() != nullptr &&
               each.facts()->exports.contains(obstacle.symbol) &&
               (each.family == closed.family || each.shares_an_export_with(closed));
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
void EventChecks::check_dependencies(const TracedProcess& process, const TracedImage& arriving, const Caller& caller) {
  for (const std::string& name : arriving.facts()->needed) {
    for (const TracedImage& each : process.loaded) {
      if (each.names.contains(name) && !each.is_closing && !each.file->is_of_the_system() &&
          differs(each, each.file->path()))
        on_reopen(process, each, each.file->path(), caller);
    }
  }
  for (const TracedImage& each : process.loaded) {
    if (!each.was_left || each.brought_by != arriving.family) continue;
    const std::set<std::string> statics = statics_kept_by(process, each);
    if (statics.empty() || !is_new("stays-mapped", each.family_name)) continue;
    const Obstacle reason = reason_for_staying(process, each);
    review_.warn(
        "trace/" + each.stem(),
        {.rule = "stays-mapped",
         .message = concat(each.file_name(), " came with the module, and stayed when that was unloaded: ", reason.cause,
                           "\nso ", arriving.label, " gets it with the old values of ", some_of(statics)),
         .name = each.file_name(),
         .cure = reason.cure + "; or link the program with it, if it is meant to stay"});
  }
}

// With RTLD_GLOBAL, the new generation's calls of its own functions go to the old one's.
void EventChecks::check_bindings(const TracedProcess& process) {
  for (const TracedImage& closed : process.loaded) {
    if (!closed.was_closed || (closed.flags & RTLD_GLOBAL) == 0) continue;
    const TracedImage* heir = process.newest([&](const TracedImage& each) {
      return each.loaded_at > closed.loaded_at && each.family == closed.family && !each.is_closing;
    });
    const std::optional<Spot> old = heir != nullptr ? binding_of(process, *heir, closed) : std::nullopt;
    if (!old || !is_new("stays-mapped", closed.family_name)) continue;
    review_.error(
        "trace/" + closed.stem(),
        {.rule = "stays-mapped",
         .message = concat(closed.label, " stayed mapped after its last close: it was opened with RTLD_GLOBAL\nso ",
                           heir->label, " uses the old ", old->describe()),
         .name = old->symbol(),
         .source = old->source(),
         .cure = "open modules with RTLD_LOCAL, or link them with -Wl,-Bsymbolic"});
  }
}

void EventChecks::on_write(const TracedImage& image, bool is_certain) {
  const bool is_at_its_path = os::status_of(image.file->path()).value_or(os::FileStatus()).inode == image.status.inode;
  if (!is_certain && !(is_at_its_path && differs(image, image.file->path()))) return;
  if (!is_new("overwritten", image.family_name)) return;
  review_.error(
      "trace/" + image.stem(),
      {.rule = "overwritten",
       .message = concat(image.file->path().native(), " was overwritten in place while it was loaded as ", image.label),
       .name = image.file->path().filename(),
       .cure = "load a copy, or write a new file and rename it over the old one"});
}

}  // namespace swapgate::harness
